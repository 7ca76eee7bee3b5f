#pragma once

#include "base/host_memory.hpp"
#include "engine/engine.hpp"
#include "problem/convolution.hpp"

namespace fftlift {

// The axes of the kernel whose DFT has these lengths: one period of a periodic axis, and of a
// padded one all the offsets that join two elements. Throws Error if the lengths do not suit the
// grid.
Convolution with_kernel_of_spectrum(Convolution grid, const Extents& lengths);

// That kernel, dense: kernel(d) = 1/N sum over k of spectrum(k) exp(2 pi i k d / N), for each pair.
Memory kernel_of_spectrum(const Convolution& convolution, const Extents& lengths,
                          std::byte* spectra, const Engine& engine);

}  // namespace fftlift
