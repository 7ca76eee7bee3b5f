// FFTLIFT_VERIFY=1: compares what the GPU computed with FFTW's result.
#pragma once

#include <cstddef>

#include "base/host_memory.hpp"
#include "engine/planner.hpp"
#include "report/statistics.hpp"

namespace fftlift {

// In the L2 norm, of dense arrays of reals.
long double norm_of(Precision precision, const std::byte* values, std::size_t bytes);

// Records the error of one result, and warns at a problem's first that is too large. The error is
// relative to `expected`, or to `typical_norm` if terms cancelled to less. Returns whether it
// passed.
bool check_result(Precision precision, const std::byte* found, const std::byte* expected,
                  std::size_t bytes, long double typical_norm, Counters& counters);

// Keeps a transform's input from before the call.
class TransformCheck {
 public:
  TransformCheck(const Plan& plan, const Arrays& arrays);

  // Runs the caller's own plan on the copy. A result that fails is replaced by FFTW's.
  void compare(Planner& planner);

 private:
  const Plan& plan_;
  const Footprint& footprint_;
  const Arrays arrays_;
  const Memory input_;
};

}  // namespace fftlift
