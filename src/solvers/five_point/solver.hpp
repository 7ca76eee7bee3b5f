#pragma once

#include <memory>
#include <optional>

#include "engine/engine.hpp"
#include "fftlift/five_point.h"
#include "solvers/solver_route.hpp"

namespace fftlift::rrb {

// After a failure of the GPU, the CPU factors the matrix and starts the solve again. Every member
// throws Error.
class Solver : public Resource {
 public:
  static std::unique_ptr<Solver> make(Engine& engine, SolverRoute& route,
                                      const fftlift_five_point_options& options,
                                      std::optional<RouteMode> wish);

  // `result` is filled in whenever `x` is, even if an error follows.
  virtual void solve(const void* b, void* x, fftlift_five_point_control control,
                     fftlift_five_point_result& result) = 0;
};

}  // namespace fftlift::rrb
