#pragma once

#include <array>

#include "fftlift/acoustics.h"
#include "solvers/driver.hpp"

namespace fftlift::acoustic {

// Keeps the state on the way that steps it. The host has a recent snapshot and the signals since,
// from which the CPU makes the state again after a failure of the GPU. Every member throws Error.
class Stepper : public Resource {
 public:
  static std::unique_ptr<Stepper> make(SolverContext& context,
                                       const fftlift_acoustics_options& options,
                                       std::optional<RouteMode> wish);

  // The three parts are p, u and v.
  virtual void set(const std::array<const void*, 3>& parts) = 0;
  virtual void get(const std::array<void*, 3>& parts) = 0;
  virtual void advance(std::int64_t steps, const void* signals, void* traces) = 0;
};

}  // namespace fftlift::acoustic
