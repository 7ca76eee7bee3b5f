// DFTI as the module in mkl_dfti.f90 binds it: all by reference, with integers of 4 bytes.
#include <algorithm>
#include <cstring>

#include "frontends/dfti/calls.hpp"
#include "frontends/export.hpp"

// Intel's compilers honour the module's request for no underscore, and the others add one or two.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists.
#define FFTLIFT_ALIAS(name, parameters, target) \
  FFTLIFT_PUBLIC long name parameters __attribute__((alias(#target)));
#define FFTLIFT_UNDERSCORED(name, parameters)                \
  FFTLIFT_ALIAS(dfti_##name##__, parameters, dfti_##name##_) \
  FFTLIFT_PUBLIC long dfti_##name##_ parameters
#define FFTLIFT_DFTI(name, parameters)                   \
  FFTLIFT_ALIAS(dfti_##name, parameters, dfti_##name##_) \
  FFTLIFT_UNDERSCORED(name, parameters)

// The suffixes name the arrays' types. The descriptor decides what is done, as in MKL.
#define FFTLIFT_ONE_ARRAY(types)                                        \
  FFTLIFT_DFTI(compute_forward_##types, (void** handle, void* data)) {  \
    return compute_or_stop(*handle, false, data, nullptr);              \
  }                                                                     \
  FFTLIFT_DFTI(compute_backward_##types, (void** handle, void* data)) { \
    return compute_or_stop(*handle, true, data, nullptr);               \
  }
#define FFTLIFT_MORE_ARRAYS(forward, backward)                                      \
  FFTLIFT_DFTI(compute_forward_##forward, (void** handle, void* in, void* out)) {   \
    return compute_or_stop(*handle, false, in, out);                                \
  }                                                                                 \
  FFTLIFT_DFTI(compute_backward_##backward, (void** handle, void* in, void* out)) { \
    return compute_or_stop(*handle, true, in, out);                                 \
  }

// The precision is the type of an argument that is not read.
#define FFTLIFT_CREATE(name, precision)                                              \
  FFTLIFT_DFTI(create_descriptor_##name,                                             \
               (void** handle, [[maybe_unused]] const int* given, const int* domain, \
                const int* rank, const int* lengths)) {                              \
    return create(handle, precision, *domain, *rank, lengths, true);                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace fftlift::dfti {
namespace {

template <class Change>
long with_descriptor(void** handle, const int* key, Change change) {
  return status_of_call([&] { change(Descriptor::at(*handle), Key{*key}); });
}

void pad_into(char* result, std::size_t length, const std::string& text) {
  std::fill(result + text.copy(result, length), result + length, ' ');
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
FFTLIFT_CREATE(1d, *given)
FFTLIFT_CREATE(highd, *given)
FFTLIFT_CREATE(s_1d, value::single_precision)
FFTLIFT_CREATE(s_md, value::single_precision)
FFTLIFT_CREATE(d_1d, value::double_precision)
FFTLIFT_CREATE(d_md, value::double_precision)

FFTLIFT_ONE_ARRAY(s)
FFTLIFT_ONE_ARRAY(c)
FFTLIFT_ONE_ARRAY(d)
FFTLIFT_ONE_ARRAY(z)
FFTLIFT_MORE_ARRAYS(ss, ss)
FFTLIFT_MORE_ARRAYS(sc, cs)
FFTLIFT_MORE_ARRAYS(cc, cc)
FFTLIFT_MORE_ARRAYS(dd, dd)
FFTLIFT_MORE_ARRAYS(dz, zd)
FFTLIFT_MORE_ARRAYS(zz, zz)
// These are for split arrays, whose descriptor has been refused.
FFTLIFT_MORE_ARRAYS(ssss, ssss)
FFTLIFT_MORE_ARRAYS(dddd, dddd)

FFTLIFT_DFTI(copy_descriptor_external, (void** handle, void** copy)) {
  return copy_descriptor(*handle, copy);
}
FFTLIFT_DFTI(commit_descriptor_external, (void** handle)) { return commit_descriptor(*handle); }
FFTLIFT_DFTI(free_descriptor_external, (void** handle)) { return free_descriptor(handle); }

FFTLIFT_DFTI(set_value_intval, (void** handle, const int* key, const int* number)) {
  return with_descriptor(handle, key, [&](Descriptor& d, Key k) { d.set_number(k, *number); });
}
FFTLIFT_DFTI(set_value_sglval, (void** handle, const int* key, const float* scale)) {
  return with_descriptor(handle, key, [&](Descriptor& d, Key k) { d.set_scale(k, *scale); });
}
FFTLIFT_DFTI(set_value_dblval, (void** handle, const int* key, const double* scale)) {
  return with_descriptor(handle, key, [&](Descriptor& d, Key k) { d.set_scale(k, *scale); });
}
FFTLIFT_DFTI(set_value_intvec, (void** handle, const int* key, const int* numbers)) {
  return with_descriptor(handle, key, [&](Descriptor& d, Key k) { d.set_list(k, numbers); });
}

// The one length of a 1-D transform may be asked for as a scalar.
FFTLIFT_DFTI(get_value_intval, (void** handle, const int* key, int* number)) {
  return with_descriptor(handle, key, [&](Descriptor& d, Key k) {
    *number = static_cast<int>(k == Key::lengths ? d.list(k)[0] : d.number(k));
  });
}
FFTLIFT_DFTI(get_value_sglval, (void** handle, const int* key, float* scale)) {
  return with_descriptor(handle, key,
                         [&](Descriptor& d, Key k) { *scale = static_cast<float>(d.scale(k)); });
}
FFTLIFT_DFTI(get_value_dblval, (void** handle, const int* key, double* scale)) {
  return with_descriptor(handle, key, [&](Descriptor& d, Key k) { *scale = d.scale(k); });
}
FFTLIFT_DFTI(get_value_intvec, (void** handle, const int* key, int* numbers)) {
  return with_descriptor(handle, key, [&](Descriptor& d, Key k) {
    const List list = d.list(k);
    for (std::size_t i = 0; i < d.list_size(k); ++i) numbers[i] = static_cast<int>(list[i]);
  });
}

FFTLIFT_UNDERSCORED(set_value_chars,
                    (void** handle, const int* key, const char* text, std::size_t length)) {
  return with_descriptor(handle, key, [&](Descriptor& d, Key k) {
    d.set_text(k, {text, strnlen(text, length)});
  });
}
FFTLIFT_UNDERSCORED(get_value_chars,
                    (void** handle, const int* key, char* text, std::size_t length)) {
  return with_descriptor(handle, key,
                         [&](Descriptor& d, Key k) { pad_into(text, length, d.text(k)); });
}
// Without an underscore no length is passed, so these go by the documented ones.
FFTLIFT_PUBLIC long dfti_set_value_chars(void** handle, const int* key, const char* text) {
  return dfti_set_value_chars_(handle, key, text, name_length);
}
FFTLIFT_PUBLIC long dfti_get_value_chars(void** handle, const int* key, char* text) {
  return dfti_get_value_chars_(handle, key, text,
                               Key{*key} == Key::version ? version_length : name_length);
}

FFTLIFT_DFTI(error_class_external, (const int* status, const int* error_class)) {
  return *status == *error_class ? 1 : 0;
}
FFTLIFT_DFTI(error_message_external, (char* result, std::size_t /*length*/, const int* status)) {
  return status_of_call([&] { pad_into(result, message_length, text_of_status(*status)); });
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace fftlift::dfti
