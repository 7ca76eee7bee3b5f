#pragma once

#include "fftlift/five_point.h"
#include "solvers/driver.hpp"

namespace fftlift::rrb {

// Every member throws Error.
class Solver : public Resource {
 public:
  static std::unique_ptr<Solver> make(SolverContext& context,
                                      const fftlift_five_point_options& options,
                                      std::optional<RouteMode> wish);

  // `result` is filled in whenever `x` is, even if an error follows.
  virtual void solve(const void* b, void* x, fftlift_five_point_control control,
                     fftlift_five_point_result& result) = 0;
};

}  // namespace fftlift::rrb
