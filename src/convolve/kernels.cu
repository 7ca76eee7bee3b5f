#include "convolve/kernels.hpp"
#include "convolve/line_block.hpp"
#include "cuda/launch.cuh"

namespace fftlift {

const bool has_convolution_kernels = cuda::compile(ConvolutionKernels{}, LineKernels{});

}  // namespace fftlift
