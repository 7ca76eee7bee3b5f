#include "cuda/launch.cuh"
#include "device/convolution_kernels.hpp"
#include "ways/gpu/convolution/line_block.hpp"

namespace fftlift {

const bool has_convolution_kernels = cuda::compile(ConvolutionKernels{}, LineKernels{});

}  // namespace fftlift
