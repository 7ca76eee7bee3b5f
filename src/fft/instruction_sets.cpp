#include "fft/instruction_sets.hpp"

namespace fftlift {

// The basic ones need no option of the compiler's. They have NEON on Arm, and SSE2 on x86-64.
extern const LaneKernels avx512_kernels, avx2_kernels, basic_kernels;

const LaneKernels& lane_kernels_up_to([[maybe_unused]] int vector_bits) {
#if defined(__x86_64__)
  __builtin_cpu_init();  // A constructor of the program's may call before the runtime's has run.
  if (vector_bits >= 256 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool has_avx512 = __builtin_cpu_supports("avx512f") &&
                            __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512vl");
    return vector_bits >= 512 && has_avx512 ? avx512_kernels : avx2_kernels;
  }
#endif
  return basic_kernels;
}

}  // namespace fftlift
