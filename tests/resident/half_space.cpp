#include "resident/half_space.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace fftlift::test {
namespace {

using Matrix = std::array<Triple, 3>;

// Rows ux, uy, uz and columns px, py, pn, at (X, Y) from the element.
Matrix influence_at(const fftlift_contact_options& o, double big_x, double big_y) {
  const double g = 2 / (1 / o.shear_modulus[0] + 1 / o.shear_modulus[1]);
  const auto mean = [&](auto of) {
    return g / 2 *
           (of(o.poisson_ratio[0], 1) / o.shear_modulus[0] +
            of(o.poisson_ratio[1], -1) / o.shear_modulus[1]);
  };
  const double nu = mean([](double ratio, int) { return ratio; });
  const double k = mean([](double ratio, int sign) { return sign * (0.5 - ratio); });
  const auto corners = [&](auto f) {
    const double a = o.dx / 2;
    const double b = o.dy / 2;
    return (f(big_x + a, big_y + b) - f(big_x + a, big_y - b) - f(big_x - a, big_y + b) +
            f(big_x - a, big_y - b)) /
           (M_PI * g);
  };
  const auto line = [](double x, double y) { return y == 0 ? 0 : y * std::asinh(x / std::abs(y)); };
  const auto fan = [](double x, double y) {
    return (y == 0 ? 0 : y * std::log(std::hypot(x, y))) + (x == 0 ? 0 : x * std::atan(y / x));
  };
  const double p = corners(line);
  const double q = corners([&](double x, double y) { return line(y, x); });
  const double r = -corners([](double x, double y) { return std::hypot(x, y); });
  const double u = corners(fan);
  const double v = corners([&](double x, double y) { return fan(y, x); });
  return {{{p + (1 - nu) * q, nu * r, -k * u},
           {nu * r, q + (1 - nu) * p, -k * v},
           {k * u, k * v, (1 - nu) * (p + q)}}};
}

}  // namespace

std::vector<Triple> displacements(const fftlift_contact_options& o,
                                  const std::vector<double>& pressure,
                                  const std::vector<double>& traction, std::complex<double> ahead) {
  const auto count = static_cast<std::size_t>(o.mx * o.my);
  std::vector<Triple> all(count);
  for (std::int64_t j = 1 - o.my; j < o.my && !pressure.empty(); ++j) {
    for (std::int64_t i = 1 - o.mx; i < o.mx; ++i) {
      const Matrix a = influence_at(o, static_cast<double>(i) * o.dx + ahead.real(),
                                    static_cast<double>(j) * o.dy + ahead.imag());
      for (std::int64_t y = std::max<std::int64_t>(0, -j); y < std::min(o.my, o.my - j); ++y) {
        for (std::int64_t x = std::max<std::int64_t>(0, -i); x < std::min(o.mx, o.mx - i); ++x) {
          const auto from = static_cast<std::size_t>(y * o.mx + x);
          Triple& u = all[static_cast<std::size_t>((y + j) * o.mx + x + i)];
          for (std::size_t c = 0; c < 3; ++c)
            u[c] += a[c][0] * traction[from] + a[c][1] * traction[count + from] +
                    a[c][2] * pressure[from];
        }
      }
    }
  }
  return all;
}

}  // namespace fftlift::test
