#pragma once

#include "frontends/shared.hpp"
#include "solvers/driver.hpp"

namespace fftlift {

// Returns the one context of the process. Throws Error.
inline SolverContext& context() {
  static SolverContext one{shared().engine};
  return one;
}

}  // namespace fftlift
