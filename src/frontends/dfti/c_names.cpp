// DFTI as mkl_dfti.h declares it. The type of a variadic argument follows from the key.
#include <cstdarg>
#include <cstring>

#include "frontends/dfti/calls.hpp"
#include "frontends/export.hpp"

namespace fftlift::dfti {
namespace {

long create_from(void** handle, int precision, int domain, long rank, va_list rest) {
  if (rank != 1) return create(handle, precision, domain, rank, va_arg(rest, const long*), false);
  const long length = va_arg(rest, long);
  return create(handle, precision, domain, 1, &length, false);
}

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): the caller starts the list.
void set_from(Descriptor& descriptor, Key key, va_list rest) {
  switch (type_of(key)) {
    case Type::count:
      return descriptor.set_number(key, va_arg(rest, long));
    case Type::scale:
      return descriptor.set_scale(key, va_arg(rest, double));
    case Type::list:
      return descriptor.set_list(key, key == Key::lengths ? nullptr : va_arg(rest, const long*));
    case Type::text: {
      const char* const text = va_arg(rest, const char*);
      return descriptor.set_text(
          key, text != nullptr ? std::string(text, strnlen(text, name_length)) : "");
    }
    default:
      return descriptor.set_number(key, va_arg(rest, int));
  }
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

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

// Evaluates `call`, which sees the arguments after `last` as `rest`.
#define FFTLIFT_VARIADIC(last, call) \
  {                                  \
    va_list rest;                    \
    va_start(rest, last);            \
    const long status = call;        \
    va_end(rest);                    \
    return status;                   \
  }

// clang-format off
FFTLIFT_PUBLIC long DftiCreateDescriptor(void** handle, int precision, int domain, long rank, ...)
  FFTLIFT_VARIADIC(rank, create_from(handle, precision, domain, rank, rest))

// The header's macro of that name calls these four.
FFTLIFT_PUBLIC long DftiCreateDescriptor_s_1d(void** handle, int domain, ...)
  FFTLIFT_VARIADIC(domain, create_from(handle, value::single_precision, domain, 1, rest))
FFTLIFT_PUBLIC long DftiCreateDescriptor_d_1d(void** handle, int domain, ...)
  FFTLIFT_VARIADIC(domain, create_from(handle, value::double_precision, domain, 1, rest))
FFTLIFT_PUBLIC long DftiCreateDescriptor_s_md(void** handle, int domain, long rank, ...)
  FFTLIFT_VARIADIC(rank, create(handle, value::single_precision, domain, rank, va_arg(rest, const long*), false))
FFTLIFT_PUBLIC long DftiCreateDescriptor_d_md(void** handle, int domain, long rank, ...)
  FFTLIFT_VARIADIC(rank, create(handle, value::double_precision, domain, rank, va_arg(rest, const long*), false))

FFTLIFT_PUBLIC long DftiSetValue(void* handle, int key, ...)
  FFTLIFT_VARIADIC(key, status_of_call([&] { set_from(Descriptor::at(handle), Key{key}, rest); }))
FFTLIFT_PUBLIC long DftiGetValue(void* handle, int key, ...)
  FFTLIFT_VARIADIC(key, status_of_call([&] { get_into(Descriptor::at(handle), Key{key}, va_arg(rest, void*)); }))

// An in-place call has no second array. What is read in its place is a register, and is not used.
FFTLIFT_PUBLIC long DftiComputeForward(void* handle, void* in, ...)
  FFTLIFT_VARIADIC(in, compute_or_stop(handle, false, in, va_arg(rest, void*)))
FFTLIFT_PUBLIC long DftiComputeBackward(void* handle, void* in, ...)
  FFTLIFT_VARIADIC(in, compute_or_stop(handle, true, in, va_arg(rest, void*)))

FFTLIFT_PUBLIC long DftiCopyDescriptor(void* handle, void** copy) { return copy_descriptor(handle, copy); }
// clang-format on
FFTLIFT_PUBLIC long DftiCommitDescriptor(void* handle) { return commit_descriptor(handle); }
FFTLIFT_PUBLIC long DftiFreeDescriptor(void** handle) { return free_descriptor(handle); }
FFTLIFT_PUBLIC const char* DftiErrorMessage(long status) { return text_of_status(status); }
FFTLIFT_PUBLIC long DftiErrorClass(long status, long error_class) {
  return status == error_class ? 1 : 0;
}

}  // namespace fftlift::dfti
