// Checks of a caller's arrays. They throw Error.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/host_memory.hpp"
#include "base/text.hpp"
#include "fftlift/fftlift.h"
#include "problem/accuracy.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// Such as "(3, 4)".
inline std::string place_text(std::int64_t x, std::int64_t y, int first) {
  return "(" + std::to_string(x + first) + ", " + std::to_string(y + first) + ")";
}
inline std::string place_in_rows(std::int64_t index, std::int64_t width, int first) {
  return place_text(index % width, index / width, first);
}
inline const char* counting_note(int first) { return first == 0 ? ", counted from 0" : ""; }

[[noreturn]] inline void reject_element(const std::string& fault, std::int64_t index,
                                        std::int64_t width) {
  throw Error::with_indices([&](int first) {
    return fault + " at element " + place_in_rows(index, width, first) + counting_note(first);
  });
}

inline void require_on_host(const void* array, const char* name) {
  if (array == nullptr) reject_argument(std::string(name) + " is a null pointer");
  if (!host_can_read(array)) reject_argument(std::string(name) + " is not in host memory");
}

template <class Real>
void require_finite(const Real* values, std::int64_t count, std::int64_t width, const char* name) {
  require_on_host(values, name);
  // An exponent of all ones carries into the sign. This loop has no branch, so it is vectorised.
  using Bits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;
  constexpr Bits one = Bits{1} << (std::numeric_limits<Real>::digits - 1);
  constexpr Bits magnitude = ~Bits{0} >> 1;
  Bits carries = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    Bits bits = 0;
    std::memcpy(&bits, values + i, sizeof bits);
    carries |= (bits & magnitude) + one;
  }
  if (carries <= magnitude) return;
  const Real* const bad =
      std::find_if_not(values, values + count, [](Real value) { return std::isfinite(value); });
  reject_element(std::string(name) + " is not finite", bad - values, width);
}

inline double finite(double value, const char* name) {
  if (!std::isfinite(value)) reject_argument(std::string(name) + " is not finite");
  return value;
}

inline double not_negative(double value, const char* name) {
  if (finite(value, name) < 0) reject_argument(std::string(name) + " cannot be negative");
  return value;
}

inline double positive(double value, std::string_view name) {
  if (std::isfinite(value) && value > 0) return value;
  reject_argument(std::string(name) + " must be finite and above 0, not " + number_text(value));
}

// For a result from the GPU that has this relative error against the CPU's.
inline Check check_of_solve(double error, double allowed) {
  if (error <= allowed) return {error, std::nullopt};
  return {error, "differs from the CPU's by " + number_text(error) + ", above the tolerance of " +
                     number_text(allowed) + "; the program gets the CPU's result"};
}

inline Precision checked_precision(int precision) {
  if (precision != FFTLIFT_DOUBLE && precision != FFTLIFT_SINGLE)
    reject_argument("the precision is not FFTLIFT_DOUBLE or FFTLIFT_SINGLE");
  return precision == FFTLIFT_DOUBLE ? Precision::f64 : Precision::f32;
}

// Such as "20 x 30".
inline std::string checked_grid(std::int64_t nx, std::int64_t ny) {
  std::string text = std::to_string(nx) + " x " + std::to_string(ny);
  if (nx < 1 || ny < 1)
    reject_argument("the grid is " + text + ", but each size must be 1 or more");
  if ((static_cast<double>(nx) + 3) * (static_cast<double>(ny) + 3) > 0x1p31) {
    throw Error("a grid of " + text + " is beyond the limit of 2^31 points", Status::out_of_memory);
  }
  return text;
}

}  // namespace fftlift
