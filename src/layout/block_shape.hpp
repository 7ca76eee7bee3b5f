// The sizes of a convolution that one block of threads does whole. See
// convolve/block_convolver.hpp.
#pragma once

#include <cstdint>
#include <optional>

#include "base/divisor.hpp"

namespace fftlift {

struct BlockAxis {
  static constexpr int most_radix = 10;
  static constexpr int most_stages = 3;

  int elements = 1;
  int length = 1;  // This is the length of the transform.
  int stages = 0;  // There is at least one, if only of radix 1.
  // The length is groups x radix x stride in each stage.
  // NOLINTBEGIN(*-avoid-c-arrays): kernels take it.
  std::uint8_t groups[most_stages] = {};
  std::uint8_t radix[most_stages] = {};
  Divisor stride[most_stages];
  // NOLINTEND(*-avoid-c-arrays)
};

// The period is twice the length in x, and the length in y.
struct BlockShape {
  BlockAxis x, y;

  // Returns nothing if the grid is too large for one block.
  static std::optional<BlockShape> of(std::int64_t mx, std::int64_t my);

  // The pitch is odd, so that rows lie in different banks of shared memory.
  FFTLIFT_INLINE int pitch(int components) const { return components * x.length | 1; }
  FFTLIFT_INLINE int kernel_width() const { return 2 * x.length; }
  FFTLIFT_INLINE int spectrum_values() const { return x.length * y.length; }
  FFTLIFT_INLINE int table_values() const { return 2 * x.length + y.length; }
  FFTLIFT_INLINE int work_values(int components) const { return pitch(components) * y.length; }
  // The scale of the transforms is folded into a spectrum.
  FFTLIFT_INLINE double scale() const { return 1.0 / x.length / y.length; }
};

}  // namespace fftlift
