// Which lane kernels this processor runs.
#pragma once

#include <vector>

#include "fft/line_steps.hpp"

namespace fftlift {

// The widest first. None on a processor without AVX2 or NEON.
std::vector<const LaneKernels*> usable_lane_kernels();

// The widest of those with vectors of at most so many bits, or null.
const LaneKernels* lane_kernels_up_to(int vector_bits);

}  // namespace fftlift
