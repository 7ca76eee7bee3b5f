// Influence coefficients of two half-spaces, and the bodies that lay them out. docs/methods.md has
// the formulas.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/complex.hpp"

namespace fftlift::contact {

constexpr double pi = 3.14159265358979323846;

// Two materials in one: Kalker's G, nu and K.
struct Elasticity {
  double shear_modulus, poisson_ratio, difference;

  FFTLIFT_INLINE double modulus() const { return shear_modulus / (1 - poisson_ratio); }
};

// The convolutions of a solve. The first two have one component, and the others two.
enum class Operator : std::uint8_t {
  influence,       // A_zz.
  preconditioner,  // About its inverse.
  tangential,      // A_tt(X), less A_tt(X + dx) in steady rolling.
  history,         // A_tt(X + dq).
  from_pressure,   // On (p, p'): A_tz(X) and -A_tz(X + dq).
  to_gap,          // A_zt, and a row of zeros.
};
constexpr int operator_count = 6;

FFTLIFT_INLINE int components_of(Operator which) { return which < Operator::tangential ? 1 : 2; }
FFTLIFT_INLINE bool is_symmetric(Operator which) { return which < Operator::from_pressure; }

// An array of width x height offsets, with offset 0 at half of each.
struct Centred {
  std::int64_t count, width, height;
  double* values;

  FFTLIFT_INLINE std::int64_t x_at(std::int64_t i) const { return i % width - width / 2; }
  FFTLIFT_INLINE std::int64_t y_at(std::int64_t i) const { return i / width - height / 2; }
};

// Integrals over a rectangle whose centre is at (x, y) from the observer. No corner has y = 0.
class Rectangle {
 public:
  FFTLIFT_INLINE Rectangle(double x, double y, double dx, double dy)
      : sign_x_(x < 0 ? -1 : 1),
        sign_y_(y < 0 ? -1 : 1),
        x0_(std::fabs(x) - dx / 2),
        x1_(std::fabs(x) + dx / 2),
        y0_(std::fabs(y) - dy / 2),
        y1_(std::fabs(y) + dy / 2),
        r00_(std::sqrt(x0_ * x0_ + y0_ * y0_)),
        r01_(std::sqrt(x0_ * x0_ + y1_ * y1_)),
        r10_(std::sqrt(x1_ * x1_ + y0_ * y0_)),
        r11_(std::sqrt(x1_ * x1_ + y1_ * y1_)) {}

  // Of x^2 / r^3, y^2 / r^3 and x y / r^3.
  FFTLIFT_INLINE double xx() const {
    return side(y1_, x0_, r01_, x1_, r11_) - side(y0_, x0_, r00_, x1_, r10_);
  }
  FFTLIFT_INLINE double yy() const {
    return side(x1_, y0_, r10_, y1_, r11_) - side(x0_, y0_, r00_, y1_, r01_);
  }
  FFTLIFT_INLINE double xy() const { return sign_x_ * sign_y_ * ((r10_ - r11_) + (r01_ - r00_)); }
  // Of x / r^2 and y / r^2.
  FFTLIFT_INLINE double x() const {
    return sign_x_ * (y1_ * std::log(r11_ / r01_) - y0_ * std::log(r10_ / r00_) +
                      arc(x1_, y0_, y1_) - arc(x0_, y0_, y1_));
  }
  FFTLIFT_INLINE double y() const {
    return sign_y_ * (x1_ * std::log(r11_ / r10_) - x0_ * std::log(r01_ / r00_) +
                      arc(y1_, x0_, x1_) - arc(y0_, x0_, x1_));
  }

 private:
  // c (asinh(b / |c|) - asinh(a / |c|)), with a + r = c^2 / (r - a) where that would cancel.
  FFTLIFT_INLINE static double side(double c, double a, double ra, double b, double rb) {
    return c == 0 ? 0 : c * std::log(a < 0 ? (b + rb) / c * (ra - a) / c : (b + rb) / (a + ra));
  }
  // c (atan(b / c) - atan(a / c)).
  FFTLIFT_INLINE static double arc(double c, double a, double b) {
    return std::fabs(c) * std::atan2(std::fabs(c) * (b - a), c * c + a * b);
  }

  double sign_x_, sign_y_;
  double x0_, x1_, y0_, y1_;
  double r00_, r01_, r10_, r11_;
};

// The displacement at (x, y) elements from one with unit pressure, times pi and the modulus.
FFTLIFT_INLINE double half_space_influence(double x, double y, double dx, double dy) {
  const Rectangle element(x, y * (dy / dx), 1, dy / dx);
  return dx * (element.xx() + element.yy());
}

// Computes the offsets that are not positive, and mirrors them.
struct HalfSpaceKernel : Centred {
  double dx, dy, modulus;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const std::int64_t x = x_at(i);
    const std::int64_t y = y_at(i);
    if (x > 0 || y > 0) return;
    const double value =
        half_space_influence(static_cast<double>(x), static_cast<double>(y), dx, dy) /
        (pi * modulus);
    const std::int64_t across = width / 2 - x < width ? -2 * x : 0;
    const std::int64_t down = height / 2 - y < height ? -2 * y * width : 0;
    values[i] = values[i + across] = values[i + down] = values[i + across + down] = value;
  }
};

// The four pairs of an operator with two components, `count` apart and the input varying fastest.
// It computes the offsets with y <= 0, and mirrors them.
struct FrictionKernel : Centred {
  Operator which;
  bool steady;
  double dx, dy;
  double step;  // dq / dx.
  Elasticity elastic;

  struct Matrix {
    double xx, xy, yx, yy;
  };

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const std::int64_t y = y_at(i);
    if (y > 0) return;
    const Matrix value = at(static_cast<double>(x_at(i)), static_cast<double>(y) * (dy / dx));
    const double scale = dx / (pi * elastic.shear_modulus);
    // In y, each component is even or odd.
    const double second_input = which == Operator::from_pressure ? 1 : -1;
    const auto write = [&](std::int64_t place, double input_sign, double output_sign) {
      values[place] = scale * value.xx;
      values[place + count] = scale * value.xy * input_sign;
      values[place + 2 * count] = scale * value.yx * output_sign;
      values[place + 3 * count] = scale * value.yy * input_sign * output_sign;
    };
    write(i, 1, 1);
    if (y < 0 && height / 2 - y < height) write(i - 2 * y * width, second_input, -1);
  }

 private:
  FFTLIFT_INLINE Matrix at(double x, double y) const {
    const Rectangle now(x, y, 1, dy / dx);
    const Rectangle before(x + step, y, 1, dy / dx);
    const double k = elastic.difference;
    if (which == Operator::to_gap) return {k * now.x(), k * now.y(), 0, 0};
    if (which == Operator::from_pressure)
      return {-k * now.x(), k * before.x(), -k * now.y(), k * before.y()};
    const bool history = which == Operator::history;
    const bool differenced = steady && !history;
    const Rectangle& first = history ? before : now;
    const double p = first.xx() - (differenced ? before.xx() : 0);
    const double q = first.yy() - (differenced ? before.yy() : 0);
    const double r = first.xy() - (differenced ? before.xy() : 0);
    const double nu = elastic.poisson_ratio;
    return {p + (1 - nu) * q, nu * r, nu * r, q + (1 - nu) * p};
  }
};

// The caller's kernel, with offsets up to these reaches, and its edge repeated beyond them.
struct ExtendKernel : Centred {
  const double* given;
  std::int64_t reach_x, reach_y;

  FFTLIFT_INLINE static std::int64_t index_of(std::int64_t offset, std::int64_t reach) {
    if (offset < -reach) return 0;
    return offset > reach ? 2 * reach : offset + reach;
  }
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    values[i] = given[index_of(y_at(i), reach_y) * (2 * reach_x + 1) + index_of(x_at(i), reach_x)];
  }
};

// h = (kx x^2 + ky y^2) / 2, from the middle of the grid.
struct HertzGap {
  std::int64_t count, width, height;
  double dx, dy, kx, ky;
  double* h;

  FFTLIFT_INLINE double at(std::int64_t column, std::int64_t row) const {
    const double x = static_cast<double>(2 * column + 1 - width) / 2 * dx;
    const double y = static_cast<double>(2 * row + 1 - height) / 2 * dy;
    return (kx * x * x + ky * y * y) / 2;
  }
  FFTLIFT_INLINE void operator()(std::int64_t i) const { h[i] = at(i % width, i / width); }
};

struct Impulse : Centred {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    values[i] = x_at(i) == 0 && y_at(i) == 0 ? 1 : 0;
  }
};

// Turns the spectrum of a symmetric kernel into that of a positive definite inverse. Both have
// `scale` folded in.
struct InvertSpectrum {
  std::int64_t count;
  double* spectrum;  // So many `lanes` of real parts, and then their imaginary parts.
  double scale;
  double self_influence;  // Magnitudes count as at least a millionth of it.
  std::int64_t lanes;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    double* const re = spectrum + 2 * i - i % lanes;
    *re = scale / std::fmax(std::fabs(*re) / scale, 1e-6 * self_influence);
    re[lanes] = 0;
  }
};

}  // namespace fftlift::contact
