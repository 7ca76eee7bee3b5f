#pragma once

#include <cstdint>

#include "base/host_device.hpp"

namespace fftlift {

// Divides by a multiplication. It is exact while the product of the two numbers is below 2^31.
class Divisor {
 public:
  Divisor() = default;
  FFTLIFT_INLINE explicit Divisor(int by)
      : by_(by), reciprocal_(0x7fffffffU / static_cast<unsigned>(by) + 1) {}

  FFTLIFT_INLINE int by() const { return by_; }
  FFTLIFT_INLINE int into(int n) const {
    return static_cast<int>(std::uint64_t{static_cast<unsigned>(n + n)} * reciprocal_ >> 32);
  }

 private:
  int by_ = 1;
  unsigned reciprocal_ = 1U << 31;
};

}  // namespace fftlift
