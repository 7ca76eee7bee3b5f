// One launch of the fused convolution, as plain data.
//
// A forward pass decimates in frequency, in place, and leaves its output scrambled. The kernel's
// spectrum comes from the same passes, so it is scrambled alike and nothing is reordered. The
// multiply also conjugates, which makes each inverse pass the transpose of its forward one, with
// the same butterflies and tables.
//
// A twist takes the place of a real transform. A padded convolution fits a period of 2 N in which
// values change sign as they wrap, just as well as a plain one. For real data that is a product
// modulo z^N - i, which needs one complex transform of length N and no step to untangle it:
//
//   y[n] = (x[n] + i x[n + N]) exp(i pi n / (2 N))
//
// A last axis that is too long for shared memory is split by the same identity, into halves modulo
// z^N - i and z^N + i. The first axis of a complex grid needs no twist. A periodic first axis
// cannot be twisted, so it is transformed as complex and half of its spectrum is kept. That is why
// periodic grids gain little over cuFFT.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/host_device.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// Parallel lines through a grid. Strides count its own elements, real or complex.
struct Lines {
  void* data = nullptr;
  std::int64_t along = 0;
  std::int64_t inner = 0;  // This is the stride to the next line, which the same block may hold.
  std::int64_t outer = 0;
  std::int64_t component = 0;
  // A line has so many elements. Any beyond are zeros to a load, and unwanted to a store.
  int count = 0;
  bool real = false;
};

// A complex transform in shared memory. It leaves its frequencies in a scrambled order, which only
// its own transpose needs to know.
struct LineFft {
  static constexpr int max_stages = 6;
  static constexpr std::array<int, 11> radices{2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16};

  struct Stage {
    int radix = 1;
    int stride = 1;
    std::uint32_t reciprocal = 0;  // 2^31 / stride, rounded up.
    int twiddles = 0;              // Where its two tables of `stride` entries begin.
  };

  int length = 1;
  int stage_count = 0;            // At least two.
  Stage stages[max_stages] = {};  // NOLINT(*-avoid-c-arrays)
  int last_log2 = 3;              // The last radix is 8 or 16.
  int weights = 0;                // Where the twist's two tables begin.

  // One spare place after each last butterfly keeps every stage free of bank conflicts.
  FFTLIFT_INLINE int spread(int position) const { return position + (position >> last_log2); }
};

struct LinePass {
  static constexpr int max_threads = 512;

  // `convolve` is forward, multiply and inverse. From the multiply on, the data is conjugated, so
  // that each inverse is just the transpose of its forward pass.
  enum class Mode : std::uint8_t { forward, convolve, inverse };

  Precision precision = Precision::f64;
  Mode mode = Mode::forward;
  bool adds = false;
  bool conjugates = false;  // The last pass must conjugate a complex result.
  // Not 0: the line is reduced modulo z^length - twist i, which holds up to twice as many elements.
  int twist = 0;
  LineFft fft;
  int threads = 32;
  int lines_log2 = 0;  // A block has 2^lines_log2 lines.

  int inner_lines = 1;
  int outer_lines = 1;
  int inputs = 1;  // The two are equal unless the pass convolves.
  int outputs = 1;
  Lines from;
  Lines to;
  const void* tables = nullptr;
  const void* spectrum = nullptr;  // [output][input][outer line][inner line][length]

  FFTLIFT_INLINE int tiles() const { return ((inner_lines - 1) >> lines_log2) + 1; }
  FFTLIFT_INLINE int places() const { return fft.spread(fft.length) << lines_log2; }

  std::int64_t blocks() const {
    return std::int64_t{tiles()} * outer_lines * (mode == Mode::convolve ? 1 : inputs);
  }
  std::size_t shared_bytes() const {
    const int larger = inputs > outputs ? inputs : outputs;
    return static_cast<std::size_t>(places() * (mode == Mode::convolve ? larger : 1)) * 2 *
           real_bytes(precision);
  }
};

}  // namespace fftlift
