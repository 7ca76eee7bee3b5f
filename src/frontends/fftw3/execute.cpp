// FFTW's execute functions, in C and legacy Fortran.
#include "frontends/export.hpp"
#include "frontends/fftw3/handle.hpp"
#include "frontends/process.hpp"

namespace fftlift {
namespace {

// For a plan that is not ours, or not of the kind that the function called is for.
template <class Execute>
[[gnu::noinline]] void pass_on(Precision precision, FftwPlan handle, Execute execute) {
  require_plan(handle);
  const Fftw& fftw = fftw_library(precision).functions();
  Process::get().engine.router().run_foreign([&] { execute(fftw); });
}

[[gnu::always_inline]] inline void execute_known(Plan& plan, const Arrays& arrays) {
  const OwnPlan::Direct direct = plan.direct.load(std::memory_order_relaxed);
  direct != nullptr ? direct(plan.handle, arrays.in, arrays.out) : plan.execute(arrays);
}

inline void execute_plan(Precision precision, FftwPlan handle) {
  if (Plan* const plan = Process::get().registry.find(handle))
    return execute_known(*plan, plan->arrays);
  pass_on(precision, handle, [=](const Fftw& fftw) { fftw.execute(handle); });
}

// Inlined, which is a sixth of the time of the smallest call.
[[gnu::always_inline]] inline void execute_plan_on(Precision precision, FftwPlan handle, Kind kind,
                                                   bool split, const Arrays& arrays) {
  Plan* const plan = Process::get().registry.find(handle);
  if (plan != nullptr && plan->kind == kind && plan->split == split)
    return execute_known(*plan, arrays);
  pass_on(precision, handle,
          [=](const Fftw& fftw) { fftw.execute_on(handle, kind, split, arrays); });
}

}  // namespace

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

}  // namespace fftlift
