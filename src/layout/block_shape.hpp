// The sizes of a convolution that one block of threads does whole. See
// convolve/block_convolver.hpp.
#pragma once

#include <cstdint>
#include <optional>

#include "base/host_device.hpp"

namespace fftlift {

struct BlockAxis {
  static constexpr int most_radix = 10;
  static constexpr int most_stages = 3;

  int elements = 1;
  int length = 1;  // Of the transform.
  int stages = 0;
  std::uint8_t radix[most_stages] = {};   // NOLINT(*-avoid-c-arrays): kernels take it.
  std::uint8_t stride[most_stages] = {};  // NOLINT(*-avoid-c-arrays)
};

// The period is twice the length in x, and the length in y.
struct BlockShape {
  BlockAxis x, y;

  // Nothing if the grid is too large for one block.
  static std::optional<BlockShape> of(std::int64_t mx, std::int64_t my);

  FFTLIFT_INLINE int pitch() const { return x.length | 1; }  // So that rows differ in their banks.
  FFTLIFT_INLINE int kernel_width() const { return 2 * x.length; }
  FFTLIFT_INLINE int spectrum_values() const { return pitch() * y.length; }
  FFTLIFT_INLINE int memory_values(int components) const {
    return 2 * x.length + y.length + components * spectrum_values();
  }
  // Of the transforms, which is folded into a spectrum.
  FFTLIFT_INLINE double scale() const { return 1.0 / x.length / y.length; }
};

}  // namespace fftlift
