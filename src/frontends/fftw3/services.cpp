// The rest of FFTW's interface: threads and planner settings.
#include "frontends/fftw3/names.hpp"

namespace fftlift {

FFTLIFT_C(int, init_threads, (), ()) { return library.init_threads(); }
FFTLIFT_FORTRAN(init_threads, (int* success), (success)) { put(success, c_init_threads{*this}()); }

FFTLIFT_C(void, plan_with_nthreads, (int n), (n)) { library.plan_with_threads(n); }
FFTLIFT_FORTRAN(plan_with_nthreads, (const int* n), (n)) { c_plan_with_nthreads{*this}(*n); }

FFTLIFT_C(int, planner_nthreads, (), ()) {
  return library.locked([&](const Fftw&) { return library.threads; });
}
FFTLIFT_FORTRAN(planner_nthreads, (int* n), (n)) { put(n, c_planner_nthreads{*this}()); }

FFTLIFT_C(void, cleanup_threads, (), ()) { library.cleanup_threads(); }
FFTLIFT_FORTRAN(cleanup_threads, (), ()) { c_cleanup_threads{*this}(); }

// Still of use for plans that FFTW makes without us, as its MPI library does.
FFTLIFT_C(void, make_planner_thread_safe, (), ()) {
  library.call_thread_library(&FftwThreads::make_planner_thread_safe);
}
FFTLIFT_C(void, threads_set_callback, (void* loop, void* data), (loop, data)) {
  library.call_thread_library(&FftwThreads::threads_set_callback, loop, data);
}

FFTLIFT_C(void, cleanup, (), ()) { library.cleanup(); }
FFTLIFT_FORTRAN(cleanup, (), ()) { c_cleanup{*this}(); }

FFTLIFT_C(void, set_timelimit, (double limit), (limit)) { library.set_time_limit(limit); }
FFTLIFT_FORTRAN(set_timelimit, (const double* limit), (limit)) { c_set_timelimit{*this}(*limit); }

}  // namespace fftlift
