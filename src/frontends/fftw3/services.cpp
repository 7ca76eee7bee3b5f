// The rest of FFTW's interface: threads, planner settings, memory and version strings.
#include <cstddef>

#include "frontends/export.hpp"
#include "frontends/process.hpp"

namespace fftlift {
namespace {

template <Precision P>
void* allocate_reals(std::size_t count, std::size_t reals_each) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, reals_each * real_bytes(P), &bytes)) return nullptr;
  return fftw_library(P).functions().malloc(bytes);
}

}  // namespace

FFTLIFT_C(int, init_threads, (), ()) { return fftw_library(P).init_threads(); }
FFTLIFT_FORTRAN(init_threads, (int* success), (success)) { *success = c_init_threads<P>(); }

FFTLIFT_C(void, plan_with_nthreads, (int n), (n)) { fftw_library(P).plan_with_threads(n); }
FFTLIFT_FORTRAN(plan_with_nthreads, (const int* n), (n)) { c_plan_with_nthreads<P>(*n); }

FFTLIFT_C(int, planner_nthreads, (), ()) {
  return fftw_library(P).locked([](const Fftw&) { return fftw_library(P).threads; });
}
FFTLIFT_FORTRAN(planner_nthreads, (int* n), (n)) { *n = c_planner_nthreads<P>(); }

FFTLIFT_C(void, cleanup_threads, (), ()) { fftw_library(P).cleanup_threads(); }
FFTLIFT_FORTRAN(cleanup_threads, (), ()) { c_cleanup_threads<P>(); }

// Still of use for plans that FFTW makes without us, as its MPI library does.
FFTLIFT_C(void, make_planner_thread_safe, (), ()) {
  fftw_library(P).call_thread_library(&FftwThreads::make_planner_thread_safe);
}
FFTLIFT_C(void, threads_set_callback, (void* loop, void* data), (loop, data)) {
  fftw_library(P).call_thread_library(&FftwThreads::threads_set_callback, loop, data);
}

FFTLIFT_C(void, cleanup, (), ()) { fftw_library(P).cleanup(); }
FFTLIFT_FORTRAN(cleanup, (), ()) { c_cleanup<P>(); }

FFTLIFT_C(void, set_timelimit, (double limit), (limit)) { fftw_library(P).set_time_limit(limit); }
FFTLIFT_FORTRAN(set_timelimit, (const double* limit), (limit)) { c_set_timelimit<P>(*limit); }

FFTLIFT_C(void*, malloc, (std::size_t n), (n)) { return fftw_library(P).functions().malloc(n); }
FFTLIFT_C(void*, alloc_real, (std::size_t n), (n)) { return allocate_reals<P>(n, 1); }
FFTLIFT_C(void*, alloc_complex, (std::size_t n), (n)) { return allocate_reals<P>(n, 2); }
FFTLIFT_C(void, free, (void* memory), (memory)) { fftw_library(P).functions().free(memory); }
FFTLIFT_C(int, alignment_of, (void* array), (array)) {
  return fftw_library(P).functions().alignment_of(array);
}

// These are data, so they cannot be forwarded. The version is that of the interface. None may be
// longer than FFTW's own, or the loader warns in programs that hold a copy.
// NOLINTBEGIN(*-avoid-c-arrays)
FFTLIFT_PUBLIC const char fftw_version[] = "fftw-3.3.11";
FFTLIFT_PUBLIC const char fftwf_version[] = "fftw-3.3.11";
FFTLIFT_PUBLIC const char fftw_cc[] = "";
FFTLIFT_PUBLIC const char fftwf_cc[] = "";
FFTLIFT_PUBLIC const char fftw_codelet_optim[] = "";
FFTLIFT_PUBLIC const char fftwf_codelet_optim[] = "";
// NOLINTEND(*-avoid-c-arrays)

}  // namespace fftlift
