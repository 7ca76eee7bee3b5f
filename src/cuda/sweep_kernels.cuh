// The kernels around a sweep's body.
#pragma once

#include <cuda/atomic>

#include "cuda/launch.cuh"
#include "device/sums.hpp"

namespace fftlift::cuda {

constexpr int warp_threads = 32;
constexpr int block_warps = block_threads / warp_threads;

// Leaves the block's sums with its first thread.
template <int N>
__device__ void add_across_block(Sums<N>& sums) {
  __shared__ double of_warps[N][block_warps];
#pragma unroll
  for (int k = 0; k < N; ++k) {
#pragma unroll
    for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
      sums[k] += __shfl_down_sync(~0U, sums[k], distance);
    }
    if (threadIdx.x % warp_threads == 0) of_warps[k][threadIdx.x / warp_threads] = sums[k];
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
#pragma unroll
  for (int k = 0; k < N; ++k) {
#pragma unroll
    for (int warp = 1; warp < block_warps; ++warp) sums[k] += of_warps[k][warp];
  }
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
cudaError_t launch_body(const Body& body, cudaStream_t stream) {
  if constexpr (has_sums<Body>) {
    // Blocks queue up at their counter, so there are more of them only while the GPU is idle.
    const auto full = divide_up<std::int64_t>(body.count, block_threads);
    const auto blocks = std::min<std::int64_t>(
        {full, std::max<std::int64_t>(128, full / 2), Partials::most_blocks});
    return launch_blocks<sum_over_indices<Body>>(blocks, block_threads, 0, stream, body);
  } else {
    return launch(body.count, body, stream);
  }
}

}  // namespace fftlift::cuda
