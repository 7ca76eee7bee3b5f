// The five-point solver's work on the caller's whole grid. See device/kernel.hpp.
#pragma once

#include <cmath>

#include "solvers/five_point/level.hpp"

namespace fftlift::rrb {

// Clears a caller's array at the inactive points, and takes its measure at the others.
template <class Real>
struct Admit {
  using Totals = Sums<3>;

  std::int64_t count;
  Partials* partials;
  Scalars* scalars;
  const Real* centre;
  Real* values;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double value = values[i];
    if (centre[i] == 0) {
      values[i] = 0;
      return;
    }
    sums[0] += std::isfinite(value) ? 0 : 1;
    sums[1] += value != 0 ? 1 : 0;
    sums[2] += value * value / centre[i];
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    scalars->not_finite += sums[0];
    scalars->not_zero = sums[1];
    scalars->weight = sums[2];
  }
};

// The arrays have a row of zeros before and after them.
template <class Real>
struct System {
  std::int64_t count, width;
  Partials* partials;
  Scalars* scalars;
  const Real *centre, *east, *north, *b;
  Real* x;
  Real* other;

  // b - (S - D) x
  template <class Wide>
  FFTLIFT_INLINE Wide off_centre(std::int64_t i) const {
    return Wide{b[i]} - Wide{east[i]} * x[i + 1] - Wide{east[i - 1]} * x[i - 1] -
           Wide{north[i]} * x[i + width] - Wide{north[i - width]} * x[i - width];
  }
};

template <class Real>
struct JacobiSweep : System<Real> {
  FFTLIFT_INLINE Real next(std::int64_t i) const {
    const Real pivot = this->centre[i];
    return this->template off_centre<Real>(i) / (pivot != 0 ? pivot : 1);
  }
  FFTLIFT_INLINE void operator()(std::int64_t i) const { this->other[i] = next(i); }
};

// As the sweeps see it: 0 once they no longer move x.
template <class Real>
struct JacobiResidual : JacobiSweep<Real> {
  using Totals = Sums<1>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& rz) const {
    const double step = this->next(i) - this->x[i];
    rz[0] += step * this->centre[i] * step;
  }
  FFTLIFT_INLINE void finish(Totals& rz) const { this->scalars->rz = rz[0]; }
};

// other = b - S x, in double precision.
template <class Real>
struct TrueResidual : System<Real> {
  using Totals = Sums<2>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    constexpr double last_bit = sizeof(Real) == sizeof(double) ? 0x1p-51 : 0x1p-22;
    const double own = double{this->centre[i]} * this->x[i];
    double residual = this->template off_centre<double>(i) - own;
    // There the last bit of x would outweigh all other rows, and moves none of them.
    if (is_penalty(i) && std::fabs(residual) <= last_bit * std::fabs(own)) residual = 0;
    this->other[i] = static_cast<Real>(residual);
    sums[0] += residual != 0 ? residual * (residual / this->centre[i]) : 0;
    sums[1] += std::fabs(this->x[i]);
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    this->scalars->rz = sums[0];
    this->scalars->x_sum = sums[1];
  }

 private:
  // |S(i, j)| <= sqrt(S(i, i) S(j, j)) / 32 for all neighbours, which no scaling changes.
  FFTLIFT_INLINE bool is_penalty(std::int64_t i) const {
    const auto weak = [&](double coupling, std::int64_t j) {
      return 1024 * coupling * coupling <= double{this->centre[i]} * this->centre[j];
    };
    const std::int64_t up = this->width;
    return weak(this->east[i], i + 1) && weak(this->east[i - 1], i - 1) &&
           weak(this->north[i], i + up) && weak(this->north[i - up], i - up);
  }
};

template <class Real>
struct Correct : System<Real> {
  FFTLIFT_INLINE void operator()(std::int64_t i) const { this->x[i] += this->other[i]; }
};

// |other| / |x| in the 8-norm: close to the largest values, but a sum.
template <class Real>
struct Measure : System<Real> {
  using Totals = Sums<2>;

  double* ratio;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double scale = 1 / this->scalars->x_sum;
    const auto eighth_power = [](double v) { return (v * v) * (v * v) * ((v * v) * (v * v)); };
    sums[0] += eighth_power(this->other[i] * scale);
    sums[1] += eighth_power(this->x[i] * scale);
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    *ratio = std::sqrt(std::sqrt(std::sqrt(sums[0] / sums[1])));
  }
};

}  // namespace fftlift::rrb
