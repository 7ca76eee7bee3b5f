// What makes cuFFT's real transforms agree with FFTW's. See device/kernel.hpp.
#pragma once

#include <cstdint>

#include "base/complex.hpp"
#include "device/kernel.hpp"
#include "layout/steps.hpp"

namespace fftlift {

// The rows of a half spectrum: all its dimensions but the halved one.
FFTLIFT_HOST_DEVICE inline std::int64_t spectrum_rows(const FftShape& shape) {
  std::int64_t rows = shape.batch;
  for (int d = 0; d + 1 < shape.rank; ++d) rows *= shape.n[d];
  return rows;
}

// The row of the same transform whose indices are the negatives of this one's.
FFTLIFT_HOST_DEVICE inline std::int64_t mirrored_row(const FftShape& shape, std::int64_t row) {
  std::int64_t mirror = 0;
  std::int64_t inside = 1;
  for (int d = shape.rank - 2; d >= 0; --d) {
    const std::int64_t k = row % shape.n[d];
    mirror += (k == 0 ? 0 : shape.n[d] - k) * inside;
    inside *= shape.n[d];
    row /= shape.n[d];
  }
  return mirror + row * inside;
}

// A real transform as a complex one: point `i` of the complex input from the real transform's,
template <class Real>
struct Widen {
  FftShape shape;
  const Real* in;
  Complex<Real>* full;
  std::int64_t count = spectrum_rows(shape) * shape.n[shape.rank - 1];

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const std::int64_t n = shape.n[shape.rank - 1];
    const std::int64_t width = n / 2 + 1;
    const std::int64_t k = i % n;
    if (shape.kind == Kind::r2c) {
      full[i] = {in[i], 0};
    } else if (k < width) {
      const Real* const value = in + 2 * (i / n * width + k);
      full[i] = {value[0], value[1]};
    } else {
      const Real* const value = in + 2 * (mirrored_row(shape, i / n) * width + n - k);
      full[i] = {value[0], -value[1]};
    }
  }
};

// and point `i` of the complex output to the real transform's.
template <class Real>
struct Narrow {
  FftShape shape;
  const Complex<Real>* full;
  Real* out;
  std::int64_t count = spectrum_rows(shape) * shape.n[shape.rank - 1];

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const std::int64_t n = shape.n[shape.rank - 1];
    const std::int64_t width = n / 2 + 1;
    if (shape.kind == Kind::c2r) {
      out[i] = full[i].re;
    } else if (i % n < width) {
      Real* const value = out + 2 * (i / n * width + i % n);
      value[0] = full[i].re;
      value[1] = full[i].im;
    }
  }
};

// FFTW's c2r acts as if the DC and Nyquist planes held (X[k] + conj X[-k]) / 2, while cuFFT's
// result is undefined unless they do. Of each pair of rows, the lower writes both.
template <class Real>
struct Symmetrize {
  FftShape shape;
  Complex<Real>* spectrum;
  std::int64_t count = spectrum_rows(shape);

  FFTLIFT_INLINE void operator()(std::int64_t row) const {
    const std::int64_t mirror = mirrored_row(shape, row);
    if (mirror < row) return;

    const std::int64_t n = shape.n[shape.rank - 1];
    const std::int64_t width = n / 2 + 1;
    const int planes = n % 2 == 0 ? 2 : 1;
    for (int plane = 0; plane < planes; ++plane) {
      Complex<Real>& a = spectrum[row * width + plane * (width - 1)];
      Complex<Real>& b = spectrum[mirror * width + plane * (width - 1)];
      if (mirror == row) {
        a.im = 0;
      } else {
        const Complex<Real> mean{a.re / 2 + b.re / 2, a.im / 2 - b.im / 2};
        a = mean;
        b = {mean.re, -mean.im};
      }
    }
  }
};

using SpectrumKernels = InBothPrecisions<nullptr, Widen, Narrow, Symmetrize>;

}  // namespace fftlift
