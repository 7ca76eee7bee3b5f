#pragma once

#include <optional>

#include "base/guest.hpp"
#include "fftlift/contact.h"
#include "solvers/contact/iteration.hpp"
#include "solvers/driver.hpp"

namespace fftlift::contact {

// Checks a load, and iterates until it is met. Every member throws Error.
class Solver {
 public:
  Solver(SolverContext& context, const fftlift_contact_options& options,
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
    CallerStateGuard& guard;
  };

  Iteration::Start checked_start(const double* gap, const fftlift_contact_load& load,
                                 const double* pressure) const;
  std::optional<Check> verify(const Task& task);
  std::optional<Error> iterate(std::size_t way, const Task& task);

  const SolverContext& context_;
  const Model model_;
  Driver driver_;
};

}  // namespace fftlift::contact
