#include "cuda/kernels.hpp"
#include "device/line_block.hpp"

namespace fftlift::cuda {
namespace {

struct BlockTeam {
  template <class Task>
  static __device__ __forceinline__ void each(int count, Task task) {
#pragma unroll 1
    for (int t = static_cast<int>(threadIdx.x); t < count; t += static_cast<int>(blockDim.x))
      task(t);
  }
  static __device__ __forceinline__ void meet() { __syncthreads(); }
};

// The bounds give a thread twice the registers that a butterfly of 16 fills.
template <class Real>
__global__ void __launch_bounds__(LinePass::max_threads, sizeof(double) / sizeof(Real))
    run_line_pass(const __grid_constant__ LinePass pass) {
  extern __shared__ Complex<double> shared[];
  LineBlock<Real, BlockTeam>(pass, blockIdx.x, reinterpret_cast<Complex<Real>*>(shared)).run();
}

}  // namespace

cudaError_t launch_line_pass(const LinePass& pass, int most_shared_bytes, cudaStream_t stream) {
  constexpr std::size_t shared_bytes_without_asking = 48 * 1024;
  const auto kernel =
      pass.precision == Precision::f64 ? run_line_pass<double> : run_line_pass<float>;
  if (pass.shared_bytes() > shared_bytes_without_asking) {
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes);
  }
  kernel<<<static_cast<unsigned>(pass.blocks()), static_cast<unsigned>(pass.threads),
           pass.shared_bytes(), stream>>>(pass);
  return cudaGetLastError();
}

}  // namespace fftlift::cuda
