// FFTW 2's Fortran names. Both precisions have the same, so two libraries have this code.
//
// Where the program has FFTW 2 itself, it holds that library's plan, which gets all that we cannot
// do.
#include <pthread.h>

#include <algorithm>
#include <cstring>

#include "base/loaded_objects.hpp"
#include "base/shared_object.hpp"
#include "engine/plan_registry.hpp"
#include "frontends/export.hpp"
#include "frontends/exported_name.hpp"
#include "frontends/fftw2/plan.hpp"
#include "frontends/fftw3/handle.hpp"
#include "frontends/shared.hpp"

namespace fftlift::fftw2 {
namespace {

constexpr int in_place_flag = 8;
constexpr int most_rank = 32;

enum class Family { complex, half_complex, real };
using AsItCame = FunctionRef<void(void* function)>;

Precision own_precision() {
  static const Precision found = [] {
    const std::vector<LoadedObject> objects = loaded_objects();
    const bool is_single =
        std::any_of(objects.begin(), objects.end(), [](const LoadedObject& object) {
          return object.soname.rfind("libfftlift_sfftw2", 0) == 0 &&
                 object.span.contains(&most_rank);
        });
    return is_single ? Precision::f32 : Precision::f64;
  }();
  return found;
}

// Returns null if the calls are only to be passed on.
void* choose_planner(const ExportedName& /*name*/, const Target& target, const void* /*caller*/) {
  const QuietLoader quiet;
  Engine& engine = shared().engine;
  const Precision precision = own_precision();
  if (target.function == nullptr) return &engine.planner(precision);
  if (engine.settings().route == RouteMode::cpu) return nullptr;
  try {
    // Debian's librfftw does not name the libfftw that it needs.
    const std::string name = "fftw_sizeof_fftw_real";
    void* const scope =
        dlsym(target.library, name.c_str()) != nullptr ? target.library : RTLD_DEFAULT;
    const auto size = find_symbol<std::size_t (*)()>(scope, name);
    if (size == nullptr || size() != real_bytes(precision))
      throw Error(std::string("it is not known to be in ") + name_of(precision) + " precision");
    return &engine.planner(precision);
  } catch (const Error& error) {
    engine.note("stood aside for " + file_holding(target.function) + ": " + error.what());
    return nullptr;
  }
}

PlanRegistry& plans() {
  // It is never destroyed, since exit handlers may still call.
  static PlanRegistry* const registry = [] {
    const auto unlock = [] { plans().after_fork(); };
    auto* const made = new PlanRegistry;
    pthread_atfork([] { plans().before_fork(); }, unlock, unlock);
    return made;
  }();
  return *registry;
}

void create(const Target& target, void* variable, Family family, int rank, const int* n,
            int direction, int flags, AsItCame as_it_came) {
  target.function != nullptr ? as_it_came(target.function) : store(variable, nullptr);
  if (target.function != nullptr && load(variable) == nullptr) return;
  // An earlier plan at this address may have been destroyed behind our back.
  if (target.function != nullptr) plans().release(load(variable));
  if (target.server == nullptr || rank < 0 || rank > most_rank ||
      std::any_of(n, n + rank, [](int size) { return size < 1; }))
    return;
  const int sign = direction < 0 ? forward_sign : backward_sign;
  const Kind real_kind = sign == forward_sign ? Kind::r2c : Kind::c2r;
  const Kind kind =
      std::array{Kind::c2c, Kind::r2r, real_kind}.at(static_cast<std::size_t>(family));
  auto plan = std::make_unique<Plan2>(
      *static_cast<Planner*>(target.server), own_precision(), kind, sign,
      std::vector<std::ptrdiff_t>(std::reverse_iterator(n + rank), std::reverse_iterator(n)),
      (flags & in_place_flag) != 0);
  plan->may_yield =
      target.function != nullptr && shared().engine.settings().route != RouteMode::gpu;
  plan->handle = target.function != nullptr ? load(variable) : plan.get();
  store(variable, plan->handle);
  plans().add(PlanPointer(plan.release()));
}

void destroy(const Target& target, const void* variable, AsItCame as_it_came) {
  if (load(variable) != nullptr) plans().release(load(variable));
  if (target.function != nullptr) as_it_came(target.function);
}

void run(ExportedName& name, const void* caller, const void* variable, Kind kind,
         const Batch& batch, void* in, void* out, AsItCame as_it_came) {
  void* const handle = load(variable);
  auto* const plan = handle != nullptr ? static_cast<Plan2*>(plans().find(handle)) : nullptr;
  const auto pass_on = [&](const char* why) {
    static Engine& engine = shared().engine;
    const Target target = name.target_for(caller, false);
    if (target.function == nullptr || handle == nullptr)
      throw Error(name.text + std::string(": ") + why);
    if (!engine.settings().reporting()) return as_it_came(target.function);
    engine.router().run_foreign([&] { as_it_came(target.function); });
  };
  if (plan == nullptr)
    return pass_on("the plan was never made, was destroyed, or was refused for a size below 1");
  if (plan->kind != kind) return pass_on("the plan is for another kind or direction of transform");
  if (plan->may_yield && plan->is_tiny(batch.howmany)) return pass_on("FFTW 2 lacks this function");
  void* const own = plan->may_yield ? name.target_for(caller, false).function : nullptr;
  const auto call_own = [&] { as_it_came(own); };
  const FunctionRef<void()> on_fftw2 = call_own;
  try {
    plan->run(batch, in, out, own != nullptr ? &on_fftw2 : nullptr);
  } catch (const Error& error) {
    if (error.status() != Status::bad_argument) throw;
    pass_on(error.what());
  }
}

}  // namespace

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define F77_SPELLING(symbol, parameters, arguments, ...)                                           \
  FFTLIFT_PUBLIC void symbol parameters {                                                          \
    static ExportedName name(#symbol, Precision::f64, choose_planner);                             \
    const void* const caller = __builtin_return_address(0);                                        \
    const auto as_it_came = [&](void* own) { reinterpret_cast<decltype(&symbol)>(own) arguments; };\
    try {                                                                                          \
      __VA_ARGS__;                                                                                 \
    } catch (const std::exception& error) {                                                        \
      stop(error.what());                                                                          \
    }                                                                                              \
  }
// The second underscore is g77's.
#define F77_NAMES(stem, ...) F77_SPELLING(stem##_, __VA_ARGS__) F77_SPELLING(stem##__, __VA_ARGS__)

#define F77_CREATE(stem, family, sizes, size_arguments, rank, n)                                   \
  F77_NAMES(stem##_f77_create_plan,                                                                \
                (void* plan, FFTLIFT_LIST sizes, const int* direction, const int* flags),          \
                (plan, FFTLIFT_LIST size_arguments, direction, flags),                             \
                create(name.target_for(caller), plan, Family::family, rank, n, *direction, *flags, \
                       as_it_came))
#define F77_DESTROY(stem)                                                                          \
  F77_NAMES(stem##_f77_destroy_plan, (void* plan), (plan),                                         \
                destroy(name.target_for(caller), plan, as_it_came))
#define F77_PLANNERS(stem, family_1d, family)                                                      \
  F77_CREATE(stem, family_1d, (const int* n), (n), 1, n)                                           \
  F77_CREATE(stem##nd, family, (const int* rank, const int* n), (rank, n), *rank, n)               \
  F77_CREATE(stem##2d, family, (const int* nx, const int* ny), (nx, ny), 2,                        \
                 (std::array{*nx, *ny}.data()))                                                    \
  F77_CREATE(stem##3d, family, (const int* nx, const int* ny, const int* nz), (nx, ny, nz), 3,     \
                 (std::array{*nx, *ny, *nz}.data()))                                               \
  F77_DESTROY(stem)                                                                                \
  F77_DESTROY(stem##nd)

#define F77_RUN(many, one, kind, first, first_arguments)                                           \
  F77_NAMES(many,                                                                                  \
                (FFTLIFT_LIST first, const int* howmany, void* in, const int* is, const int* id,   \
                 void* out, const int* os, const int* od),                                         \
                (FFTLIFT_LIST first_arguments, howmany, in, is, id, out, os, od),                  \
                run(name, caller, plan, Kind::kind, {*howmany, *is, *id, *os, *od}, in, out,       \
                    as_it_came))                                                                   \
  F77_NAMES(one, (FFTLIFT_LIST first, void* in, void* out),                                        \
                (FFTLIFT_LIST first_arguments, in, out),                                           \
                run(name, caller, plan, Kind::kind, {}, in, out, as_it_came))
// The threaded calls take idle cores like any other, whatever number they name.
#define F77_RUNNERS(stem, ending, kind)                                                            \
  F77_RUN(stem##ending, stem##_one##ending, kind, (const void* plan), (plan))                      \
  F77_RUN(stem##_threads##ending, stem##_threads_one##ending, kind,                                \
              (const int* threads, const void* plan), (threads, plan))
// NOLINTEND(bugprone-macro-parentheses)

F77_PLANNERS(fftw, complex, complex)
F77_PLANNERS(rfftw, half_complex, real)
F77_RUNNERS(fftw_f77, , c2c)
F77_RUNNERS(fftwnd_f77, , c2c)
F77_RUNNERS(rfftw_f77, , r2r)
F77_RUNNERS(rfftwnd_f77, _real_to_complex, r2c)
F77_RUNNERS(rfftwnd_f77, _complex_to_real, c2r)

F77_NAMES(fftw_f77_threads_init, (int* failed), (failed),
              void* const own = name.target_for(caller).function;
              *failed = 0;
              if (own != nullptr) as_it_came(own))
// clang-format on

}  // namespace fftlift::fftw2
