#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "problem/problem.hpp"

namespace fftlift {

// What FFTLIFT_VERIFY found of one result.
struct Check {
  double error = 0;
  std::optional<std::string> fault;  // It completes the sentence "the GPU's r2c double 8x8 ...".
  bool repaired = false;             // The caller has been given the right result in its place.
};

// Returns the L2 norm of a dense array of reals.
long double norm_of(Precision precision, const void* values, std::size_t bytes);

// error = |found - expected| / max(|expected|, typical_norm), the second for terms that cancelled.
// Gives nothing if `expected` is not finite: where a NaN spreads to depends on the algorithm.
std::optional<Check> compare(Precision precision, const void* found, const void* expected,
                             std::size_t bytes, long double typical_norm);

}  // namespace fftlift
