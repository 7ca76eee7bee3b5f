// The kernel around each kind of body, and its launch. All begin with `follow_previous_kernel`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cuda/atomic>

#include "base/numbers.hpp"
#include "cuda/block_threads.cuh"
#include "cuda/kernels.hpp"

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

// Not if the driver compiled the kernel from older PTX, which has no such wait in it, and no
// clusters. Graphs need CUDA 12.3.
template <auto Function>
bool has_hoppers_features() {
  static const bool allowed = [] {
    cudaFuncAttributes attributes{};
    int driver = 0;
    return cudaFuncGetAttributes(&attributes, Function) == cudaSuccess &&
           attributes.ptxVersion >= 90 && cudaDriverGetVersion(&driver) == cudaSuccess &&
           std::min(driver, CUDART_VERSION) >= 12030;
  }();
  return allowed;
}

// Each of the `blocks` becomes a cluster of so many, where there are clusters.
template <auto Function, class Body>
cudaError_t launch_blocks(std::int64_t blocks, int threads, std::size_t shared_bytes,
                          cudaStream_t stream, const Body& body, unsigned cluster = 1) {
  const unsigned wishes = !has_hoppers_features<Function>() ? 0 : cluster > 1 ? 2 : 1;
  cudaLaunchAttribute wished[2]{};
  wished[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
  wished[0].val.programmaticStreamSerializationAllowed = 1;
  wished[1].id = cudaLaunchAttributeClusterDimension;
  wished[1].val.clusterDim = {cluster, 1, 1};
  const cudaLaunchConfig_t configuration{
      dim3(static_cast<unsigned>(blocks) * (wishes == 2 ? cluster : 1)),
      dim3(static_cast<unsigned>(threads)),
      shared_bytes,
      stream,
      wished,
      wishes};
  return cudaLaunchKernelEx(&configuration, Function, body);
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
__global__ void for_each_index(Body body) {
  follow_previous_kernel();
  for_own_indices(body.count, body);
}

// Whichever block is last adds the partial sums, always in the same order.
template <class Body>
__global__ void sum_over_indices(Body body) {
  using Totals = typename Body::Totals;
  static_assert(Totals::size <= Partials::most_sums);
  Partials& partials = *body.partials;
  Totals sums{};
  follow_previous_kernel();
  for_own_indices(body.count, [&](std::int64_t i) { body(i, sums); });
  add_across_block(sums);

  bool last = false;
  if (threadIdx.x == 0) {
#pragma unroll
    for (int k = 0; k < Totals::size; ++k) partials.sums[k][blockIdx.x] = sums[k];
    ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device> arrived(partials.arrived);
    last = arrived.fetch_add(1, ::cuda::memory_order_acq_rel) == gridDim.x - 1;
    if (last) arrived.store(0, ::cuda::memory_order_relaxed);
  }
  if (__syncthreads_or(last) == 0) return;

  sums = {};
  for (unsigned block = threadIdx.x; block < gridDim.x; block += block_threads) {
#pragma unroll
    for (int k = 0; k < Totals::size; ++k) sums[k] += __ldcg(&partials.sums[k][block]);
  }
  add_across_block(sums);
  if (threadIdx.x == 0) body.finish(sums);
}

template <class Body>
__global__ void __launch_bounds__(Body::max_threads, Body::least_resident_blocks)
    for_each_block(const __grid_constant__ Body body) {
  extern __shared__ double2 shared[];
  typename Body::template Block<BlockThreads> block(body, blockIdx.x, shared);
  follow_previous_kernel();
  block.run();
}

template <class Body>
cudaError_t launch(const void* erased, cudaStream_t stream,
                   [[maybe_unused]] int most_shared_bytes) {
  const Body& body = *static_cast<const Body*>(erased);
  if constexpr (is_block_body<Body>) {
    constexpr std::size_t shared_bytes_without_asking = 48 * kibibyte;
    constexpr int for_sums =
        std::is_base_of_v<PortableBlockBody, Body> ? PortableBlockBody::bytes_for_sums : 0;
    if (body.shared_bytes() + for_sums > shared_bytes_without_asking) {
      cudaFuncSetAttribute(for_each_block<Body>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                           most_shared_bytes - for_sums);
    }
    return launch_blocks<for_each_block<Body>>(body.blocks(), body.threads, body.shared_bytes(),
                                               stream, body, body.cluster);
  } else if constexpr (has_sums<Body>) {
    // Blocks queue up at their counter, so there are more of them only while the GPU is idle.
    const auto full = divide_up<std::int64_t>(body.count, block_threads);
    const auto blocks = std::min<std::int64_t>(
        {full, std::max<std::int64_t>(128, full / 2), Partials::most_blocks});
    return launch_blocks<sum_over_indices<Body>>(blocks, block_threads, 0, stream, body);
  } else {
    const auto blocks =
        std::min<std::int64_t>(divide_up<std::int64_t>(body.count, block_threads), 65536);
    return launch_blocks<for_each_index<Body>>(blocks, block_threads, 0, stream, body);
  }
}

template <const char* Module, class... Bodies>
void add_launchers(KernelList<Module, Bodies...> /*list*/) {
  (launchers().emplace(typeid(Bodies).name(), launch<Bodies>), ...);
}

// Puts these lists' kernels in the module that is being built.
template <class... Lists>
bool compile(Lists... lists) {
  (add_launchers(lists), ...);
  return true;
}

}  // namespace fftlift::cuda
