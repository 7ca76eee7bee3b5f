#pragma once

#include "frontends/shared.hpp"
#include "solvers/driver.hpp"

namespace fftlift {

// The process's. Throws Error.
inline SolverContext& context() {
  static SolverContext one{shared().engine};
  return one;
}

}  // namespace fftlift
