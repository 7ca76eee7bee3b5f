// The stress and displacement in a half-space under a load on its surface, after Boussinesq and
// Cerruti. All are derivatives of one harmonic potential: the load, convolved with
// z ln(rho + z) - rho, where rho is the distance. So a kind of load only has to say what those
// derivatives are.
//
// For the potential psi of a load along the axis s, for example:
//
//   2 pi sigma_zz = delta(s, z) psi_zzz - z psi_szzz
#pragma once

#include <cmath>

#include "base/complex.hpp"
#include "solvers/contact/vector.hpp"

namespace fftlift::contact {

// NOLINTBEGIN(*-avoid-c-arrays): std::array is host-only.

// A derivative is named by a sum of these, so X + 2 Z is once by x and twice by z.
enum Axis : std::uint8_t { Z = 1, Y = 5, X = 25 };

// The loads are the pressure and then the traction's x and y.
constexpr int load_count = 3;
FFTLIFT_INLINE int axis_of_load(int load) { return load == 0 ? Z : load == 1 ? X : Y; }

// The six stresses xx, yy, zz, xy, xz and yz come first, and then the three displacements.
constexpr int stress_count = 6;
constexpr int response_count = 9;
FFTLIFT_INLINE int axes_of_response(int k) {
  const int axes[response_count] = {2 * X, 2 * Y, 2 * Z, X + Y, X + Z, Y + Z, X, Y, Z};
  return axes[k];
}

// A plane in one body. The second body is the first's mirror image, under the opposite traction.
struct Depth {
  double z;  // It is never negative.
  double shear_modulus, poisson_ratio;
  bool is_second;

  FFTLIFT_INLINE double sign(int response, int load) const {
    const bool is_odd_in_z = axes_of_response(response) % Y == 1;
    return is_second && is_odd_in_z != (load != 0) ? -1 : 1;
  }
};

// `d(axes)` is that derivative of the potential.
template <class Potential>
FFTLIFT_INLINE auto response_to(int load, int response, const Potential& d, const Depth& at) {
  const int s = axis_of_load(load);
  const int axes = axes_of_response(response);
  const double z = at.z;
  const double nu = at.poisson_ratio;
  const decltype(d(0)) none{};
  const auto if_along = [&](int axis, int derivative) { return s == axis ? d(derivative) : none; };
  auto sum = d(s + axes + Z) * -z;
  if (axes == Z) {
    sum = sum + if_along(Z, 2 * Z) + d(s + Z) * (1 - 2 * nu);
  } else if (axes == X || axes == Y) {
    sum = sum + if_along(axes, 2 * Z) * 2.0 - if_along(Z, axes + Z) + d(s + axes) * (2 * nu);
  } else if (axes % Y != 0) {  // The tractions on the plane.
    sum = sum + if_along(axes - Z, 3 * Z);
  } else {
    const int a = axes >= X ? X : Y;
    const int b = axes - a;
    sum = sum + if_along(a, b + 2 * Z) + if_along(b, a + 2 * Z) - if_along(Z, axes + Z) +
          (d(s + axes) + (a == b ? d(s + 2 * Z) : none)) * (2 * nu);
  }
  const double unit = response < stress_count ? 2 * pi : 4 * pi * at.shear_modulus;
  return sum * (at.sign(response, load) / unit);
}

// A unit load on a rectangle gives the sum of this over its corners, with the sign of x y about its
// centre. (x, y, z) is the observer from a corner.
class Corner {
 public:
  // On an element's edge at the surface, a jump in the load makes a logarithm infinite. It is then
  // taken at a distance of 1 / pi elements, which gives about the mean of the centres beside it.
  FFTLIFT_INLINE Corner(double x, double y, double z, Vector spacing)
      : x_(x),
        y_(y),
        z_(z),
        rho_(std::sqrt(x * x + y * y + z * z)),
        reach_(rho_ > 0 ? rho_ : length(spacing) / pi),
        log_x_(line(x, y * y + z * z, spacing.y)),
        log_y_(line(y, x * x + z * z, spacing.x)),
        log_z_(std::log(reach_ + z)),
        angle_(std::atan2(x * y, z * rho_)),
        angle_x_(std::atan2(x * y * (rho_ - z), x * x * rho_ + y * y * z)),
        per_xz_(z * z > 0 ? 1 / ((x * x + z * z) * rho_) : 0),
        per_yz_(z * z > 0 ? 1 / ((y * y + z * z) * rho_) : 0),
        per_sum_(1 / (reach_ + z)),
        per_rho_(1 / reach_) {}

  FFTLIFT_INLINE double operator()(int axes) const {
    const double angle_y = angle_ - angle_x_;
    // clang-format off
    switch (axes) {
      case 2 * Z:             return x_ * log_y_ + y_ * log_x_ - z_ * angle_;
      case X + Y:             return z_ * log_z_ - rho_;
      case X + Z:             return y_ * log_z_ + z_ * log_y_ + x_ * angle_x_;
      case Y + Z:             return x_ * log_z_ + z_ * log_x_ + y_ * angle_y;
      case 2 * X:             return z_ * angle_x_ - x_ * log_y_;
      case 2 * Y:             return z_ * angle_y - y_ * log_x_;
      case 3 * Z:             return -angle_;
      case X + 2 * Z:         return log_y_;
      case Y + 2 * Z:         return log_x_;
      case X + Y + Z:         return log_z_;
      case 2 * X + Z:         return angle_x_;
      case 2 * Y + Z:         return angle_y;
      case 2 * X + Y:         return -x_ * per_sum_;
      case X + 2 * Y:         return -y_ * per_sum_;
      case 3 * X:             return y_ * per_sum_ - log_y_;
      case 3 * Y:             return x_ * per_sum_ - log_x_;
      case X + Y + 2 * Z:     return per_rho_;
      case 2 * X + Y + Z:     return x_ * per_sum_ * per_rho_;
      case X + 2 * Y + Z:     return y_ * per_sum_ * per_rho_;
      case X + 3 * Z:         return -z_ * y_ * per_xz_;
      case Y + 3 * Z:         return -z_ * x_ * per_yz_;
      case 2 * X + 2 * Z:     return -x_ * y_ * per_xz_;
      case 2 * Y + 2 * Z:     return -x_ * y_ * per_yz_;
      case 3 * X + Z:         return y_ * (z_ * per_xz_ - per_sum_ * per_rho_);
      case 3 * Y + Z:         return x_ * (z_ * per_yz_ - per_sum_ * per_rho_);
      default:                return x_ * y_ * (per_xz_ + per_yz_);  // 4 Z.
    }
    // clang-format on
  }

 private:
  // The integral of 1 / rho along a line at this squared distance.
  FFTLIFT_INLINE double line(double along, double distance_squared, double across) const {
    if (distance_squared == 0) return std::asinh(pi * along / across);
    return std::copysign(std::log((std::fabs(along) + rho_) / std::sqrt(distance_squared)), along);
  }

  double x_, y_, z_, rho_, reach_;
  double log_x_, log_y_, log_z_;
  double angle_, angle_x_;
  double per_xz_, per_yz_, per_sum_, per_rho_;
};

// A load exp(i k.x) with k not 0 has the potential 2 pi exp(i k.x - |k| z) / |k|^3.
class Wave {
 public:
  FFTLIFT_INLINE Wave(Vector k, double z)
      : size_(length(k)), heading_(1 / size_ * k), decay_(2 * pi * std::exp(-size_ * z)) {}

  FFTLIFT_INLINE Complex<double> operator()(int axes) const {
    const int by_x = axes / X;
    const int by_y = axes % X / Y;
    const int by_z = axes % Y;
    const int order = by_x + by_y + by_z;
    Complex<double> value{(by_z % 2 == 0 ? decay_ : -decay_), 0};
    for (int n = 0; n < by_x + by_y; ++n)
      value = Complex<double>{-value.im, value.re} * (n < by_x ? heading_.x : heading_.y);
    return value * (order == 2 ? 1 / size_ : order == 3 ? 1 : size_);
  }

 private:
  double size_;
  Vector heading_;
  double decay_;
};

// A periodic body cannot spread sideways. Its surface's mean displacement is taken as 0.
FFTLIFT_INLINE double response_to_uniform(int load, int response, const Depth& at) {
  const int s = axis_of_load(load);
  const int axes = axes_of_response(response);
  const double nu = at.poisson_ratio;
  double value = axes == s + Z ? -1 : 0;
  if (s == Z && (axes == 2 * X || axes == 2 * Y)) value = -nu / (1 - nu);
  if (axes == s) value = -at.z / at.shear_modulus * (s == Z ? (0.5 - nu) / (1 - nu) : 1);
  return value * at.sign(response, load);
}

// `stress` has its components `stride` apart.
FFTLIFT_INLINE double von_mises_of(const double* stress, std::int64_t stride) {
  const auto square = [](double value) { return value * value; };
  const double xx = stress[0];
  const double yy = stress[stride];
  const double zz = stress[2 * stride];
  return std::sqrt(
      (square(xx - yy) + square(yy - zz) + square(zz - xx)) / 2 +
      3 * (square(stress[3 * stride]) + square(stress[4 * stride]) + square(stress[5 * stride])));
}

// NOLINTEND(*-avoid-c-arrays)

}  // namespace fftlift::contact
