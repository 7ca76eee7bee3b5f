// What the threads of a block, or of a cluster of blocks, do together. See device/kernel.hpp.
#pragma once

#include "device/kernel.hpp"

namespace fftlift::cuda {

constexpr int warp_threads = 32;
constexpr int most_warps = 16;

__device__ inline auto& sums_of_warps() {
  __shared__ double sums[most_warps][Partials::most_sums];
  static_assert(sizeof sums == PortableBlockBody::bytes_for_sums);
  return sums;
}

// Leaves the block's sums with its first thread. Lanes that pair up swap half of their sums, so N
// sums take about N shuffles instead of 5 N.
template <int N>
__device__ __forceinline__ void add_across_block(Sums<N>& sums) {
  constexpr int width = N > 8 ? 16 : N > 4 ? 8 : N > 2 ? 4 : N;
  const unsigned lane = threadIdx.x % warp_threads;
  double part[width];
#pragma unroll
  for (int k = 0; k < width; ++k) part[k] = k < N ? sums[k < N ? k : 0] : 0;
#pragma unroll
  for (int step = 0; step < 5; ++step) {
    const int distance = warp_threads / 2 >> step;
    const int half = width / 2 >> step;
    const bool upper = (lane & distance) != 0;
    if (half == 0) part[0] += __shfl_xor_sync(~0U, part[0], distance);
#pragma unroll
    for (int k = 0; k < width / 2; ++k) {
      if (k >= half) continue;
      const double low = part[k];
      const double high = part[k + half];
      part[k] = (upper ? high : low) + __shfl_xor_sync(~0U, upper ? low : high, distance);
    }
  }
  constexpr int holders = warp_threads / width;  // So many lanes now have the same sum.
  if (lane % holders == 0) sums_of_warps()[threadIdx.x / warp_threads][lane / holders] = part[0];
  __syncthreads();
  if (threadIdx.x >= warp_threads) return;
  double total = 0;
#pragma unroll
  for (unsigned warp = 0; warp < most_warps; ++warp)
    total += warp * warp_threads < blockDim.x ? sums_of_warps()[warp][lane % width] : 0;
#pragma unroll
  for (int k = 0; k < N; ++k) sums[k] = __shfl_sync(~0U, total, k);
}

// The threads of one block, or else of its cluster. A block that is launched alone is its own.
template <bool OfCluster>
struct ThreadsOf {
  using Cluster = ThreadsOf<true>;

#if __CUDA_ARCH__ >= 900
  static __device__ __forceinline__ unsigned blocks() {
    return OfCluster ? __clusterSizeInBlocks() : 1;
  }
  static __device__ __forceinline__ unsigned rank() {
    return OfCluster ? __clusterRelativeBlockRank() : 0;
  }
  static __device__ __forceinline__ void sync() {
    if (blocks() == 1) return __syncthreads();
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
  }
  template <class Value>
  static __device__ __forceinline__ Value* in_block(Value* shared, int block) {
    return blocks() == 1 ? shared : static_cast<Value*>(__cluster_map_shared_rank(shared, block));
  }
#else
  static __device__ __forceinline__ unsigned blocks() { return 1; }
  static __device__ __forceinline__ unsigned rank() { return 0; }
  static __device__ __forceinline__ void sync() { __syncthreads(); }
  template <class Value>
  static __device__ __forceinline__ Value* in_block(Value* shared, int /*block*/) {
    return shared;
  }
#endif

  static __device__ __forceinline__ int blocks_log2() { return __popc(blocks() - 1); }

  // Warps are dealt out to the blocks in turn.
  template <class Task>
  static __device__ __forceinline__ void each(int count, Task task) {
    const unsigned lane = threadIdx.x % warp_threads;
    const unsigned first =
        OfCluster ? (threadIdx.x - lane) * blocks() + rank() * warp_threads + lane : threadIdx.x;
#pragma unroll 1
    for (int t = static_cast<int>(first); t < count; t += static_cast<int>(blockDim.x * blocks()))
      task(t);
  }
  template <class Task>
  static __device__ __forceinline__ void each_in_rows(int rows, Divisor columns, Task task) {
    each(rows * columns.by(), [&](int t) {
      const int row = columns.into(t);
      task(row, t - row * columns.by());
    });
  }

  template <class Body>
  static __device__ __forceinline__ void run(const Body& body) {
    if constexpr (has_sums<Body>) {
      static_assert(!OfCluster);
      typename Body::Totals sums{};
      each(static_cast<int>(body.count), [&](int i) { body(i, sums); });
      add_across_block(sums);
      if (threadIdx.x == 0) body.finish(sums);
    } else {
      each(static_cast<int>(body.count), body);
    }
    sync();
  }
  static __device__ __forceinline__ unsigned draw(unsigned& counter) {
    return atomicAdd(&counter, 1);
  }
  static __device__ __forceinline__ std::int64_t ticks() { return clock64(); }
};
using BlockThreads = ThreadsOf<false>;

}  // namespace fftlift::cuda
