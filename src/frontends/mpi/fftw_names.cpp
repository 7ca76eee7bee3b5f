// FFTW-MPI's names, for C and for fftw3-mpi.f03.
#include <array>

#include "frontends/exported_name.hpp"
#include "frontends/mpi/module.hpp"
#include "frontends/shared.hpp"

// libfftlift.so's, which know our plans. FFTW runs every distributed plan as one of real numbers.
// NOLINTBEGIN(readability-redundant-declaration)
extern "C" void fftw_execute_r2r(void* plan, void* in, void* out);
extern "C" void fftwf_execute_r2r(void* plan, void* in, void* out);
// NOLINTEND(readability-redundant-declaration)

namespace fftlift::mpi {
namespace {

using Size = std::ptrdiff_t;

struct MpiServer {
  Engine::Own& own;
  void* fftw_mpi;
  decltype(&fftlift_private_plan_slabs) plan_slabs;
};

MpiServer server_for(Precision precision, const Target& target, const void* caller) {
  Engine& engine = shared().engine;
  const bool has_own = target.function != nullptr;
  void* const module = open_module(has_own ? target.function : caller, target.relinked);
  const auto plan_slabs =
      find_symbol<decltype(&fftlift_private_plan_slabs)>(module, "fftlift_private_plan_slabs");
  if (!has_own) return {engine.stand_in(precision), engine.fftw(precision).open_mpi(), plan_slabs};
  const void* const planner =
      find_symbol<void*>(target.library, symbol_prefix(precision) + "the_planner");
  if (planner == nullptr) throw Error("it is not built on FFTW 3");
  void* const fftw = dlopen(file_holding(planner).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return {engine.own(fftw, precision), target.library, plan_slabs};
}

void* choose_server(const ExportedName& name, const Target& target, const void* caller) {
  const QuietLoader quiet;
  try {
    auto* const server = new MpiServer(server_for(name.precision, target, caller));
    server->own.library.serves_program = true;
    return server;
  } catch (const Error& error) {
    if (target.function == nullptr) throw;
    shared().engine.note("stood aside for " + file_holding(target.function) + ": " + error.what());
    return nullptr;
  }
}

void* own_function(const Target& target, const char* name) {
  if (target.function != nullptr) return target.function;
  const auto* const server = static_cast<MpiServer*>(target.server);
  void* const found = server != nullptr ? dlsym(server->fftw_mpi, name) : nullptr;
  if (found == nullptr) throw Error(std::string("FFTW's MPI library has no ") + name);
  return found;
}

}  // namespace

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

// The statement is for a call that we serve. It sees `server`, `precision`, and `as_it_came`.
#define FFTLIFT_MPI_NAME(Result, symbol, width, parameters, arguments, ...)                        \
  FFTLIFT_PUBLIC Result symbol parameters {                                                        \
    [[maybe_unused]] constexpr Precision precision = Precision::width;                             \
    static ExportedName name(#symbol, precision, choose_server);                                   \
    try {                                                                                          \
      const Target target = name.target_for(__builtin_return_address(0));                          \
      auto* const server = static_cast<MpiServer*>(target.server);                                 \
      const auto as_it_came = [&] {                                                                \
        return reinterpret_cast<decltype(&symbol)>(own_function(target, #symbol)) arguments;       \
      };                                                                                           \
      if (target.within || server == nullptr) return as_it_came();                                 \
      __VA_ARGS__;                                                                                 \
    } catch (const std::exception& error) {                                                        \
      stop(error.what());                                                                          \
    }                                                                                              \
  }
#define FFTLIFT_MPI_NAMES(Result, stem, ...)                                                       \
  FFTLIFT_MPI_NAME(Result, fftw_mpi_##stem, f64, __VA_ARGS__)                                      \
  FFTLIFT_MPI_NAME(Result, fftwf_mpi_##stem, f32, __VA_ARGS__)
#define FFTLIFT_UNDER_LOCK                                                                         \
  return server->own.library.locked([&](const Fftw&) { return as_it_came(); })

// The communicator comes between two lists of parameters. Each list has the comma on that side.
#define FFTLIFT_MPI(Result, stem, before, after, before_names, after_names, ...)                   \
  FFTLIFT_MPI_NAMES(Result, stem, (FFTLIFT_LIST before CommWord comm FFTLIFT_LIST after),          \
                    (FFTLIFT_LIST before_names comm FFTLIFT_LIST after_names),                     \
                    [[maybe_unused]] constexpr bool fortran = false; __VA_ARGS__)                  \
  FFTLIFT_MPI_NAMES(Result, stem##_f03, (FFTLIFT_LIST before CommWord comm FFTLIFT_LIST after),    \
                    (FFTLIFT_LIST before_names comm FFTLIFT_LIST after_names),                     \
                    [[maybe_unused]] constexpr bool fortran = true; __VA_ARGS__)

#define FFTLIFT_FORWARDED(...) FFTLIFT_MPI(__VA_ARGS__, FFTLIFT_UNDER_LOCK)

#define FFTLIFT_SIZES(name, before, before_names)                                                  \
  FFTLIFT_FORWARDED(Size, name, before, (, Size* n_x, Size* x), before_names, (, n_x, x))
#define FFTLIFT_TRANSPOSED_SIZES(name, before, before_names)                                       \
  FFTLIFT_FORWARDED(Size, name##_transposed, before, (, Size* n_x, Size* x, Size* n_y, Size* y),   \
                    before_names, (, n_x, x, n_y, y))
#define FFTLIFT_BOTH_SIZES(name, before, before_names)                                             \
  FFTLIFT_SIZES(name, before, before_names) FFTLIFT_TRANSPOSED_SIZES(name, before, before_names)
#define FFTLIFT_LINE_SIZES(name, before, before_names)                                             \
  FFTLIFT_FORWARDED(Size, name, before,                                                            \
                    (, int sign, unsigned flags, Size* n_in, Size* in, Size* n_out, Size* out),    \
                    before_names, (, sign, flags, n_in, in, n_out, out))

FFTLIFT_BOTH_SIZES(local_size, (int rank, const Size* n,), (rank, n,))
FFTLIFT_BOTH_SIZES(local_size_2d, (Size n0, Size n1,), (n0, n1,))
FFTLIFT_BOTH_SIZES(local_size_3d, (Size n0, Size n1, Size n2,), (n0, n1, n2,))
FFTLIFT_SIZES(local_size_many, (int rank, const Size* n, Size howmany, Size block,),
              (rank, n, howmany, block,))
FFTLIFT_TRANSPOSED_SIZES(local_size_many, (int rank, const Size* n, Size howmany, Size b0, Size b1,),
                         (rank, n, howmany, b0, b1,))
FFTLIFT_LINE_SIZES(local_size_1d, (Size n0,), (n0,))
FFTLIFT_LINE_SIZES(local_size_many_1d, (Size n0, Size howmany,), (n0, howmany,))

#define FFTLIFT_SHARES_WISDOM(name)                                                                \
  FFTLIFT_MPI(void, name, (), (), (), (), server->own.library.locked([&](const Fftw&) {            \
                server->own.library.before_export();                                               \
                as_it_came();                                                                      \
              }))
FFTLIFT_SHARES_WISDOM(gather_wisdom)
FFTLIFT_SHARES_WISDOM(broadcast_wisdom)
FFTLIFT_FORWARDED(FftwPlan, plan_transpose, (Size n0, Size n1, void* in, void* out,),
                  (, unsigned flags), (n0, n1, in, out,), (, flags))
FFTLIFT_FORWARDED(FftwPlan, plan_many_transpose,
                  (Size n0, Size n1, Size howmany, Size b0, Size b1, void* in, void* out,),
                  (, unsigned flags), (n0, n1, howmany, b0, b1, in, out,), (, flags))

// `shape` is the rank, sizes, howmany and blocks, and `meaning` the sign and the r2r kinds.
#define FFTLIFT_SLABS(name, sizes, size_names, shape, kind, extra, extra_names, meaning)           \
  FFTLIFT_MPI(FftwPlan, name, (FFTLIFT_LIST sizes, void* in, void* out,),                          \
              (FFTLIFT_LIST extra, unsigned flags), (FFTLIFT_LIST size_names, in, out,),           \
              (FFTLIFT_LIST extra_names, flags),                                                   \
    return server->plan_slabs(server->own, server->fftw_mpi,                                       \
                              {precision, Kind::kind, FFTLIFT_LIST shape, {in, out}, {},           \
                               FFTLIFT_LIST meaning, flags}, {comm, fortran}))
#define FFTLIFT_ANY_RANK(name, ...)                                                                \
  FFTLIFT_SLABS(plan_many_##name, (int rank, const Size* n, Size howmany, Size ib, Size ob),       \
                   (rank, n, howmany, ib, ob), (rank, n, howmany, ib, ob), __VA_ARGS__)            \
  FFTLIFT_SLABS(plan_##name, (int rank, const Size* n), (rank, n), (rank, n, 1, 0, 0), __VA_ARGS__)
#define FFTLIFT_RANK_2(name, ...)                                                                  \
  FFTLIFT_SLABS(plan_##name##_2d, (Size n0, Size n1), (n0, n1),                                    \
                   (2, std::array{n0, n1}.data(), 1, 0, 0), __VA_ARGS__)
#define FFTLIFT_RANK_3(name, ...)                                                                  \
  FFTLIFT_SLABS(plan_##name##_3d, (Size n0, Size n1, Size n2), (n0, n1, n2),                       \
                   (3, std::array{n0, n1, n2}.data(), 1, 0, 0), __VA_ARGS__)
#define FFTLIFT_ALL_RANKS(...)                                                                     \
  FFTLIFT_ANY_RANK(__VA_ARGS__) FFTLIFT_RANK_2(__VA_ARGS__) FFTLIFT_RANK_3(__VA_ARGS__)

FFTLIFT_ALL_RANKS(dft, c2c, (, int sign), (, sign), (sign, nullptr))
FFTLIFT_ALL_RANKS(dft_r2c, r2c, (), (), (forward_sign, nullptr))
FFTLIFT_ALL_RANKS(dft_c2r, c2r, (), (), (backward_sign, nullptr))
FFTLIFT_ANY_RANK(r2r, r2r, (, const int* kinds), (, kinds), (forward_sign, kinds))
FFTLIFT_RANK_2(r2r, r2r, (, int k0, int k1), (, k0, k1), (forward_sign, std::array{k0, k1}.data()))
FFTLIFT_RANK_3(r2r, r2r, (, int k0, int k1, int k2), (, k0, k1, k2),
               (forward_sign, std::array{k0, k1, k2}.data()))
FFTLIFT_SLABS(plan_dft_1d, (Size n0), (n0), (1, &n0, 1, 0, 0), c2c, (, int sign), (, sign),
                 (sign, nullptr))

#define FFTLIFT_MPI_EXECUTE(stem)                                                                  \
  FFTLIFT_MPI_NAMES(void, stem, (FftwPlan plan, void* in, void* out), (plan, in, out),             \
                    (precision == Precision::f64 ? fftw_execute_r2r : fftwf_execute_r2r)(plan, in, out))
FFTLIFT_MPI_EXECUTE(execute_dft)
FFTLIFT_MPI_EXECUTE(execute_dft_r2c)
FFTLIFT_MPI_EXECUTE(execute_dft_c2r)
FFTLIFT_MPI_EXECUTE(execute_r2r)

FFTLIFT_MPI_NAMES(void, init, (), (), FFTLIFT_UNDER_LOCK)
// FFTW-MPI's own function calls fftw_cleanup, which need not be ours.
FFTLIFT_MPI_NAMES(void, cleanup, (), (), server->own.library.cleanup(); FFTLIFT_UNDER_LOCK)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

}  // namespace fftlift::mpi
