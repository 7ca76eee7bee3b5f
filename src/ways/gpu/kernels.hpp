// The steps on either side of the FFT: reordering, real-to-real transforms, and scaling. See
// device/kernel.hpp.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/complex.hpp"
#include "base/numbers.hpp"
#include "device/copy_kernels.hpp"
#include "layout/real_axis.hpp"
#include "layout/steps.hpp"

namespace fftlift {

// Between an image and a dense array, with elements of so many bytes.
template <std::size_t Bytes>
struct MoveElements {
  Reorder reorder;
  bool to_image;
  const void* from;
  void* to;
  std::int64_t count = reorder.elements;

  FFTLIFT_INLINE std::int64_t place_in_image(std::int64_t dense) const {
    std::int64_t place = reorder.first;
    for (int a = 0; a < reorder.rank; ++a) {
      place += dense % reorder.n[a] * reorder.stride[a];
      dense /= reorder.n[a];
    }
    return place;
  }
  FFTLIFT_INLINE void operator()(std::int64_t dense) const {
    const std::int64_t image = place_in_image(dense);
    static_cast<Word<Bytes>*>(to)[to_image ? image : dense] =
        static_cast<const Word<Bytes>*>(from)[to_image ? dense : image];
  }
};

template <class Real>
struct Scale {
  std::int64_t count;
  Real* values;
  Real factor;

  FFTLIFT_INLINE void operator()(std::int64_t i) const { values[i] *= factor; }
};

// exp(-i pi numerator / denominator), for angles up to a right one.
template <class Real>
FFTLIFT_INLINE Complex<Real> clockwise(std::int64_t numerator, std::int64_t denominator) {
  const Real turn = static_cast<Real>(numerator) / static_cast<Real>(denominator);
  Complex<Real> result{};
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == sizeof(double)) {
    sincospi(-turn, &result.im, &result.re);
  } else {
    sincospif(-turn, &result.im, &result.re);
  }
#else
  constexpr double pi = 3.14159265358979323846;
  result = {static_cast<Real>(std::cos(pi * turn)), static_cast<Real>(-std::sin(pi * turn))};
#endif
  return result;
}

// Each line lies along the axis in `array`, and is contiguous in `lines`.
template <class Real>
struct AlongLines {
  struct Point {
    std::int64_t line, j;
    Real* in_array;  // The line's first element, or null for an index that has nothing to do.
  };

  RealAxis axis;
  Real* array;
  Real* lines;
  std::int64_t length;  // Points on each line.
  // Across the lines first, for a short way, so that both sides move whole sectors of memory.
  int abreast_log2 = axis.inner >= 8 ? 3 : static_cast<int>(axis.inner >= 2);
  std::int64_t count = round_up(axis.outer * axis.inner, std::int64_t{1} << abreast_log2) * length;

  FFTLIFT_INLINE Point point_at(std::int64_t i) const {
    const std::int64_t along = i >> abreast_log2;
    const std::int64_t group = along / length;
    const std::int64_t line = (group << abreast_log2) + i - (along << abreast_log2);
    const std::int64_t outer = line / axis.inner;
    return {line, along - group * length,
            outer < axis.outer ? array + line + outer * (axis.n - 1) * axis.inner : nullptr};
  }
  FFTLIFT_INLINE Complex<Real>* complex_lines() const {
    return reinterpret_cast<Complex<Real>*>(lines);
  }
};

// Where a point goes when the even ones come first, and then the odd ones backwards.
FFTLIFT_INLINE std::int64_t place_by_parity(std::int64_t j, std::int64_t n) {
  return j % 2 == 0 ? j / 2 : n - 1 - j / 2;
}

// A sine transform is its cosine twin with one side reversed, and alternating signs on the other.
template <class Real>
struct Fold : AlongLines<Real> {
  Fold(const RealAxis& of, void* from, void* to)
      : AlongLines<Real>{of, static_cast<Real*>(from), static_cast<Real*>(to),
                         of.fft_kind() == Kind::c2r ? of.n / 2 + 1 : of.fft_length()} {}

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const auto point = this->point_at(i);
    if (point.in_array == nullptr) return;
    const std::int64_t place = point.line * this->length + point.j;
    if (this->axis.fft_kind() == Kind::r2c) {
      this->lines[place] = real_point(point.in_array, point.j);
    } else {
      this->complex_lines()[place] = complex_point(point.in_array, point.j);
    }
  }

 private:
  FFTLIFT_INLINE Real at(const Real* line, std::int64_t j) const {
    const RealAxis& a = this->axis;
    const bool reversed = a.kind == R2r::rodft01 || a.kind == R2r::rodft11;
    const Real value = line[(reversed ? a.n - 1 - j : j) * a.inner];
    return a.kind == R2r::rodft10 && j % 2 == 1 ? -value : value;
  }

  FFTLIFT_INLINE Real real_point(const Real* line, std::int64_t j) const {
    const std::int64_t n = this->axis.n;
    switch (this->axis.kind) {
      case R2r::redft00:
        return at(line, j < n ? j : 2 * (n - 1) - j);
      case R2r::rodft00:
        if (j == 0 || j == n + 1) return 0;
        return j <= n ? at(line, j - 1) : -at(line, 2 * n + 1 - j);
      case R2r::redft10:
      case R2r::rodft10:
        return at(line, 2 * j < n ? 2 * j : 2 * (n - j) - 1);
      case R2r::redft11:
      case R2r::rodft11:
        return quarter_wave(line, (n - 1) / 2 + 4 * j);
      default:
        return at(line, j);
    }
  }

  // The line goes on, odd about its end and even about its start. For odd n, every fourth point of
  // that meets each of its own once.
  FFTLIFT_INLINE Real quarter_wave(const Real* line, std::int64_t j) const {
    const std::int64_t n = this->axis.n;
    if (j >= 4 * n) j -= 4 * n;
    if (j >= 2 * n) j = 4 * n - 1 - j;
    return j < n ? at(line, j) : -at(line, 2 * n - 1 - j);
  }

  FFTLIFT_INLINE Complex<Real> complex_point(const Real* line, std::int64_t j) const {
    const std::int64_t n = this->axis.n;
    if (this->axis.fft_kind() == Kind::c2c) {
      return Complex<Real>{at(line, 2 * j), at(line, n - 1 - 2 * j)} *
             clockwise<Real>(4 * j + 1, 4 * n);
    }
    Complex<Real> value{at(line, j), j > 0 ? at(line, n - j) : 0};
    if (this->axis.kind != R2r::hc2r) value = conjugate(value * clockwise<Real>(j, 2 * n));
    if (j == 0 || 2 * j == n) value.im = 0;
    return value;
  }
};

template <class Real>
struct Unfold : AlongLines<Real> {
  Unfold(const RealAxis& of, void* from, void* to)
      : AlongLines<Real>{of, static_cast<Real*>(to), static_cast<Real*>(from), of.n} {}

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const auto point = this->point_at(i);
    if (point.in_array == nullptr) return;
    const RealAxis& a = this->axis;
    const bool negated = (a.kind == R2r::rodft01 || a.kind == R2r::rodft11) && point.j % 2 == 1;
    point.in_array[point.j * a.inner] =
        static_cast<Real>(negated ? -a.factor : a.factor) *
        result(point.line, a.kind == R2r::rodft10 ? a.n - 1 - point.j : point.j);
  }

 private:
  FFTLIFT_INLINE Real result(std::int64_t line, std::int64_t k) const {
    const std::int64_t n = this->axis.n;
    if (this->axis.fft_kind() == Kind::r2c) return from_half_spectrum(line, k);
    if (this->axis.fft_kind() == Kind::c2r) {
      return this->lines[line * n + (this->axis.kind == R2r::hc2r ? k : place_by_parity(k, n))];
    }
    const std::int64_t m = (k % 2 == 0 ? k : n - 1 - k) / 2;
    const Complex<Real> turned = this->complex_lines()[line * (n / 2) + m] * clockwise<Real>(m, n);
    return k % 2 == 0 ? 2 * turned.re : -2 * turned.im;
  }

  FFTLIFT_INLINE Complex<Real> spectrum(std::int64_t line, std::int64_t k) const {
    const std::int64_t period = this->axis.fft_length();
    const Complex<Real>* const half = this->complex_lines() + line * (period / 2 + 1);
    return 2 * k <= period ? half[k] : conjugate(half[period - k]);
  }

  FFTLIFT_INLINE Real from_half_spectrum(std::int64_t line, std::int64_t k) const {
    const std::int64_t n = this->axis.n;
    switch (this->axis.kind) {
      case R2r::r2hc:
        return 2 * k <= n ? spectrum(line, k).re : -spectrum(line, k).im;
      case R2r::dht:
        return spectrum(line, k).re - spectrum(line, k).im;
      case R2r::redft00:
        return spectrum(line, k).re;
      case R2r::rodft00:
        return -spectrum(line, k + 1).im;
      case R2r::redft10:
      case R2r::rodft10:
        return 2 * (spectrum(line, k) * clockwise<Real>(k, 2 * n)).re;
      default:
        return eighth_turned(spectrum(line, 2 * k + 1 < n ? 2 * k + 1 : 2 * k + 1 - n), k);
    }
  }

  // Twice the real part, after 2k + 1 eighths of a turn clockwise.
  FFTLIFT_INLINE static Real eighth_turned(Complex<Real> value, std::int64_t k) {
    const auto root_of_two = static_cast<Real>(1.41421356237309504880);
    return root_of_two *
           (((k + 1) % 4 < 2 ? value.re : -value.re) + (k % 4 < 2 ? value.im : -value.im));
  }
};

using MoveKernels = KernelList<nullptr, MoveElements<4>, MoveElements<8>, MoveElements<16>>;
using RealKernels = InBothPrecisions<nullptr, Scale, Fold, Unfold>;

}  // namespace fftlift
