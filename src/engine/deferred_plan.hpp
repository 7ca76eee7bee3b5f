#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "base/guest.hpp"
#include "engine/planner.hpp"

namespace fftlift {

// Plans for each placement and alignment as it comes, which only the arrays of a call can tell.
class DeferredPlan : public Plan {
 public:
  DeferredPlan(Planner& planner, OwnLibrary& library, Problem problem)
      : planner_(planner), library_(library), problem_(std::move(problem)) {}

  void execute(const Arrays& on) override { plan_for(on).execute(on); }

  // Throws as `execute` does.
  virtual TransformPlan& plan_for(const Arrays& on) {
    const bool aligned = library_.alignment_of(on.in) == 0 && library_.alignment_of(on.out) == 0;
    std::atomic<TransformPlan*>& slot = plans_[(on.in == on.out ? 2U : 0U) + (aligned ? 1U : 0U)];
    const auto usable = [](const TransformPlan* plan) {
      return plan != nullptr && plan->own->is_alive();
    };
    if (!usable(slot)) {
      const std::lock_guard lock(library_.mutex);
      if (!usable(slot)) slot = make_plan(on, aligned);
    }
    return *slot;
  }

 private:
  // Estimated, since the arrays hold data and there may be only a few calls.
  TransformPlan* make_plan(const Arrays& on, bool aligned) {
    const CallerStateGuard guard;  // The caller has asked only to execute.
    Problem problem = problem_;
    problem.in_place = on.in == on.out;
    problem.keeps_input &= !problem.in_place;
    if (obstacle_in(canonical(problem)) == Obstacle::output_overlaps_itself)
      reject_argument("elements of the output share an address");
    auto plan = planner_.plan(problem, on, flag::estimate | (aligned ? 0 : flag::unaligned));
    if (!plan) reject_argument("these strides cannot be transformed in place");
    return static_cast<TransformPlan*>(owned_.emplace_back(std::move(plan)).get());
  }

  Planner& planner_;
  OwnLibrary& library_;
  const Problem problem_;
  std::array<std::atomic<TransformPlan*>, 4> plans_{};
  std::vector<PlanPointer> owned_;  // The library's lock guards it.
};

}  // namespace fftlift
