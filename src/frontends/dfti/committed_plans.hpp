// Without a shared MKL, a descriptor is plain settings until it is committed. Equal settings then
// share their plans, which are made at the first call, when the arrays' alignment is known.
#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "engine/planner.hpp"
#include "frontends/dfti/configuration.hpp"

namespace fftlift::dfti {

// With no MKL: what all committed descriptors of one configuration share. Any thread may compute.
class CommittedPlans {
 public:
  // A recent one, or else a new one. Throws Refusal or Error.
  static std::shared_ptr<CommittedPlans> of(const Configuration& configuration);

  CommittedPlans(Planner& planner, const Configuration& configuration);

  // Throws Error.
  void compute(const Computation& call);

 private:
  void compute_split(const Task& task, const Computation& call);
  void compute_packed(const Task& task, bool backward, void* in, void* out);

  Planner& planner_;
  const Configuration configuration_;
  // The forward task comes first.
  const std::array<Task, 2> tasks_;
  const std::array<PlanPointer, 2> plans_;
  std::array<std::atomic<bool>, 2> was_used_{};
};

}  // namespace fftlift::dfti
