// What C and Fortran do with a plan once they have it.
#pragma once

#include "frontends/process.hpp"
#include "problem/problem.hpp"
#include "ways/own/fftw.hpp"

namespace fftlift {

// Throws an Error that says where null plans come from.
[[noreturn]] void refuse_null_plan();

// For a plan that is not ours, or not of the kind that the function called is for.
void execute_as_called(Precision precision, FftwPlan handle, Kind kind, bool split,
                       const Arrays& arrays);
void execute_foreign(Precision precision, FftwPlan handle);

inline void execute_known(const Plan& plan, Kind kind, bool split, const Arrays& arrays) {
  if (plan.transform->bypass.load(std::memory_order_relaxed)) {
    return plan.fftw.execute_on(plan.handle, kind, split, arrays);
  }
  Process::get().engine.execute(plan, arrays);
}

inline void execute_plan(Precision precision, FftwPlan handle) {
  const Plan* const plan = Process::get().registry.find(handle);
  if (plan == nullptr) return execute_foreign(precision, handle);
  execute_known(*plan, plan->request.problem.kind, plan->request.problem.split, plan->arrays);
}

inline void execute_plan_on(Precision precision, FftwPlan handle, Kind kind, bool split,
                            const Arrays& arrays) {
  const Plan* const plan = Process::get().registry.find(handle);
  if (plan == nullptr || plan->request.problem.kind != kind ||
      plan->request.problem.split != split) {
    return execute_as_called(precision, handle, kind, split, arrays);
  }
  execute_known(*plan, kind, split, arrays);
}

FftwPlan copy_plan(FftwPlan handle);
void destroy_plan(Precision precision, FftwPlan handle);

// For FFTW's functions that describe a plan.
template <class Call>
auto inspect_plan(Precision precision, FftwPlan handle, Call call) {
  if (handle == nullptr) refuse_null_plan();
  return planner_for(precision).locked(call);
}

}  // namespace fftlift
