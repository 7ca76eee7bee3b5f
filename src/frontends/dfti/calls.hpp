// What the C and the Fortran entry points share. No exception gets past these.
#pragma once

#include <array>
#include <cstdint>

#include "base/function_ref.hpp"
#include "frontends/dfti/descriptor.hpp"
#include "frontends/dfti/over_mkl.hpp"
#include "frontends/export.hpp"

// `target` is the call's, and `own` the function that it would have reached, if any.
#define FFTLIFT_FIND_TARGET(symbol, precision, recheck)                        \
  static ExportedName name(#symbol, Precision::precision, OverMkl::choose);    \
  const Target target = name.target_for(__builtin_return_address(0), recheck); \
  auto* const own = reinterpret_cast<decltype(&(symbol))>(target.function)

namespace fftlift::dfti {

// Each different refusal gets one warning.
long status_of_call(FunctionRef<void()> body) noexcept;

template <class Pointee>
Pointee& destination(Pointee* pointer) {
  if (pointer == nullptr)
    throw Refusal(invalid_configuration, "a result's address is a null pointer");
  return *pointer;
}

// For a program with no MKL to pass the call on to.
template <class Integer>
long create(void** handle, int precision, int domain, std::int64_t rank, const Integer* lengths,
            bool column_major) noexcept {
  return status_of_call([&] {
    destination(handle) = nullptr;
    *handle =
        std::make_unique<Descriptor>(precision, domain, rank, lengths, column_major).release();
  });
}

// These serve either kind of program. `as_it_came` calls the target's function.
using AsItCame = FunctionRef<long()>;
long copy_descriptor(const Target& target, void* handle, void** copy, AsItCame as_it_came) noexcept;
long commit_descriptor(const Target& target, void* handle, AsItCame as_it_came) noexcept;
long free_descriptor(const Target& target, void** handle, AsItCame as_it_came) noexcept;
long compute(const Target& target, const Computation& call, AsItCame as_it_came) noexcept;

// This is called after MKL has taken a list for this key.
void list_was_set(const Target& target, void* handle, Key key) noexcept;

}  // namespace fftlift::dfti
