// FFTW's execute functions, in C and legacy Fortran.
#include "frontends/fftw3/names.hpp"

namespace fftlift {
namespace {

// For a plan that is not ours, or not of the kind that the function called is for.
[[gnu::noinline]] void pass_on(ExportedName& name, const void* caller, FftwPlan handle,
                               FunctionRef<void(void* function)> as_it_came,
                               FunctionRef<void(const Fftw&)> on_fftw) {
  const Target target = target_about(handle, name, caller, false);
  if (target.within) return as_it_came(target.function);
  const FftwServer* const server = server_of(target);
  const bool ours = takes_over(server, target);
  if (ours) require_plan(handle);
  Process::get().engine.router().run_foreign(
      [&] { ours ? on_fftw(server->own.library.functions()) : as_it_came(target.function); });
}

[[gnu::always_inline]] inline void execute_known(Process& process, Plan& plan,
                                                 const Arrays& arrays) {
  const OwnPlan::Direct direct = plan.direct.load(std::memory_order_relaxed);
  direct != nullptr&& process.engine.device_arrays().are_known_on_host(arrays)
      ? direct(plan.handle, arrays.in, arrays.out)
      : plan.execute(arrays);
}

}  // namespace

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

// All inline, which is a sixth of the time of the smallest call.
#define FFTLIFT_RUN(the_handle, arguments, suits, arrays, on_fftw)                                 \
  FftwPlan handle = the_handle;                                                                    \
  Process& process = Process::get();                                                               \
  Plan* const known = process.registry.find(handle);                                               \
  if (known != nullptr && !known->is_foreign && (suits))                                           \
    return execute_known(process, *known, Arrays{FFTLIFT_LIST arrays});                            \
  pass_on(name, caller, handle, [=](void* own) { reinterpret_cast<Function*>(own) arguments; },    \
          [=](const Fftw& fftw) { on_fftw; });

#define FFTLIFT_RUN_ON(handle_of, arguments, its_kind, is_split, arrays)                           \
  FFTLIFT_RUN(handle_of(plan), (plan, FFTLIFT_LIST arguments),                                     \
              known->kind == Kind::its_kind && known->split == is_split, arrays,                   \
              fftw.execute_on(handle, Kind::its_kind, is_split, {FFTLIFT_LIST arrays}))

#define FFTLIFT_EXECUTE(stem, parameters, ...)                                                     \
  FFTLIFT_C_NAMES(void, stem, (FftwPlan plan, FFTLIFT_LIST parameters),                            \
                  FFTLIFT_RUN_ON(FftwPlan, __VA_ARGS__))                                           \
  FFTLIFT_FORTRAN_NAMES(stem, (const void* plan, FFTLIFT_LIST parameters),                         \
                        FFTLIFT_RUN_ON(load, __VA_ARGS__))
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

FFTLIFT_C_NAMES(void, execute, (FftwPlan plan),
                FFTLIFT_RUN(plan, (plan), true, (known->arrays), fftw.execute(handle)))
FFTLIFT_FORTRAN_NAMES(execute, (const void* plan),
                      FFTLIFT_RUN(load(plan), (plan), true, (known->arrays), fftw.execute(handle)))
// clang-format on

}  // namespace fftlift
