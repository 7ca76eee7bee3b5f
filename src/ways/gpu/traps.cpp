#include "ways/gpu/traps.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "layout/placement.hpp"

namespace fftlift {
namespace {

// In whole numbers, since comparing a NaN could itself trap. Without the sign, a number's bits grow
// with its size, and a NaN has the largest. So adding what the limit lacks to the sign's bit sets
// that bit in all that reach the limit.
template <class Real>
bool all_are_below(const std::byte* first, std::size_t bytes, Real limit) {
  using Bits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;
  constexpr Bits sign = Bits{1} << (8 * sizeof(Real) - 1);
  Bits bound = 0;
  std::memcpy(&bound, &limit, sizeof bound);
  Bits found = 0;
  for (std::size_t at = 0; at < bytes; at += sizeof(Real)) {
    Bits value = 0;
    std::memcpy(&value, first + at, sizeof value);
    found |= (value & ~sign) + (sign - bound);
  }
  return (found & sign) == 0;
}

}  // namespace

// A transform of n points makes numbers at most n times larger, and the convolution inside a prime
// length n^2 times. The margin covers the doubling in each axis of a cosine transform, and more.
bool cannot_overflow(const Problem& problem, const Arrays& arrays) {
  const auto n = static_cast<double>(count_of(problem.dims));
  const double growth = std::ldexp(n * n, 8 + 2 * static_cast<int>(problem.dims.size())) *
                        std::max(1.0, std::abs(problem.scale));
  const ByteRuns runs = Footprint(problem).in();
  return with_real(problem.precision, [&](auto real) {
    using Real = decltype(real);
    const auto limit = static_cast<Real>(std::numeric_limits<Real>::max() / growth);
    bool is_safe = true;
    for (const void* const part : {arrays.in, arrays.in_imag}) {
      if (part == nullptr) continue;
      const std::byte* const span = static_cast<const std::byte*>(part) + runs.start;
      runs.for_each_rows(0, runs.image_bytes(), [&](std::size_t at, std::size_t, const Rows& rows) {
        for (std::size_t row = 0; is_safe && row < rows.count; ++row)
          is_safe = all_are_below(span + at + row * rows.pitch, rows.width, limit);
      });
    }
    return is_safe;
  });
}

}  // namespace fftlift
