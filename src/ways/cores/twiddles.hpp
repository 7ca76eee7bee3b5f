// The powers of w = exp(sign 2 pi i / n), from two tables of about sqrt(n) entries:
// w^m = w^(m - m % step) w^(m % step).
#pragma once

#include <cmath>
#include <complex>
#include <vector>

#include "base/complex.hpp"

namespace fftlift {

class Twiddles {
 public:
  Twiddles(std::ptrdiff_t n, int sign) : shift_((std::ilogb(static_cast<double>(n)) + 1) / 2) {
    const auto power = [&](std::ptrdiff_t m) {
      const auto w = std::polar(1.0L, sign * 2 * M_PIl * static_cast<long double>(m) / n);
      return Complex<double>{static_cast<double>(w.real()), static_cast<double>(w.imag())};
    };
    const std::ptrdiff_t step = std::ptrdiff_t{1} << shift_;
    for (std::ptrdiff_t m = 0; m < step; ++m) fine_.push_back(power(m));
    for (std::ptrdiff_t m = 0; m < n; m += step) coarse_.push_back(power(m));
  }

  // w^m, for m < n.
  Complex<double> operator[](std::ptrdiff_t m) const {
    const auto bits = static_cast<std::size_t>(m);
    return coarse_[bits >> shift_] * fine_[bits & (fine_.size() - 1)];
  }

  // Multiplies complex number k of the line by w^(jk), for k < count and jk < n.
  template <class Real>
  void apply(Real* line, std::ptrdiff_t count, std::ptrdiff_t j) const {
    for (std::ptrdiff_t k = 0; k < count; ++k, line += 2) {
      const auto product = (*this)[j * k] * Complex<double>{line[0], line[1]};
      line[0] = static_cast<Real>(product.re);
      line[1] = static_cast<Real>(product.im);
    }
  }

 private:
  int shift_;
  std::vector<Complex<double>> coarse_;
  std::vector<Complex<double>> fine_;
};

}  // namespace fftlift
