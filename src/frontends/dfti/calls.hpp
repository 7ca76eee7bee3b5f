// What the C and the Fortran entry points share. No exception gets past these.
#pragma once

#include <cstdint>

#include "base/function_ref.hpp"
#include "frontends/dfti/descriptor.hpp"

namespace fftlift::dfti {

// Each different refusal gets one warning.
long status_of_call(FunctionRef<void()> body) noexcept;

template <class Pointee>
Pointee& destination(Pointee* pointer) {
  if (pointer == nullptr)
    throw Refusal(invalid_configuration, "a result's address is a null pointer");
  return *pointer;
}

template <class Integer>
long create(void** handle, int precision, int domain, std::int64_t rank, const Integer* lengths,
            bool column_major) noexcept {
  return status_of_call([&] {
    destination(handle) = nullptr;
    *handle =
        std::make_unique<Descriptor>(precision, domain, rank, lengths, column_major).release();
  });
}

long copy_descriptor(void* handle, void** copy) noexcept;
long commit_descriptor(void* handle) noexcept;
long free_descriptor(void** handle) noexcept;
// Stops the program if it cannot write the output.
long compute_or_stop(void* handle, bool backward, void* in, void* out) noexcept;

}  // namespace fftlift::dfti
