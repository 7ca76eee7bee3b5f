#include "fft/instruction_sets.hpp"

namespace fftlift {

extern const LaneKernels avx512_kernels, avx2_kernels, neon_kernels;

std::vector<const LaneKernels*> usable_lane_kernels() {
  std::vector<const LaneKernels*> usable;
#if defined(__x86_64__)
  __builtin_cpu_init();  // A constructor of the program's may call before the runtime's has run.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return usable;
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    usable.push_back(&avx512_kernels);
  usable.push_back(&avx2_kernels);
#elif defined(__aarch64__)
  usable.push_back(&neon_kernels);
#endif
  return usable;
}

const LaneKernels* lane_kernels_up_to(int vector_bits) {
  for (const LaneKernels* const kernels : usable_lane_kernels()) {
    if (8 * kernels->vector_bytes <= vector_bits) return kernels;
  }
  return nullptr;
}

}  // namespace fftlift
