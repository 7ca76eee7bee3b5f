// Each of FFTW's planners reduces to one Problem, which goes to FFTW's 64-bit guru planner. FFTW
// does the same inside, so wisdom matches, and the guru planner calls no public name. What we plan
// for ourselves is taken out of the wisdom again.
//
// MKL's planners differ from each other, and a static FFTW may lack the guru planner. Those
// libraries get the call as it came, and we adopt the plan that they return, which is never pooled.
#pragma once

#include <memory>

#include "engine/plan_pool.hpp"
#include "engine/postponed_planning.hpp"

namespace fftlift {

// Turns problems into plans, on one own library. Any thread may call.
class Planner : public Resource {
 public:
  Planner(Engine& engine, OwnLibrary& library, Statistics& statistics);

  // This says who will hold the library's real plan.
  enum class Holder { fftlift, program };
  // Returns null where the library refuses the problem.
  virtual PlanPointer plan(Problem problem, const Arrays& arrays, unsigned flags,
                           Holder holder = Holder::fftlift);

  // For a caller that names its arrays only when it executes. It then throws an Error with
  // Status::bad_argument if the problem is impossible on them.
  virtual PlanPointer plan_on_first_call(const Problem& problem);

  // For a plan that the library has made and will destroy, so that it never waits in the pool.
  // Null if there is nothing to add to it.
  PlanPointer adopt(Problem problem, const Arrays& arrays, std::unique_ptr<OwnPlan> own);
  // This serves a caller that brings the library's plan with each call.
  std::shared_ptr<Transform> transform_of(const Problem& as_asked) {
    return transform_of(as_asked, false);
  }
  virtual std::shared_ptr<Transform> transform_of(const Problem& as_asked, bool has_older_library);

  const PlanPool& pool() const { return pool_; }

 private:
  std::unique_ptr<TransformPlan> make_plan(PlanRequest request, const Arrays& arrays);
  struct OwnPlanning {
    std::unique_ptr<OwnPlan> plan;
    std::shared_ptr<PostponedPlanning> postponed = nullptr;
  };
  OwnPlanning plan_or_postpone(const PlanRequest& request, const Arrays& arrays);
  bool may_be_on_device(const Arrays& arrays) const;
  bool keeps_newest() const;

  Engine& engine_;
  OwnLibrary& library_;
  Statistics& statistics_;
  // These are the recent ones, whether or not they have plans.
  LruCache<std::shared_ptr<Transform>> transforms_;
  PlanPool pool_;
  OwedWisdom owed_;
  std::uint64_t new_in_a_row_ = 0;
};

}  // namespace fftlift
