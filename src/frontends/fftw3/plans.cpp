// FFTW's other functions on plans, in C and legacy Fortran.
#include <cstdio>

#include "frontends/export.hpp"
#include "frontends/fftw3/handle.hpp"
#include "frontends/process.hpp"

namespace fftlift {
namespace {

void destroy_plan(Precision precision, FftwPlan handle) {
  if (handle == nullptr) return;
  const auto [was_last_owner, plan] = Process::get().registry.release(handle);
  if (!was_last_owner || plan) return;
  fftw_library(precision).locked([&](const Fftw& fftw) {
    if (!Process::get().engine.planner(precision).pool().holds(handle))
      return fftw.destroy_plan(handle);
    warn("the program destroyed a plan twice; ignoring the second time");
  });
}

FftwPlan copy_plan(FftwPlan handle) {
  if (handle != nullptr) Process::get().registry.add_owner(handle);
  return handle;
}

template <class Inspect>
auto inspect_plan(Precision precision, FftwPlan handle, Inspect inspect) {
  require_plan(handle);
  return fftw_library(precision).locked(inspect);
}

}  // namespace

FFTLIFT_C(void, destroy_plan, (FftwPlan plan), (plan)) { destroy_plan(P, plan); }
FFTLIFT_FORTRAN(destroy_plan, (const void* plan), (plan)) { destroy_plan(P, load(plan)); }

FFTLIFT_C(FftwPlan, copy_plan, (FftwPlan plan), (plan)) { return copy_plan(plan); }
FFTLIFT_FORTRAN(copy_plan, (void* copy, const void* plan), (copy, plan)) {
  store(copy, copy_plan(load(plan)));
}

FFTLIFT_C(double, cost, (FftwPlan plan), (plan)) {
  return inspect_plan(P, plan, [&](const Fftw& fftw) { return fftw.cost(plan); });
}
FFTLIFT_FORTRAN(cost, (double* cost, const void* plan), (cost, plan)) {
  *cost = c_cost<P>(load(plan));
}

FFTLIFT_C(double, estimate_cost, (FftwPlan plan), (plan)) {
  return inspect_plan(P, plan, [&](const Fftw& fftw) { return fftw.estimate_cost(plan); });
}
FFTLIFT_FORTRAN(estimate_cost, (double* cost, const void* plan), (cost, plan)) {
  *cost = c_estimate_cost<P>(load(plan));
}

FFTLIFT_C(void, flops, (FftwPlan plan, double* add, double* mul, double* fma),
          (plan, add, mul, fma)) {
  inspect_plan(P, plan, [&](const Fftw& fftw) { fftw.flops(plan, add, mul, fma); });
}
FFTLIFT_FORTRAN(flops, (const void* plan, double* add, double* mul, double* fma),
                (plan, add, mul, fma)) {
  c_flops<P>(load(plan), add, mul, fma);
}

FFTLIFT_C(char*, sprint_plan, (FftwPlan plan), (plan)) {
  return inspect_plan(P, plan, [&](const Fftw& fftw) { return fftw.sprint_plan(plan); });
}
FFTLIFT_C(void, fprint_plan, (FftwPlan plan, std::FILE* file), (plan, file)) {
  inspect_plan(P, plan, [&](const Fftw& fftw) { fftw.fprint_plan(plan, file); });
}
FFTLIFT_C(void, print_plan, (FftwPlan plan), (plan)) { c_fprint_plan<P>(plan, stdout); }
FFTLIFT_FORTRAN(print_plan, (const void* plan), (plan)) {
  c_print_plan<P>(load(plan));
  std::fflush(stdout);  // Fortran's output does not share C's buffer.
}

}  // namespace fftlift
