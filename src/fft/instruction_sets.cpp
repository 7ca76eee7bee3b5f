#include "fft/instruction_sets.hpp"

#include <algorithm>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace fftlift {

// The basic ones need no option of the compiler's. They have NEON on Arm, and SSE2 on x86-64.
extern const LaneKernels avx512_kernels, avx2_kernels, basic_kernels;

#if defined(__x86_64__)
namespace {

// The compiler's own check asks a dozen questions as each library loads, and a virtual machine
// takes 20 microseconds for each.
int widest_vector_bits() {
  const auto has = [](unsigned found, unsigned wanted) { return (found & wanted) == wanted; };
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  __cpuid(1, a, b, c, d);
  if (!has(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return 128;
  unsigned saved = 0;  // The registers that the system saves for a thread.
  asm volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  __cpuid_count(7, 0, a, b, c, d);
  if (!has(b, bit_AVX2) || !has(saved, 0x06)) return 128;
  constexpr unsigned avx512 = bit_AVX512F | bit_AVX512DQ | 1U << 31;  // Bit 31 is AVX512VL.
  return has(b, avx512) && has(saved, 0xe6) ? 512 : 256;
}

}  // namespace
#endif

const LaneKernels& lane_kernels_up_to([[maybe_unused]] int vector_bits) {
#if defined(__x86_64__)
  static const int widest = widest_vector_bits();
  const int bits = std::min(vector_bits, widest);
  if (bits >= 256) return bits >= 512 ? avx512_kernels : avx2_kernels;
#endif
  return basic_kernels;
}

}  // namespace fftlift
