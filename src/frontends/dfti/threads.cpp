// A program that takes only DFTI from MKL still sets its threads. One that keeps MKL for LAPACK
// must reach MKL's own setting, though this library comes first.
#include "frontends/export.hpp"
#include "frontends/exported_name.hpp"

// Naming it makes the linker export it from a program that has MKL linked statically.
extern "C" __attribute__((weak, visibility("default"))) void mkl_serv_set_num_threads(int threads);

#define FFTLIFT_SET_THREADS(symbol, Threads, count)                           \
  FFTLIFT_PUBLIC void symbol(Threads threads) {                               \
    static ExportedName name(#symbol);                                        \
    auto* const own = reinterpret_cast<decltype(&(symbol))>(                  \
        name.target_for(__builtin_return_address(0)).function);               \
    if (own != nullptr) return own(threads);                                  \
    if (mkl_serv_set_num_threads != nullptr) mkl_serv_set_num_threads(count); \
  }

namespace fftlift::dfti {

FFTLIFT_SET_THREADS(MKL_Set_Num_Threads, int, threads)
FFTLIFT_SET_THREADS(mkl_set_num_threads, const int*, *threads)
FFTLIFT_SET_THREADS(mkl_set_num_threads_, const int*, *threads)

}  // namespace fftlift::dfti
