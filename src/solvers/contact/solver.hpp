#pragma once

#include <memory>
#include <optional>

#include "fftlift/contact.h"
#include "solvers/contact/iteration.hpp"
#include "solvers/driver.hpp"
#include "solvers/solver_route.hpp"

namespace fftlift::contact {

// Checks a load, chooses a side, and iterates there. After a failure of the GPU, the CPU starts the
// solve again. Every member throws Error.
class Solver {
 public:
  Solver(Engine& engine, SolverRoute& route, const fftlift_contact_options& options,
         std::optional<RouteMode> wish);

  // `result` is filled in whenever the arrays are, even if an error follows.
  void solve(const double* gap, fftlift_contact_load load, double* pressure, double* displacement,
             fftlift_contact_result& result);

 private:
  struct Task {
    Iteration::Start start;
    const fftlift_contact_load& load;
    double* pressure;
    double* displacement;
    fftlift_contact_result& result;
  };

  Iteration::Start checked_start(const double* gap, const fftlift_contact_load& load,
                                 const double* pressure) const;
  bool agrees_with_fftw(const Task& task);
  std::optional<Error> iterate(bool on_gpu, const Task& task);

  Engine& engine_;
  SolverRoute& route_;
  const Model model_;
  const RouteMode mode_;
  Counters* const counters_;
  bool solving_ = false;
  Sides<Iteration> sides_;
};

}  // namespace fftlift::contact
