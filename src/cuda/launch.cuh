// Launching kernels. Every kernel begins with `follow_previous_kernel`.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/numbers.hpp"

namespace fftlift::cuda {

constexpr int block_threads = 256;

// From Hopper on, a kernel may take its place on the GPU while the one before it still runs. This
// waits for that one's results, and lets the next one come.
__device__ inline void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

// Not if the driver compiled the kernel from older PTX, which has no wait in it. Graphs need
// CUDA 12.3.
template <auto Kernel>
bool may_start_early() {
  static const bool allowed = [] {
    cudaFuncAttributes attributes{};
    int driver = 0;
    return cudaFuncGetAttributes(&attributes, Kernel) == cudaSuccess &&
           attributes.ptxVersion >= 90 && cudaDriverGetVersion(&driver) == cudaSuccess &&
           std::min(driver, CUDART_VERSION) >= 12030;
  }();
  return allowed;
}

template <auto Kernel, class... Arguments>
cudaError_t launch_blocks(std::int64_t blocks, int threads, std::size_t shared_bytes,
                          cudaStream_t stream, const Arguments&... arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{dim3(static_cast<unsigned>(blocks)),
                                         dim3(static_cast<unsigned>(threads)),
                                         shared_bytes,
                                         stream,
                                         &early,
                                         may_start_early<Kernel>() ? 1U : 0U};
  return cudaLaunchKernelEx(&configuration, Kernel, arguments...);
}

template <class Task>
__device__ void for_own_indices(std::int64_t count, Task task) {
  const std::int64_t step = std::int64_t{gridDim.x} * block_threads;
  for (std::int64_t i = std::int64_t{blockIdx.x} * block_threads + threadIdx.x; i < count;
       i += step) {
    task(i);
  }
}

template <class Body>
__global__ void for_each_index(std::int64_t count, Body body) {
  follow_previous_kernel();
  for_own_indices(count, body);
}

template <class Body>
cudaError_t launch(std::int64_t count, const Body& body, cudaStream_t stream) {
  const auto blocks = std::min<std::int64_t>(divide_up<std::int64_t>(count, block_threads), 65536);
  return launch_blocks<for_each_index<Body>>(blocks, block_threads, 0, stream, count, body);
}

}  // namespace fftlift::cuda
