#pragma once

#include <optional>

#include "base/guest.hpp"
#include "fftlift/contact.h"
#include "solvers/contact/iteration.hpp"
#include "solvers/contact/stress/subsurface.hpp"
#include "solvers/driver.hpp"

namespace fftlift::contact {

// Checks a load, and iterates until it is met. Every member throws Error.
class Solver {
 public:
  Solver(SolverContext& context, const fftlift_contact_options& options,
         std::optional<RouteMode> wish);

  // `result` is filled in whenever the arrays are, even if an error follows.
  void solve(Request request, fftlift_contact_result& result);
  fftlift_contact_peak find_stress(const fftlift_contact_subsurface& request);

 private:
  using Listener = FunctionRef<bool(const Scalars&)>;  // It returns true to cancel.

  Scalars iterate(std::size_t way, const Task& task, const Fields& outputs, Listener listener);
  std::optional<Check> check_displacement(const Task& task);
  std::optional<Check> check_by_solving_again(const Task& task, const Scalars& found);

  SolverContext& context_;
  const Model model_;
  const std::optional<RouteMode> wish_;
  Driver driver_;
  std::optional<Subsurface> subsurface_;
};

}  // namespace fftlift::contact
