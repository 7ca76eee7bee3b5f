#pragma once

#include <optional>
#include <vector>

#include "solvers/contact/adapter/plain.hpp"
#include "solvers/contact/stress/subsurface.hpp"

namespace fftlift::contact::adapter {

// Keeps what it has set up for one grid and pair of bodies, since cases in a row often share them.
class StressFinder {
 public:
  explicit StressFinder(SolverContext& context) : context_(context) {}

  // Throws Error.
  Subsurface& for_the_grid_of(const StressCase& c);
  void forget_if_large();

 private:
  SolverContext& context_;
  std::optional<Model> model_;
  std::optional<Subsurface> subsurface_;
};

// fftlift's tables for blocks that why_not has let through. CONTACT's stay as they are until
// `write`.
class StressSolution {
 public:
  // Throws Error.
  StressSolution(const StressCase& c, StressFinder& finder);

  static bool touches() { return true; }
  // The greatest from the stresses that the blocks hold, relative to the peak pressure.
  double difference(const StressCase& c) const;
  static double allowed_difference(const StressCase& /*c*/) { return 1e-4; }
  void write(const StressCase& c) const;

 private:
  std::vector<std::vector<double>> tables_;
};

}  // namespace fftlift::contact::adapter
