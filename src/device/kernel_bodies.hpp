// What one GPU thread does. The bodies compile for the host too, where the sanitizers can see them.
#pragma once

#include <cstdint>

#include "layout/steps.hpp"

#ifdef __CUDACC__
#define FFTLIFT_HOST_DEVICE __host__ __device__
#else
#define FFTLIFT_HOST_DEVICE
#endif

namespace fftlift {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re;
  Real im;
};

FFTLIFT_HOST_DEVICE inline std::int64_t place_in_image(const Reorder& reorder,
                                                       std::int64_t dense_index) {
  std::int64_t place = reorder.first;
  for (int a = 0; a < reorder.rank; ++a) {
    place += dense_index % reorder.n[a] * reorder.stride[a];
    dense_index /= reorder.n[a];
  }
  return place;
}

// The rows of a half spectrum: all its dimensions but the halved one.
FFTLIFT_HOST_DEVICE inline std::int64_t spectrum_rows(const FftShape& shape) {
  std::int64_t rows = shape.batch;
  for (int d = 0; d + 1 < shape.rank; ++d) rows *= shape.n[d];
  return rows;
}

// FFTW's c2r acts as if the DC and Nyquist planes held (X[k] + conj X[-k]) / 2, while cuFFT's
// result is undefined unless they do. Of each pair of rows, the lower writes both.
template <class Real>
FFTLIFT_HOST_DEVICE void symmetrize_row(const FftShape& shape, Complex<Real>* spectrum,
                                        std::int64_t row) {
  std::int64_t mirror = 0;
  std::int64_t inside = 1;
  std::int64_t rest = row;
  for (int d = shape.rank - 2; d >= 0; --d) {
    const std::int64_t k = rest % shape.n[d];
    mirror += (k == 0 ? 0 : shape.n[d] - k) * inside;
    inside *= shape.n[d];
    rest /= shape.n[d];
  }
  mirror += rest * inside;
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

}  // namespace fftlift
