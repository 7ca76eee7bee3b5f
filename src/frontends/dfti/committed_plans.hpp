#pragma once

#include <array>

#include <memory>

#include "engine/engine.hpp"
#include "frontends/dfti/configuration.hpp"

namespace fftlift::dfti {

// What all committed descriptors of one configuration share. Any thread may compute with it.
class CommittedPlans {
 public:
  // A recent one, or else a new one. Throws Refusal or Error.
  static std::shared_ptr<CommittedPlans> of(const Configuration& configuration);

  CommittedPlans(Planner& planner, const Configuration& configuration);

  // Throws Error.
  void compute(bool backward, void* in, void* out);

 private:
  const Configuration configuration_;
  // Forward, then backward.
  const std::array<Task, 2> tasks_;
  const std::array<PlanPointer, 2> plans_;
};

}  // namespace fftlift::dfti
