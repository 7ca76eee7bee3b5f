#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "engine/engine.hpp"
#include "frontends/dfti/configuration.hpp"

namespace fftlift::dfti {

// What all committed descriptors of one configuration share. Any thread may compute with it.
class CommittedPlans {
 public:
  // A recent one, or else a new one. Throws Refusal or Error.
  static std::shared_ptr<CommittedPlans> of(const Configuration& configuration);

  CommittedPlans(Engine& engine, const Configuration& configuration);
  ~CommittedPlans();
  CommittedPlans(const CommittedPlans&) = delete;
  CommittedPlans& operator=(const CommittedPlans&) = delete;

  // Throws Error.
  void compute(bool backward, void* in, void* out);

 private:
  const Plan& plan_for(bool backward, const Arrays& arrays);
  const Plan* make_plan(Problem problem, const Arrays& arrays, bool aligned);

  Engine& engine_;
  const Configuration configuration_;
  const std::array<Task, 2> tasks_;
  Planner& planner_;
  // By direction, placement and alignment, which only the arrays of a call can tell.
  std::array<std::atomic<const Plan*>, 8> plans_{};
  std::vector<std::unique_ptr<Plan>> owned_;  // Under the planner's lock.
};

}  // namespace fftlift::dfti
