// FFTW-MPI's names, for C and for fftw3-mpi.f03.
#include <array>

#include "distributed/slabs.hpp"
#include "frontends/export.hpp"
#include "frontends/shared.hpp"

// libfftlift.so's, which know our plans. FFTW runs every distributed plan as one of real numbers.
extern "C" void fftw_execute_r2r(void* plan, void* in, void* out);
extern "C" void fftwf_execute_r2r(void* plan, void* in, void* out);

namespace fftlift::mpi {
namespace {

using Size = std::ptrdiff_t;

template <class Result, class... Arguments>
Result forward_call(Precision precision, const char* name, Arguments... arguments) {
  const FftwMpi& library = FftwMpi::of(shared().engine, precision);
  return library.fftw.locked(
      [&](const Fftw&) { return library.function<Result(Arguments...)>(name)(arguments...); });
}

FftwPlan plan_and_adopt(const SlabCall& call) {
  SlabPlan plan = plan_slabs(shared().engine, call);
  if (plan.steps) fftlift_private_adopt(plan.steps.release());
  return plan.handle;
}

}  // namespace

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

// The communicator comes between two lists of parameters. Each list has the comma on that side.
#define FFTLIFT_MPI(Result, name, before, after, before_names, after_names)                        \
  FFTLIFT_BODY(Result, c_mpi_##name, (FFTLIFT_LIST before MPI_Comm comm FFTLIFT_LIST after));      \
  FFTLIFT_C(Result, mpi_##name##_f03, (FFTLIFT_LIST before MPI_Fint comm FFTLIFT_LIST after),      \
            (FFTLIFT_LIST before_names comm FFTLIFT_LIST after_names)) {                           \
    return c_mpi_##name<P>(FFTLIFT_LIST before_names MPI_Comm_f2c(comm) FFTLIFT_LIST after_names); \
  }                                                                                                \
  FFTLIFT_C(Result, mpi_##name, (FFTLIFT_LIST before MPI_Comm comm FFTLIFT_LIST after),            \
            (FFTLIFT_LIST before_names comm FFTLIFT_LIST after_names))

#define FFTLIFT_FORWARDED(Result, name, before, after, before_names, after_names)                  \
  FFTLIFT_MPI(Result, name, before, after, before_names, after_names) {                            \
    return forward_call<Result>(P, "mpi_" #name,                                                   \
                                FFTLIFT_LIST before_names comm FFTLIFT_LIST after_names);          \
  }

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

FFTLIFT_FORWARDED(void, gather_wisdom, (), (), (), ())
FFTLIFT_FORWARDED(void, broadcast_wisdom, (), (), (), ())
FFTLIFT_FORWARDED(FftwPlan, plan_transpose, (Size n0, Size n1, void* in, void* out,),
                  (, unsigned flags), (n0, n1, in, out,), (, flags))
FFTLIFT_FORWARDED(FftwPlan, plan_many_transpose,
                  (Size n0, Size n1, Size howmany, Size b0, Size b1, void* in, void* out,),
                  (, unsigned flags), (n0, n1, howmany, b0, b1, in, out,), (, flags))

// `shape` is the rank, sizes, howmany and blocks, and `meaning` the sign and the r2r kinds.
#define FFTLIFT_SLABS(name, sizes, size_names, shape, kind, extra, extra_names, meaning)           \
  FFTLIFT_MPI(FftwPlan, name, (FFTLIFT_LIST sizes, void* in, void* out,),                          \
              (FFTLIFT_LIST extra, unsigned flags), (FFTLIFT_LIST size_names, in, out,),           \
              (FFTLIFT_LIST extra_names, flags)) {                                                 \
    return plan_and_adopt({P, Kind::kind, FFTLIFT_LIST shape, {in, out}, comm,                     \
                           FFTLIFT_LIST meaning, flags});                                          \
  }
#define FFTLIFT_ANY_RANK(name, ...)                                                                \
  FFTLIFT_SLABS(plan_many_##name, (int rank, const Size* n, Size howmany, Size ib, Size ob),    \
                   (rank, n, howmany, ib, ob), (rank, n, howmany, ib, ob), __VA_ARGS__)            \
  FFTLIFT_SLABS(plan_##name, (int rank, const Size* n), (rank, n), (rank, n, 1, 0, 0), __VA_ARGS__)
#define FFTLIFT_RANK_2(name, ...)                                                                  \
  FFTLIFT_SLABS(plan_##name##_2d, (Size n0, Size n1), (n0, n1),                                 \
                   (2, std::array{n0, n1}.data(), 1, 0, 0), __VA_ARGS__)
#define FFTLIFT_RANK_3(name, ...)                                                                  \
  FFTLIFT_SLABS(plan_##name##_3d, (Size n0, Size n1, Size n2), (n0, n1, n2),                    \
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

#define FFTLIFT_MPI_EXECUTE(name)                                                                  \
  FFTLIFT_C(void, mpi_##name, (FftwPlan plan, void* in, void* out), (plan, in, out)) {             \
    (P == Precision::f64 ? fftw_execute_r2r : fftwf_execute_r2r)(plan, in, out);                   \
  }
FFTLIFT_MPI_EXECUTE(execute_dft)
FFTLIFT_MPI_EXECUTE(execute_dft_r2c)
FFTLIFT_MPI_EXECUTE(execute_dft_c2r)
FFTLIFT_MPI_EXECUTE(execute_r2r)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

FFTLIFT_C(void, mpi_init, (), ()) { forward_call<void>(P, "mpi_init"); }

// FFTW's calls fftw_cleanup, which need not be ours.
FFTLIFT_C(void, mpi_cleanup, (), ()) {
  shared().engine.fftw(P).cleanup();
  forward_call<void>(P, "mpi_cleanup");
}

}  // namespace fftlift::mpi
