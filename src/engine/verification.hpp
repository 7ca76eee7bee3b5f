#pragma once

#include <optional>

#include "base/host_memory.hpp"
#include "layout/placement.hpp"
#include "problem/accuracy.hpp"
#include "ways/own/library.hpp"

namespace fftlift {

// For FFTLIFT_VERIFY, this keeps a transform's input from before the call.
class SavedInput {
 public:
  SavedInput(const Problem& canonical_problem, const Arrays& arrays);

  // Runs the caller's own plan on the copy. A result that fails is replaced by that one.
  std::optional<Check> verify(const Problem& problem, const OwnPlan& plan) const;

 private:
  const Footprint footprint_;
  const Arrays arrays_;
  const Memory input_;
};

}  // namespace fftlift
