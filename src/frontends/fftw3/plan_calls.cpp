#include "frontends/fftw3/plan_calls.hpp"

#include "base/error.hpp"

namespace fftlift {

void refuse_null_plan() {
  throw Error(
      "the program used a null plan. Either the plan was never made, or the planner refused it: a "
      "size below 1, FFTW_WISDOM_ONLY without wisdom, FFTW_PRESERVE_INPUT on a multi-dimensional "
      "c2r, or Fortran sizes that are not 4-byte integers");
}

void execute_as_called(Precision precision, FftwPlan handle, Kind kind, bool split,
                       const Arrays& arrays) {
  if (handle == nullptr) refuse_null_plan();
  const Fftw& fftw = planner_for(precision).fftw();
  Process::get().engine.execute_foreign([&] { fftw.execute_on(handle, kind, split, arrays); });
}

void execute_foreign(Precision precision, FftwPlan handle) {
  if (handle == nullptr) refuse_null_plan();
  const Fftw& fftw = planner_for(precision).fftw();
  Process::get().engine.execute_foreign([&] { fftw.execute(handle); });
}

FftwPlan copy_plan(FftwPlan handle) {
  if (handle != nullptr) Process::get().registry.add_owner(handle);
  return handle;
}

void destroy_plan(Precision precision, FftwPlan handle) {
  if (handle == nullptr) return;
  auto [was_last_owner, plan] = Process::get().registry.release(handle);
  if (!was_last_owner) return;
  if (!plan) return planner_for(precision).destroy_foreign(handle);
  Planner& planner = planner_for(plan->request.problem.precision);
  planner.retire(std::move(plan));
}

}  // namespace fftlift
