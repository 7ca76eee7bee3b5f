// One axis of a real-to-real transform: its lines are folded into the input of an FFT, whose output
// is unfolded into the result.
//
// Both steps take the axis wherever it lies, so no transpose is needed. A sine transform is its
// cosine twin with one side reversed and alternating signs on the other. For a length n, the FFT
// is:
//
//   R2HC, HC2R, DHT   real, of length n
//   10, 01            real, of length n, after Makhoul's reordering
//   11                complex, of length n / 2, if n is even; otherwise real, of length n
//   00                real, of the whole period 2 (n - 1) for a cosine or 2 (n + 1) for a sine
//
// The known way to halve the last of these loses digits as n grows. The link should not be idle
// during all this work, so a large transform is uploaded in slices of its outermost axis, and the
// other axes are done on one slice while the next arrives.
#pragma once

#include <cstdint>

#include "base/host_device.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// The axis is the middle one of a dense array with the sizes outer, n and inner.
struct RealAxis {
  R2r kind;
  std::int64_t outer, n, inner;
  double factor = 1;  // The result is multiplied by it.

  FFTLIFT_INLINE Kind fft_kind() const {
    if (kind == R2r::hc2r || kind == R2r::redft01 || kind == R2r::rodft01) return Kind::c2r;
    return (kind == R2r::redft11 || kind == R2r::rodft11) && n % 2 == 0 ? Kind::c2c : Kind::r2c;
  }

  // The 00 kinds take their whole period. The known way to halve it loses digits as n grows.
  FFTLIFT_INLINE std::int64_t fft_length() const {
    if (kind == R2r::redft00) return 2 * (n - 1);
    if (kind == R2r::rodft00) return 2 * (n + 1);
    return fft_kind() == Kind::c2c ? n / 2 : n;
  }
};

}  // namespace fftlift
