#pragma once

#include <cstddef>
#include <cstdint>

#include "solvers/contact/vector.hpp"

namespace fftlift::contact {

// Hands out aligned parts of some memory. With none, it measures them.
struct Arena {
  std::byte* first = nullptr;
  std::size_t bytes = 0;

  template <class Value>
  FFTLIFT_INLINE Value* take(std::int64_t count) {
    const std::size_t at = bytes;
    bytes += (static_cast<std::size_t>(count) * sizeof(Value) + 127) / 128 * 128;
    return first != nullptr ? reinterpret_cast<Value*>(first + at) : nullptr;
  }
  FFTLIFT_INLINE Vectors take_vectors(std::int64_t count) {
    auto* const both = take<double>(2 * count);
    return {both, both != nullptr ? both + count : nullptr};
  }
};

}  // namespace fftlift::contact
