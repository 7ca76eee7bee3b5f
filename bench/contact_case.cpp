#include "bench/contact_case.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <random>

#include "solvers/contact/kernels.hpp"
#include "ways/own/fftw.hpp"

namespace fftlift::bench {
namespace {

using contact::pi;

// The patch is about 12 by 15 mm in an area of 16 by 18.
void make_wheel(ContactCase& wheel) {
  wheel.spacing = std::max(16 / static_cast<double>(wheel.mx), 18 / static_cast<double>(wheel.my));
  wheel.force = 1e5;
  const auto from_middle = [&](std::int64_t i, std::int64_t n) {
    return (static_cast<double>(i) - static_cast<double>(n - 1) / 2) * wheel.spacing;
  };
  for (std::int64_t j = 0; j < wheel.my; ++j) {
    for (std::int64_t i = 0; i < wheel.mx; ++i) {
      wheel.gap.push_back(std::pow(from_middle(i, wheel.mx), 2) / (2 * 400) +
                          std::pow(from_middle(j, wheel.my), 2) / (2 * 500));
    }
  }
}

// Self-affine with a Hurst exponent of 0.8, from 8 elements to an eighth of the grid. About a tenth
// of it comes into contact.
void make_rough(ContactCase& rough, const Library& library, const FftShape& grid) {
  constexpr double slope = 0.02;
  const auto mx = static_cast<double>(rough.mx);
  const auto my = static_cast<double>(rough.my);
  rough.spacing = 1e-3;
  rough.force = 0.05 * slope * ContactCase::modulus * mx * my * rough.spacing * rough.spacing;

  const std::int64_t width = rough.mx / 2 + 1;
  std::vector<std::complex<double>> waves(static_cast<std::size_t>(width * rough.my));
  std::minstd_rand random(1);
  double slopes = 0;
  for (std::int64_t j = 0; j < rough.my; ++j) {
    for (std::int64_t i = 1; i <= rough.mx / 8; ++i) {
      const double k = std::hypot(static_cast<double>(i) / mx,
                                  static_cast<double>(std::min(j, rough.my - j)) / my);
      if (k > 0.125) continue;
      const double amplitude = std::pow(std::max(k, 8 / std::max(mx, my)), -1.8);
      waves[static_cast<std::size_t>(j * width + i)] =
          std::polar(amplitude, 2 * pi * static_cast<double>(random()) / 0x1p31);
      slopes += 2 * std::pow(2 * pi * k * amplitude / rough.spacing, 2);
    }
  }
  Case synthesis{"", grid};
  synthesis.shape.kind = Kind::c2r;
  synthesis.replan = true;
  rough.gap.resize(static_cast<std::size_t>(rough.mx * rough.my));
  library.transformer(library.fftw(Precision::f64), synthesis, 1, flag::estimate)
      ->transform(waves.data(), rough.gap.data());
  const double lowest = *std::min_element(rough.gap.begin(), rough.gap.end());
  for (double& gap : rough.gap) gap = slopes > 0 ? (gap - lowest) * slope / std::sqrt(slopes) : 0;
}

}  // namespace

ContactCase::ContactCase(const Library& library, const Case& benchmark)
    : mx(benchmark.shape.n[1]), my(benchmark.shape.n[0]) {
  benchmark.rough ? make_rough(*this, library, benchmark.shape) : make_wheel(*this);
}

double ContactCase::error(const std::vector<double>& pressure,
                          const std::vector<double>& displacement, double approach) const {
  const std::int64_t peak = std::max_element(pressure.begin(), pressure.end()) - pressure.begin();
  const auto offset = [](std::int64_t a, std::int64_t b) { return static_cast<double>(a - b); };
  double worst_gap = 0;
  double sum = 0;
  double under_peak = 0;
  for (std::size_t i = 0; i < gap.size(); ++i) {
    const double deformed = gap[i] - approach + displacement[i];
    if (!(pressure[i] >= 0) || std::isnan(deformed)) return INFINITY;
    worst_gap = std::max(worst_gap, pressure[i] > 0 ? std::abs(deformed) : -deformed);
    if (pressure[i] == 0) continue;
    const auto at = static_cast<std::int64_t>(i);
    sum += pressure[i];
    under_peak +=
        pressure[i] * contact::half_space_influence(offset(at % mx, peak % mx),
                                                    offset(at / mx, peak / mx), spacing, spacing);
  }
  return std::max(
      {worst_gap / approach, std::abs(sum * spacing * spacing / force - 1),
       std::abs(under_peak / (pi * modulus) / displacement[static_cast<std::size_t>(peak)] - 1)});
}

}  // namespace fftlift::bench
