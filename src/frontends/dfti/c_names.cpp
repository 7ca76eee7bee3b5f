// DFTI as mkl_dfti.h declares it. The type of a variadic argument follows from the key.
#include <cstdarg>
#include <cstring>

#include "frontends/dfti/calls.hpp"

namespace fftlift::dfti {
namespace {

struct Rest {
  std::array<void*, 3> words;
  double real;

  long number() const { return reinterpret_cast<long>(words[0]); }
  const long* list() const { return static_cast<const long*>(words[0]); }
};

long create_from(void** handle, int precision, int domain, long rank, const Rest& rest) {
  const long length = rest.number();
  return create(handle, precision, domain, rank, rank == 1 ? &length : rest.list(), false);
}

void set_from(Descriptor& descriptor, Key key, const Rest& rest) {
  switch (type_of(key)) {
    case Type::count:
      return descriptor.set_number(key, rest.number());
    case Type::scale:
      return descriptor.set_scale(key, rest.real);
    case Type::list:
      return descriptor.set_list(key, key == Key::lengths ? nullptr : rest.list());
    case Type::text: {
      const auto* const text = static_cast<const char*>(rest.words[0]);
      return descriptor.set_text(
          key, text != nullptr ? std::string(text, strnlen(text, name_length)) : "");
    }
    default:
      return descriptor.set_number(key, static_cast<int>(rest.number()));
  }
}

void get_into(const Descriptor& descriptor, Key key, void* result) {
  char* const bytes = &destination(static_cast<char*>(result));
  const auto put = [&](auto number) { std::memcpy(bytes, &number, sizeof number); };
  switch (type_of(key)) {
    case Type::count:
      return put(long{descriptor.number(key)});
    case Type::scale:
      if (descriptor.precision() == Precision::f64) return put(descriptor.scale(key));
      return put(static_cast<float>(descriptor.scale(key)));
    case Type::list:
      std::memcpy(bytes, descriptor.list(key).data(), descriptor.list_size(key) * sizeof(long));
      return;
    case Type::text: {
      const std::string text = descriptor.text(key);
      bytes[text.copy(bytes, text.size())] = '\0';
      return;
    }
    default:
      return put(static_cast<int>(descriptor.number(key)));
  }
}

}  // namespace

// Each kind of variadic argument comes in registers of its own, so all can be read and passed on
// without knowing which were given.
#define FFTLIFT_READ_REST(last)                                                    \
  va_list list;                                                                    \
  va_start(list, last);                                                            \
  const Rest rest{{va_arg(list, void*), va_arg(list, void*), va_arg(list, void*)}, \
                  va_arg(list, double)};                                           \
  va_end(list)

FFTLIFT_PUBLIC long DftiCreateDescriptor(void** handle, int precision, int domain, long rank, ...) {
  FFTLIFT_READ_REST(rank);
  FFTLIFT_FIND_TARGET(DftiCreateDescriptor, f64, true);
  if (own != nullptr) return own(handle, precision, domain, rank, rest.words[0]);
  return create_from(handle, precision, domain, rank, rest);
}

// The header's macro of that name calls these four.
#define FFTLIFT_CREATE(letter, precision)                                                      \
  FFTLIFT_PUBLIC long DftiCreateDescriptor_##letter##_1d(void** handle, int domain, ...) {     \
    FFTLIFT_READ_REST(domain);                                                                 \
    FFTLIFT_FIND_TARGET(DftiCreateDescriptor_##letter##_1d, f64, true);                        \
    if (own != nullptr) return own(handle, domain, rest.words[0]);                             \
    return create_from(handle, precision, domain, 1, rest);                                    \
  }                                                                                            \
  FFTLIFT_PUBLIC long DftiCreateDescriptor_##letter##_md(void** handle, int domain, long rank, \
                                                         ...) {                                \
    FFTLIFT_READ_REST(rank);                                                                   \
    FFTLIFT_FIND_TARGET(DftiCreateDescriptor_##letter##_md, f64, true);                        \
    if (own != nullptr) return own(handle, domain, rank, rest.words[0]);                       \
    return create(handle, precision, domain, rank, rest.list(), false);                        \
  }
FFTLIFT_CREATE(s, value::single_precision)
FFTLIFT_CREATE(d, value::double_precision)

FFTLIFT_PUBLIC long DftiSetValue(void* handle, int key, ...) {
  FFTLIFT_READ_REST(key);
  FFTLIFT_FIND_TARGET(DftiSetValue, f64, false);
  if (own == nullptr)
    return status_of_call([&] { set_from(Descriptor::at(handle), Key{key}, rest); });
  const long status = own(handle, key, rest.words[0], rest.real);
  if (status == no_error) list_was_set(target, handle, Key{key});
  return status;
}

FFTLIFT_PUBLIC long DftiGetValue(void* handle, int key, ...) {
  FFTLIFT_READ_REST(key);
  FFTLIFT_FIND_TARGET(DftiGetValue, f64, false);
  if (own != nullptr) return own(handle, key, rest.words[0]);
  return status_of_call([&] { get_into(Descriptor::at(handle), Key{key}, rest.words[0]); });
}

#define FFTLIFT_COMPUTE(symbol, backward)                                       \
  FFTLIFT_PUBLIC long symbol(void* handle, void* in, ...) {                     \
    FFTLIFT_READ_REST(in);                                                      \
    FFTLIFT_FIND_TARGET(symbol, f64, false);                                    \
    const auto& more = rest.words;                                              \
    return compute(target, {handle, backward, {in, more[0], more[1], more[2]}}, \
                   [&] { return own(handle, in, more[0], more[1], more[2]); }); \
  }
FFTLIFT_COMPUTE(DftiComputeForward, false)
FFTLIFT_COMPUTE(DftiComputeBackward, true)

FFTLIFT_PUBLIC long DftiCopyDescriptor(void* handle, void** copy) {
  FFTLIFT_FIND_TARGET(DftiCopyDescriptor, f64, true);
  return copy_descriptor(target, handle, copy, [&] { return own(handle, copy); });
}

FFTLIFT_PUBLIC long DftiCommitDescriptor(void* handle) {
  FFTLIFT_FIND_TARGET(DftiCommitDescriptor, f64, false);
  return commit_descriptor(target, handle, [&] { return own(handle); });
}

FFTLIFT_PUBLIC long DftiFreeDescriptor(void** handle) {
  FFTLIFT_FIND_TARGET(DftiFreeDescriptor, f64, false);
  return free_descriptor(target, handle, [&] { return own(handle); });
}

FFTLIFT_PUBLIC const char* DftiErrorMessage(long status) {
  FFTLIFT_FIND_TARGET(DftiErrorMessage, f64, true);
  return own != nullptr ? own(status) : text_of_status(status);
}

FFTLIFT_PUBLIC long DftiErrorClass(long status, long error_class) {
  FFTLIFT_FIND_TARGET(DftiErrorClass, f64, true);
  if (own != nullptr) return own(status, error_class);
  return status == error_class ? 1 : 0;
}

}  // namespace fftlift::dfti
