#pragma once

#include <algorithm>

#include "base/numbers.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// The own library does not say what a plan holds, so this bounds what FFTW 3.3.10 was seen to take.
// Most of it is tables for each dimension: twiddles, and for a prime factor that has no codelet,
// the padded sequences of Rader's or Bluestein's algorithm.
inline std::size_t estimated_plan_bytes(const Problem& problem) {
  double bytes = 8 * kibibyte;
  for (const Dim& dim : problem.dims) {
    std::ptrdiff_t rest = std::max<std::ptrdiff_t>(dim.n, 1);
    for (const int prime : {2, 3, 5, 7, 11, 13}) {
      while (rest % prime == 0) rest /= prime;
    }
    // The logical length of a cosine or sine transform may be n ± 1.
    const bool is_smooth = rest == 1 && problem.kind != Kind::r2r;
    const double reals = static_cast<double>(dim.n) * (is_smooth ? 3 : 12);
    bytes += reals * static_cast<double>(real_bytes(problem.precision));
    // FFTW makes a deep tree of plans for these.
    if (!is_smooth && problem.kind != Kind::c2c) bytes += 40 * kibibyte;
  }
  return static_cast<std::size_t>(std::min(bytes, 1e17));
}

}  // namespace fftlift
