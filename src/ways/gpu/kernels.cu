#include "cuda/launch.cuh"
#include "device/spectrum_kernels.hpp"
#include "ways/gpu/kernels.hpp"

namespace fftlift {

const bool has_transform_kernels =
    cuda::compile(CopyKernels{}, SpectrumKernels{}, MoveKernels{}, RealKernels{});

}  // namespace fftlift
