#include "problem/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/guest.hpp"
#include "base/text.hpp"

namespace fftlift {
namespace {

// It is taken of `values`, less `subtracted` unless that is null.
template <class Real>
long double norm_in(const void* values, const void* subtracted, std::size_t bytes) {
  const auto* const a = static_cast<const Real*>(values);
  const auto* const b = static_cast<const Real*>(subtracted);
  long double squares = 0;
  for (std::size_t i = 0; i < bytes / sizeof(Real); ++i) {
    const long double value = static_cast<long double>(a[i]) - (b != nullptr ? b[i] : 0);
    squares += value * value;
  }
  return std::sqrt(squares);
}

long double distance(Precision precision, const void* a, const void* b, std::size_t bytes) {
  const CallerStateGuard guard;
  return precision == Precision::f64 ? norm_in<double>(a, b, bytes) : norm_in<float>(a, b, bytes);
}

// Below this, numbers lose digits on any machine.
template <class Real>
long double least_norm(std::size_t bytes) {
  return std::sqrt(static_cast<long double>(bytes)) * std::numeric_limits<Real>::min() /
         std::numeric_limits<Real>::epsilon();
}

}  // namespace

long double norm_of(Precision precision, const void* values, std::size_t bytes) {
  return distance(precision, values, nullptr, bytes);
}

std::optional<Check> compare(Precision precision, const void* found, const void* expected,
                             std::size_t bytes, long double typical_norm) {
  const CallerStateGuard guard;
  const bool wide = precision == Precision::f64;
  const long double size = norm_of(precision, expected, bytes);
  if (!std::isfinite(size)) return std::nullopt;
  const long double scale =
      std::max({size, typical_norm, wide ? least_norm<double>(bytes) : least_norm<float>(bytes)});
  const auto error = static_cast<double>(distance(precision, found, expected, bytes) / scale);
  const double tolerance = wide ? 1e-13 : 3e-5;  // About a hundred times what rounding gives.
  if (error <= tolerance) return Check{error, std::nullopt};
  return Check{std::isnan(error) ? HUGE_VAL : error,
               "differs from FFTW's by " + number_text(error) + ", above the tolerance of " +
                   number_text(tolerance) + "; the program gets FFTW's result"};
}

}  // namespace fftlift
