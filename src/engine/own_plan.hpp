#pragma once

#include <memory>
#include <utility>

#include "engine/planner.hpp"

namespace fftlift {

// An FFTW plan for fftlift's own use. It is made again if the program calls fftw_cleanup.
class OwnPlan {
 public:
  OwnPlan(Planner& planner, const Problem& problem)
      : planner_(planner), plan_(planner.plan_own(problem)) {}
  ~OwnPlan() { planner_.destroy_own(std::move(plan_)); }
  OwnPlan(const OwnPlan&) = delete;
  OwnPlan& operator=(const OwnPlan&) = delete;

  // The arrays are aligned to 32 bytes and do not overlap.
  void run(void* in, void* out) {
    if (!planner_.is_alive(*plan_)) {
      planner_.destroy_own(std::exchange(plan_, planner_.plan_own(plan_->request.problem)));
    }
    plan_->execute_on({in, out});
  }

 private:
  Planner& planner_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace fftlift
