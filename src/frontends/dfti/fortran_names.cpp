// DFTI as the module in mkl_dfti.f90 binds it: all by reference. Its integers have 4 bytes, or 8
// for ILP64. Keys and small numbers are the same either way, since the low half comes first.
#include <algorithm>
#include <cstring>

#include "frontends/dfti/calls.hpp"

// Intel's compilers honour the module's request for no underscore, and the others add one or two.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists.
#define FFTLIFT_SPELLING(symbol, precision, recheck, parameters, arguments, ...) \
  FFTLIFT_PUBLIC long symbol parameters {                                        \
    FFTLIFT_FIND_TARGET(symbol, precision, recheck);                             \
    const auto as_it_came = [&] { return own arguments; };                       \
    return __VA_ARGS__;                                                          \
  }
#define FFTLIFT_UNDERSCORED(stem, ...)          \
  FFTLIFT_SPELLING(dfti_##stem##_, __VA_ARGS__) \
  FFTLIFT_SPELLING(dfti_##stem##__, __VA_ARGS__)
#define FFTLIFT_SPELLINGS(stem, ...) \
  FFTLIFT_SPELLING(dfti_##stem, __VA_ARGS__) FFTLIFT_UNDERSCORED(stem, __VA_ARGS__)

// One that MKL does by itself if it is there. The last argument is what we do if it is not.
#define FFTLIFT_EITHER(...) own != nullptr ? as_it_came() : __VA_ARGS__
#define FFTLIFT_DFTI(stem, parameters, arguments, ...) \
  FFTLIFT_SPELLINGS(stem, f64, false, parameters, arguments, FFTLIFT_EITHER(__VA_ARGS__))
#define FFTLIFT_VALUE(stem, Value, ...)                                                  \
  FFTLIFT_DFTI(stem, (void** handle, const int* key, Value value), (handle, key, value), \
               with_descriptor(handle, key, [&](Descriptor& d, Key k) { __VA_ARGS__; }))

// The suffixes name the arrays' types. The descriptor decides what is done, as in MKL.
#define FFTLIFT_DIRECTION(stem, backward, width, count)                                          \
  FFTLIFT_SPELLINGS(                                                                             \
      stem, width, false, (void** handle, void* a, void* b, void* c, void* d),                   \
      (handle, a, b, c, d),                                                                      \
      compute(target, {*handle, backward, first_of(count, {a, b, c, d}), count, name.precision}, \
              as_it_came))
#define FFTLIFT_COMPUTES(forward, backward, ...)                   \
  FFTLIFT_DIRECTION(compute_forward_##forward, false, __VA_ARGS__) \
  FFTLIFT_DIRECTION(compute_backward_##backward, true, __VA_ARGS__)

// The precision is the type of an argument that is not read.
#define FFTLIFT_CREATES(stem, precision)                                                          \
  FFTLIFT_SPELLINGS(                                                                              \
      create_descriptor_##stem, f64, true,                                                        \
      (void** handle, const int* given, const int* domain, const int* rank, const void* lengths), \
      (handle, given, domain, rank, lengths),                                                     \
      FFTLIFT_EITHER(with_integers(target, lengths, [&](auto* list) {                             \
        return create(handle, precision, *domain, *rank, list, true);                             \
      })))
// NOLINTEND(bugprone-macro-parentheses)

namespace fftlift::dfti {
namespace {

template <class Change>
long with_descriptor(void** handle, const int* key, Change change) {
  return status_of_call([&] { change(Descriptor::at(*handle), Key{*key}); });
}

// Calls `use` with a pointer to integers of the program's width.
template <class Use>
auto with_integers(const Target& target, const void* integers, Use use) {
  return target.ilp64 ? use(static_cast<const std::int64_t*>(integers))
                      : use(static_cast<const int*>(integers));
}

void put(const Target& target, void* integers, std::size_t index, std::int64_t number) {
  const std::size_t bytes = target.ilp64 ? 8 : 4;
  std::memcpy(static_cast<char*>(integers) + index * bytes, &number, bytes);
}

void put_list(const Target& target, void* integers, const Descriptor& descriptor, Key key) {
  const List list = descriptor.list(key);
  for (std::size_t i = 0; i < descriptor.list_size(key); ++i) put(target, integers, i, list[i]);
}

std::array<void*, 4> first_of(int count, std::array<void*, 4> arrays) {
  std::fill(arrays.begin() + count, arrays.end(), nullptr);
  return arrays;
}

long set_list(const Target& target, void** handle, const int* key, const void* numbers,
              AsItCame as_it_came) {
  if (target.function == nullptr) {
    return with_descriptor(handle, key, [&](Descriptor& d, Key k) {
      with_integers(target, numbers, [&](auto* list) { d.set_list(k, list); });
    });
  }
  const long status = as_it_came();
  if (static_cast<int>(status) == no_error) list_was_set(target, *handle, Key{*key});
  return status;
}

void pad_into(char* result, std::size_t length, const std::string& text) {
  std::fill(result + text.copy(result, length), result + length, ' ');
}

long set_text(void** handle, const int* key, const char* text, std::size_t length) {
  return with_descriptor(handle, key, [&](Descriptor& d, Key k) {
    d.set_text(k, {text, strnlen(text, length)});
  });
}

long get_text(void** handle, const int* key, char* text, std::size_t length) {
  return with_descriptor(handle, key,
                         [&](Descriptor& d, Key k) { pad_into(text, length, d.text(k)); });
}

}  // namespace

// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier)
FFTLIFT_CREATES(1d, *given)
FFTLIFT_CREATES(highd, *given)
FFTLIFT_CREATES(s_1d, value::single_precision)
FFTLIFT_CREATES(s_md, value::single_precision)
FFTLIFT_CREATES(d_1d, value::double_precision)
FFTLIFT_CREATES(d_md, value::double_precision)

FFTLIFT_COMPUTES(s, s, f32, 1)
FFTLIFT_COMPUTES(c, c, f32, 1)
FFTLIFT_COMPUTES(d, d, f64, 1)
FFTLIFT_COMPUTES(z, z, f64, 1)
FFTLIFT_COMPUTES(ss, ss, f32, 2)
FFTLIFT_COMPUTES(sc, cs, f32, 2)
FFTLIFT_COMPUTES(cc, cc, f32, 2)
FFTLIFT_COMPUTES(dd, dd, f64, 2)
FFTLIFT_COMPUTES(dz, zd, f64, 2)
FFTLIFT_COMPUTES(zz, zz, f64, 2)
FFTLIFT_COMPUTES(ssss, ssss, f32, 4)
FFTLIFT_COMPUTES(dddd, dddd, f64, 4)

FFTLIFT_SPELLINGS(copy_descriptor_external, f64, true, (void** handle, void** copy), (handle, copy),
                  copy_descriptor(target, *handle, copy, as_it_came))
FFTLIFT_SPELLINGS(commit_descriptor_external, f64, false, (void** handle), (handle),
                  commit_descriptor(target, *handle, as_it_came))
FFTLIFT_SPELLINGS(free_descriptor_external, f64, false, (void** handle), (handle),
                  free_descriptor(target, handle, as_it_came))

FFTLIFT_VALUE(set_value_intval, const void*,
              with_integers(target, value, [&](auto* number) { d.set_number(k, *number); }))
FFTLIFT_VALUE(set_value_sglval, const float*, d.set_scale(k, *value))
FFTLIFT_VALUE(set_value_dblval, const double*, d.set_scale(k, *value))
FFTLIFT_SPELLINGS(set_value_intvec, f64, false, (void** handle, const int* key, const void* value),
                  (handle, key, value), set_list(target, handle, key, value, as_it_came))

// The one length of a 1-D transform may be asked for as a scalar.
FFTLIFT_VALUE(get_value_intval, void*,
              put(target, value, 0, k == Key::lengths ? d.list(k)[0] : d.number(k)))
FFTLIFT_VALUE(get_value_sglval, float*, *value = static_cast<float>(d.scale(k)))
FFTLIFT_VALUE(get_value_dblval, double*, *value = d.scale(k))
FFTLIFT_VALUE(get_value_intvec, void*, put_list(target, value, d, k))

// Without an underscore no length is passed, so those go by the documented ones.
#define FFTLIFT_TEXT(stem, Text, function, documented_length)                                      \
  FFTLIFT_UNDERSCORED(stem, f64, false, (void** handle, const int* key, Text text, std::size_t n), \
                      (handle, key, text, n), FFTLIFT_EITHER(function(handle, key, text, n)))      \
  FFTLIFT_SPELLING(dfti_##stem, f64, false, (void** handle, const int* key, Text text, long n),    \
                   (handle, key, text, n),                                                         \
                   FFTLIFT_EITHER(function(handle, key, text, documented_length)))
FFTLIFT_TEXT(set_value_chars, const char*, set_text, name_length)
FFTLIFT_TEXT(get_value_chars, char*, get_text, Key{*key} == Key::version ? version_length : name_length)

FFTLIFT_DFTI(error_class_external, (const int* status, const int* error_class),
             (status, error_class), *status == *error_class)
FFTLIFT_DFTI(error_message_external, (char* result, std::size_t length, const int* status),
             (result, length, status),
             status_of_call([&] { pad_into(result, message_length, text_of_status(*status)); }))
// NOLINTEND(bugprone-reserved-identifier)
// clang-format on

}  // namespace fftlift::dfti
