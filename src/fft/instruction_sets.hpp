// Which lane kernels this processor runs.
#pragma once

#include <type_traits>

#include "fft/line_steps.hpp"

namespace fftlift {

// The widest with vectors of at most so many bits, or else those of 128, which run anywhere.
const LaneKernels& lane_kernels_up_to(int vector_bits);

template <class Real>
const KernelsIn<Real>& kernels_in(const LaneKernels& kernels) {
  if constexpr (std::is_same_v<Real, float>) {
    return kernels.in_single;
  } else {
    return kernels.in_double;
  }
}

template <class Real>
std::ptrdiff_t lanes_of(const LaneKernels& kernels) {
  return kernels.vector_bytes / static_cast<int>(sizeof(Real));
}

// Describes one piece of memory to a Lookahead.
inline Lookahead::Rows run_of(const void* first, std::size_t bytes) {
  constexpr std::ptrdiff_t burst = 256;
  return {reinterpret_cast<std::intptr_t>(first), burst, burst,
          static_cast<std::ptrdiff_t>(bytes) / burst + 1};
}

}  // namespace fftlift
