// How two half-spaces and a layer between them give way: their influence coefficients, and the
// bodies that lay those out. With [f] the alternating sum of f over an element's corners:
//
//   P = [y asinh(x / |y|)],   Q = [x asinh(y / |x|)],   U = [y ln r + x atan(y / x)]
//   pi G Axx = P + (1 - nu) Q     pi G Axy = -nu [r]
//   pi G Azx = K U                pi G Azz = (1 - nu) (P + Q)
//
// The rest follow by symmetry. G, nu and K are Kalker's constants for the two materials, and K = 0
// if they are alike. A layer adds to the kernel at offset 0.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/complex.hpp"
#include "solvers/contact/rectangle.hpp"
#include "solvers/contact/variant.hpp"
#include "solvers/contact/vector.hpp"

namespace fftlift::contact {

// Kalker's G, nu and K combine the two materials in one.
struct Elasticity {
  double shear_modulus, poisson_ratio, difference;

  FFTLIFT_INLINE double modulus() const { return shear_modulus / (1 - poisson_ratio); }
};

// The convolutions of a solve. The first two have one component, and the others two.
enum class Operator : std::uint8_t {
  influence,       // A_zz.
  preconditioner,  // This is roughly the inverse of the operator above.
  tangential,      // A_tt(X), less A_tt(X + dx) in steady rolling.
  history,         // A_tt(X + dq).
  from_pressure,   // On (p, p'): A_tz(X) and -A_tz(X + dq).
  to_gap,          // A_zt, and a row of zeros.
};
constexpr int operator_count = 6;

FFTLIFT_INLINE int components_of(Operator which) {
  return which == Operator::influence || which == Operator::preconditioner ? 1 : 2;
}
FFTLIFT_INLINE bool is_symmetric(Operator which) {
  return which != Operator::from_pressure && which != Operator::to_gap;
}

// Whether a solve needs this operator. A shift's history takes the tangential one.
FFTLIFT_INLINE bool needs(const Variant& variant, Operator which) {
  if (components_of(which) == 1) return true;
  if (which == Operator::history) return variant.motion == Motion::transient && variant.has_history;
  return which == Operator::tangential ? variant.has_friction() : variant.coupled;
}

// All that the operators depend on.
struct Compliance {
  double dx, dy;
  Elasticity elastic;
  double flexibility;  // The layer's thickness over its shear modulus.
  Vector step;         // Of rolling, in elements.
  bool steady;
};

// An array of width x height offsets, with offset 0 at half of each.
struct Centred {
  std::int64_t count, width, height;
  double* values;

  FFTLIFT_INLINE std::int64_t x_at(std::int64_t i) const { return i % width - width / 2; }
  FFTLIFT_INLINE std::int64_t y_at(std::int64_t i) const { return i / width - height / 2; }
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
// Unless the rolling is oblique, it computes the offsets with y <= 0 and mirrors them.
struct FrictionKernel : Centred {
  Operator which;
  Compliance of;

  struct Matrix {
    double xx, xy, yx, yy;
  };

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const std::int64_t y = y_at(i);
    const bool mirrors = of.step.y == 0;
    if (y > 0 && mirrors) return;
    const Matrix value = at({static_cast<double>(x_at(i)), static_cast<double>(y)});
    const double scale = unit();
    // In y, each component is even or odd.
    const double second_input = which == Operator::from_pressure ? 1 : -1;
    const auto write = [&](std::int64_t place, double input_sign, double output_sign) {
      values[place] = scale * value.xx;
      values[place + count] = scale * value.xy * input_sign;
      values[place + 2 * count] = scale * value.yx * output_sign;
      values[place + 3 * count] = scale * value.yy * input_sign * output_sign;
    };
    write(i, 1, 1);
    if (mirrors && y < 0 && height / 2 - y < height) write(i - 2 * y * width, second_input, -1);
  }

  // Whether the other writes the same values.
  bool is_like(const FrictionKernel& other) const {
    const Compliance& b = other.of;
    const bool tangential = which == Operator::tangential;
    if (which == Operator::to_gap) return true;
    if (tangential && of.steady != b.steady) return false;
    return (!is_symmetric(which) || of.flexibility == b.flexibility) &&
           ((tangential && !of.steady) || (of.step.x == b.step.x && of.step.y == b.step.y));
  }

 private:
  FFTLIFT_INLINE double unit() const { return of.dx / (pi * of.elastic.shear_modulus); }
  FFTLIFT_INLINE Rectangle element_at(Vector offset) const {
    return {offset.x, offset.y * (of.dy / of.dx), 1, of.dy / of.dx};
  }
  // The layer gives way only under the element itself. Between centres that is interpolated.
  FFTLIFT_INLINE double layer_at(Vector offset) const {
    return of.flexibility / unit() * std::fmax(0.0, 1 - std::fabs(offset.x)) *
           std::fmax(0.0, 1 - std::fabs(offset.y));
  }

  FFTLIFT_INLINE Matrix at(Vector offset) const {
    const Vector ahead = offset + of.step;
    const Rectangle now = element_at(offset);
    const Rectangle before = element_at(ahead);
    const double k = of.elastic.difference;
    if (which == Operator::to_gap) return {k * now.x(), k * now.y(), 0, 0};
    if (which == Operator::from_pressure)
      return {-k * now.x(), k * before.x(), -k * now.y(), k * before.y()};
    const bool history = which == Operator::history;
    const bool differenced = of.steady && !history;
    const Rectangle& first = history ? before : now;
    const double p = first.xx() - (differenced ? before.xx() : 0);
    const double q = first.yy() - (differenced ? before.yy() : 0);
    const double r = first.xy() - (differenced ? before.xy() : 0);
    const double layer = layer_at(history ? ahead : offset) - (differenced ? layer_at(ahead) : 0);
    const double nu = of.elastic.poisson_ratio;
    return {p + (1 - nu) * q + layer, nu * r, nu * r, q + (1 - nu) * p + layer};
  }
};

// Calls set_up(body) with the body that lays out each operator of friction that a solve needs.
template <class SetUp>
FFTLIFT_INLINE void for_each_friction_kernel(const Variant& variant, const Compliance& compliance,
                                             const Centred& place, SetUp set_up) {
  FFTLIFT_NO_UNROLL
  for (int index = 0; index < operator_count; ++index) {
    const auto which = static_cast<Operator>(index);
    if (components_of(which) == 2 && needs(variant, which))
      set_up(FrictionKernel{place, which, compliance});
  }
}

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
  double* spectrum;  // It has `lanes` real parts, and then their imaginary parts, and so on.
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
