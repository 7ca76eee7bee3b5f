#pragma once

#include <algorithm>
#include <cstdint>

#include "base/numbers.hpp"

namespace fftlift::cuda {

constexpr int block_threads = 256;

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
  for_own_indices(count, body);
}

template <class Body>
cudaError_t launch(std::int64_t count, const Body& body, cudaStream_t stream) {
  const auto blocks = std::min<std::int64_t>(divide_up<std::int64_t>(count, block_threads), 65536);
  for_each_index<<<static_cast<unsigned>(blocks), block_threads, 0, stream>>>(count, body);
  return cudaGetLastError();
}

}  // namespace fftlift::cuda
