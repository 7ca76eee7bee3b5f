#include "cuda/kernels.hpp"
#include "cuda/sweep_kernels.cuh"
#include "device/kernel.hpp"

namespace fftlift::cuda {

cudaError_t launch_sweep(const Sweep& sweep, cudaStream_t stream) {
  return std::visit([&](const auto& body) { return launch_body(body, stream); }, sweep.body);
}

}  // namespace fftlift::cuda
