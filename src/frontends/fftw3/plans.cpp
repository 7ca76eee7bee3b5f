// FFTW's other functions on plans, in C and legacy Fortran.
#include <cstdio>

#include "frontends/fftw3/names.hpp"

namespace fftlift {
namespace {

void destroy_plan(ExportedName& name, const void* caller, FftwPlan handle,
                  FunctionRef<void(void* function)> as_it_came) {
  const Target target = target_about(handle, name, caller);
  if (target.within) return as_it_came(target.function);
  FftwServer* const server = server_of(target);
  auto [was_last_owner, plan] =
      handle != nullptr ? Process::get().registry.release(handle) : PlanRegistry::Release{true, {}};
  if (!was_last_owner) return;
  if (!takes_over(server, target)) return as_it_came(target.function);
  if (handle == nullptr || (plan && !plan->is_foreign && server->form == FftwServer::Form::fftw))
    return;
  server->own.library.locked([&](const Fftw& fftw) {
    if (!server->own.planner.pool().holds(handle)) return fftw.destroy_plan(handle);
    warn("the program destroyed a plan twice; ignoring the second time");
  });
}

template <class Inspect>
auto inspect_plan(FftwLibrary& library, FftwPlan handle, Inspect inspect) {
  require_plan(handle);
  return library.locked(inspect);
}

}  // namespace

// clang-format off
#define FFTLIFT_DESTROY(handle) \
  destroy_plan(name, caller, handle, [=](void* own) { reinterpret_cast<Function*>(own)(plan); });
FFTLIFT_C_NAMES(void, destroy_plan, (FftwPlan plan), FFTLIFT_DESTROY(plan))
FFTLIFT_FORTRAN_NAMES(destroy_plan, (const void* plan), FFTLIFT_DESTROY(load(plan)))
// clang-format on

FFTLIFT_C_ON(plan, FftwPlan, copy_plan, (FftwPlan plan), (plan)) {
  if (plan != nullptr) Process::get().registry.add_owner(plan);
  return plan;
}
FFTLIFT_FORTRAN_ON(load(plan), copy_plan, (void* copy, const void* plan), (copy, plan)) {
  store(copy, c_copy_plan{*this}(load(plan)));
}

FFTLIFT_C_ON(plan, double, cost, (FftwPlan plan), (plan)) {
  return inspect_plan(library, plan, [&](const Fftw& fftw) { return fftw.cost(plan); });
}
FFTLIFT_FORTRAN_ON(load(plan), cost, (double* cost, const void* plan), (cost, plan)) {
  *cost = c_cost{*this}(load(plan));
}

FFTLIFT_C_ON(plan, double, estimate_cost, (FftwPlan plan), (plan)) {
  return inspect_plan(library, plan, [&](const Fftw& fftw) { return fftw.estimate_cost(plan); });
}
FFTLIFT_FORTRAN_ON(load(plan), estimate_cost, (double* cost, const void* plan), (cost, plan)) {
  *cost = c_estimate_cost{*this}(load(plan));
}

FFTLIFT_C_ON(plan, void, flops, (FftwPlan plan, double* add, double* mul, double* fma),
             (plan, add, mul, fma)) {
  inspect_plan(library, plan, [&](const Fftw& fftw) { fftw.flops(plan, add, mul, fma); });
}
FFTLIFT_FORTRAN_ON(load(plan), flops, (const void* plan, double* add, double* mul, double* fma),
                   (plan, add, mul, fma)) {
  c_flops{*this}(load(plan), add, mul, fma);
}

FFTLIFT_C_ON(plan, char*, sprint_plan, (FftwPlan plan), (plan)) {
  return inspect_plan(library, plan, [&](const Fftw& fftw) { return fftw.sprint_plan(plan); });
}
FFTLIFT_C_ON(plan, void, fprint_plan, (FftwPlan plan, std::FILE* file), (plan, file)) {
  inspect_plan(library, plan, [&](const Fftw& fftw) { fftw.fprint_plan(plan, file); });
}
FFTLIFT_C_ON(plan, void, print_plan, (FftwPlan plan), (plan)) {
  c_fprint_plan{*this}(plan, stdout);
}
FFTLIFT_FORTRAN_ON(load(plan), print_plan, (const void* plan), (plan)) {
  c_print_plan{*this}(load(plan));
  std::fflush(stdout);  // Fortran's output does not share C's buffer.
}

}  // namespace fftlift
