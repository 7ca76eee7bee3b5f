// FFTW's functions on plans, in C and legacy Fortran.
#include <cstdio>

#include "frontends/export.hpp"
#include "frontends/fftw3/fortran_handle.hpp"
#include "frontends/fftw3/plan_calls.hpp"

namespace fftlift {

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FFTLIFT_EXECUTE(name, parameters, arguments, kind, split, arrays)                          \
  FFTLIFT_C(void, name, (FftwPlan plan, FFTLIFT_LIST parameters), (plan, FFTLIFT_LIST arguments)) {\
    execute_plan_on(P, plan, Kind::kind, split, {FFTLIFT_LIST arrays});                            \
  }                                                                                                \
  FFTLIFT_FORTRAN(name, (const void* plan, FFTLIFT_LIST parameters),                               \
                  (plan, FFTLIFT_LIST arguments)) {                                                \
    c_##name<P>(load(plan), FFTLIFT_LIST arguments);                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

FFTLIFT_EXECUTE(execute_dft, (void* in, void* out), (in, out), c2c, false, (in, out))
FFTLIFT_EXECUTE(execute_dft_r2c, (void* in, void* out), (in, out), r2c, false, (in, out))
FFTLIFT_EXECUTE(execute_dft_c2r, (void* in, void* out), (in, out), c2r, false, (in, out))
FFTLIFT_EXECUTE(execute_r2r, (void* in, void* out), (in, out), r2r, false, (in, out))
FFTLIFT_EXECUTE(execute_split_dft, (void* ri, void* ii, void* ro, void* io), (ri, ii, ro, io),
                c2c, true, (ri, ro, ii, io))
FFTLIFT_EXECUTE(execute_split_dft_r2c, (void* in, void* ro, void* io), (in, ro, io),
                r2c, true, (in, ro, nullptr, io))
FFTLIFT_EXECUTE(execute_split_dft_c2r, (void* ri, void* ii, void* out), (ri, ii, out),
                c2r, true, (ri, out, ii, nullptr))
// clang-format on

FFTLIFT_C(void, execute, (FftwPlan plan), (plan)) { execute_plan(P, plan); }
FFTLIFT_FORTRAN(execute, (const void* plan), (plan)) { execute_plan(P, load(plan)); }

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
