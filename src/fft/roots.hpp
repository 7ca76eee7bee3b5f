// The powers of w = exp(sign 2 pi i / n), from two tables of about sqrt(n) entries:
// w^m = w^(m - m % step) w^(m % step).
#pragma once

#include <cmath>
#include <vector>

#include "base/complex.hpp"

namespace fftlift {

template <class Real>
class RootTables {
 public:
  RootTables(std::ptrdiff_t n, int sign) : shift((std::ilogb(static_cast<double>(n)) + 1) / 2) {
    const std::ptrdiff_t step = std::ptrdiff_t{1} << shift;
    for (std::ptrdiff_t m = 0; m < step; ++m) fine.push_back(power(m, n, sign));
    for (std::ptrdiff_t m = 0; m < n; m += step) coarse.push_back(power(m, n, sign));
  }

  // w^m, for m < n.
  Complex<Real> operator[](std::ptrdiff_t m) const {
    const auto bits = static_cast<std::size_t>(m);
    return coarse[bits >> shift] * fine[bits & (fine.size() - 1)];
  }

  int shift;
  std::vector<Complex<Real>> coarse, fine;

 private:
  // Whole quarters of a turn are taken off first, since they are exact and make the rest quick.
  static Complex<Real> power(std::ptrdiff_t m, std::ptrdiff_t n, int sign) {
    const std::ptrdiff_t quarters = (8 * m + n) / (2 * n);
    const long double angle = M_PI_2l * static_cast<long double>(4 * m - quarters * n) / n;
    Complex<Real> w{static_cast<Real>(std::cos(angle)), static_cast<Real>(std::sin(angle))};
    for (std::ptrdiff_t turned = 0; turned < quarters % 4; ++turned) w = times_i(w);
    return sign < 0 ? conjugate(w) : w;
  }
};

// These are right to the last bit of a double.
using Roots = RootTables<long double>;

}  // namespace fftlift
