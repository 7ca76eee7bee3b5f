// FFTW's planners, in C and legacy Fortran.
#include "frontends/fftw3/names.hpp"
#include "frontends/fftw3/planning.hpp"
#include "frontends/fftw3/request.hpp"

namespace fftlift {

// How C and Fortran pass an integer.
using ByValue = int;
using ByReference = const int&;

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

// A planner is its parameters, the kind and arrays that start its request, and the calls that
// complete it. The flags come last, and in Fortran the plan comes first.
#define FFTLIFT_PLAN(order, start, calls, as_it_came)                                              \
  plan_for(name.target_for(caller), flags, [&](void* own) { as_it_came }, [&](bool wide) {         \
    return std::move(Request(name.precision, Order::order, wide, FFTLIFT_LIST start) calls);       \
  })
#define FFTLIFT_C_PLANNER(stem, parameters, arguments, start, calls)                               \
  FFTLIFT_C_NAMES(FftwPlan, stem, (FFTLIFT_LIST parameters, unsigned flags),                       \
    return FFTLIFT_PLAN(c, start, calls,                                                           \
      return reinterpret_cast<Function*>(own)(FFTLIFT_LIST arguments, flags););)
#define FFTLIFT_FORTRAN_PLANNER(stem, parameters, arguments, start, calls)                         \
  FFTLIFT_FORTRAN_NAMES(stem, (void* plan, FFTLIFT_LIST parameters, const unsigned& flags),        \
    store(plan, FFTLIFT_PLAN(fortran, start, calls,                                                \
      store(plan, nullptr);                                                                        \
      reinterpret_cast<Function*>(own)(plan, FFTLIFT_LIST arguments, flags);                       \
      return load(plan);));)

// The basic and advanced planners, which have the same parameters in both languages.
#define FFTLIFT_PLANNERS(PLANNER, Int)                                                             \
  PLANNER(plan_dft_1d, (Int n0, void* in, void* out, Int sign), (n0, in, out, sign),               \
          (Kind::c2c, {in, out}), .lengths(n0).sign(sign))                                         \
  PLANNER(plan_dft_2d, (Int n0, Int n1, void* in, void* out, Int sign), (n0, n1, in, out, sign),   \
          (Kind::c2c, {in, out}), .lengths(n0, n1).sign(sign))                                     \
  PLANNER(plan_dft_3d, (Int n0, Int n1, Int n2, void* in, void* out, Int sign),                    \
          (n0, n1, n2, in, out, sign), (Kind::c2c, {in, out}), .lengths(n0, n1, n2).sign(sign))    \
  PLANNER(plan_dft, (Int rank, const int* n, void* in, void* out, Int sign),                       \
          (rank, n, in, out, sign), (Kind::c2c, {in, out}), .sizes(rank, n).sign(sign))            \
  PLANNER(plan_many_dft, (FFTLIFT_MANY_PARAMETERS(Int), Int sign), (FFTLIFT_MANY_ARGUMENTS, sign), \
          (Kind::c2c, {in, out}), FFTLIFT_MANY.sign(sign))                                         \
  FFTLIFT_REAL_PLANNERS(PLANNER, Int, r2c)                                                         \
  FFTLIFT_REAL_PLANNERS(PLANNER, Int, c2r)                                                         \
  PLANNER(plan_r2r_1d, (Int n0, void* in, void* out, Int k0), (n0, in, out, k0),                   \
          (Kind::r2r, {in, out}), .lengths(n0).kinds({k0}))                                        \
  PLANNER(plan_r2r_2d, (Int n0, Int n1, void* in, void* out, Int k0, Int k1),                      \
          (n0, n1, in, out, k0, k1), (Kind::r2r, {in, out}), .lengths(n0, n1).kinds({k0, k1}))     \
  PLANNER(plan_r2r_3d, (Int n0, Int n1, Int n2, void* in, void* out, Int k0, Int k1, Int k2),      \
          (n0, n1, n2, in, out, k0, k1, k2), (Kind::r2r, {in, out}),                               \
          .lengths(n0, n1, n2).kinds({k0, k1, k2}))                                                \
  PLANNER(plan_r2r, (Int rank, const int* n, void* in, void* out, const int* kinds),               \
          (rank, n, in, out, kinds), (Kind::r2r, {in, out}), .sizes(rank, n).kinds(kinds))         \
  PLANNER(plan_many_r2r, (FFTLIFT_MANY_PARAMETERS(Int), const int* kinds),                         \
          (FFTLIFT_MANY_ARGUMENTS, kinds), (Kind::r2r, {in, out}), FFTLIFT_MANY.kinds(kinds))

#define FFTLIFT_REAL_PLANNERS(PLANNER, Int, kind)                                                  \
  PLANNER(plan_dft_##kind##_1d, (Int n0, void* in, void* out), (n0, in, out),                      \
          (Kind::kind, {in, out}), .lengths(n0))                                                   \
  PLANNER(plan_dft_##kind##_2d, (Int n0, Int n1, void* in, void* out), (n0, n1, in, out),          \
          (Kind::kind, {in, out}), .lengths(n0, n1))                                               \
  PLANNER(plan_dft_##kind##_3d, (Int n0, Int n1, Int n2, void* in, void* out),                     \
          (n0, n1, n2, in, out), (Kind::kind, {in, out}), .lengths(n0, n1, n2))                    \
  PLANNER(plan_dft_##kind, (Int rank, const int* n, void* in, void* out), (rank, n, in, out),      \
          (Kind::kind, {in, out}), .sizes(rank, n))                                                \
  PLANNER(plan_many_dft_##kind, (FFTLIFT_MANY_PARAMETERS(Int)), (FFTLIFT_MANY_ARGUMENTS),          \
          (Kind::kind, {in, out}), FFTLIFT_MANY)

#define FFTLIFT_MANY_PARAMETERS(Int)                                                               \
  Int rank, const int* n, Int howmany, void* in, const int* inembed, Int istride, Int idist,       \
  void* out, const int* onembed, Int ostride, Int odist
#define FFTLIFT_MANY_ARGUMENTS                                                                     \
  rank, n, howmany, in, inembed, istride, idist, out, onembed, ostride, odist
#define FFTLIFT_MANY .many(rank, n, howmany, {inembed, &istride, &idist}, {onembed, &ostride, &odist})

// The guru planners. They come in three forms, which differ in how they give the dimensions.
#define FFTLIFT_GURU_PLANNERS(PLANNER, Int, guru, DIMS, DIM_ARGUMENTS, GURU)                       \
  PLANNER(guru##_dft, (DIMS, void* in, void* out, Int sign), (DIM_ARGUMENTS, in, out, sign),       \
          (Kind::c2c, {in, out}), GURU.sign(sign))                                                 \
  PLANNER(guru##_dft_r2c, (DIMS, void* in, void* out), (DIM_ARGUMENTS, in, out),                   \
          (Kind::r2c, {in, out}), GURU)                                                            \
  PLANNER(guru##_dft_c2r, (DIMS, void* in, void* out), (DIM_ARGUMENTS, in, out),                   \
          (Kind::c2r, {in, out}), GURU)                                                            \
  PLANNER(guru##_r2r, (DIMS, void* in, void* out, const int* kinds),                               \
          (DIM_ARGUMENTS, in, out, kinds), (Kind::r2r, {in, out}), GURU.kinds(kinds))              \
  PLANNER(guru##_split_dft, (DIMS, void* ri, void* ii, void* ro, void* io),                        \
          (DIM_ARGUMENTS, ri, ii, ro, io), (Kind::c2c, {ri, ro, ii, io}), GURU.split())            \
  PLANNER(guru##_split_dft_r2c, (DIMS, void* in, void* ro, void* io), (DIM_ARGUMENTS, in, ro, io), \
          (Kind::r2c, {in, ro, nullptr, io}), GURU.split())                                        \
  PLANNER(guru##_split_dft_c2r, (DIMS, void* ri, void* ii, void* out),                             \
          (DIM_ARGUMENTS, ri, ii, out), (Kind::c2r, {ri, out, ii, nullptr}), GURU.split())

#define FFTLIFT_C_DIMS(IoDim) int rank, const IoDim* dims, int batch_rank, const IoDim* batch
#define FFTLIFT_C_DIM_ARGUMENTS rank, dims, batch_rank, batch
#define FFTLIFT_C_GURU .guru(rank, dims, batch_rank, batch)

#define FFTLIFT_FORTRAN_DIMS                                                                       \
  const int& rank, const int* n, const int* is, const int* os,                                     \
  const int& batch_rank, const int* batch_n, const int* batch_is, const int* batch_os
#define FFTLIFT_FORTRAN_DIM_ARGUMENTS rank, n, is, os, batch_rank, batch_n, batch_is, batch_os
#define FFTLIFT_FORTRAN_GURU                                                                       \
  .guru(rank, ParallelDims{n, is, os}, batch_rank, ParallelDims{batch_n, batch_is, batch_os})

FFTLIFT_PLANNERS(FFTLIFT_C_PLANNER, ByValue)
FFTLIFT_PLANNERS(FFTLIFT_FORTRAN_PLANNER, ByReference)
FFTLIFT_GURU_PLANNERS(FFTLIFT_C_PLANNER, ByValue, plan_guru, FFTLIFT_C_DIMS(Dim32),
                      FFTLIFT_C_DIM_ARGUMENTS, FFTLIFT_C_GURU)
FFTLIFT_GURU_PLANNERS(FFTLIFT_C_PLANNER, ByValue, plan_guru64, FFTLIFT_C_DIMS(Dim),
                      FFTLIFT_C_DIM_ARGUMENTS, FFTLIFT_C_GURU)
FFTLIFT_GURU_PLANNERS(FFTLIFT_FORTRAN_PLANNER, ByReference, plan_guru, FFTLIFT_FORTRAN_DIMS,
                      FFTLIFT_FORTRAN_DIM_ARGUMENTS, FFTLIFT_FORTRAN_GURU)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

}  // namespace fftlift
