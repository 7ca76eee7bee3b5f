#include "convolve/line_block.hpp"
#include "cuda/kernels.hpp"
#include "cuda/launch.cuh"

namespace fftlift::cuda {
namespace {

struct BlockThreads {
  template <class Task>
  static __device__ __forceinline__ void each(int count, Task task) {
#pragma unroll 1
    for (int t = static_cast<int>(threadIdx.x); t < count; t += static_cast<int>(blockDim.x))
      task(t);
  }
  static __device__ __forceinline__ void sync() { __syncthreads(); }
};

// The bounds give a thread twice the registers that a butterfly of 16 fills.
template <class Real>
__global__ void __launch_bounds__(LinePass::max_threads, sizeof(double) / sizeof(Real))
    run_line_pass(const __grid_constant__ LinePass pass) {
  extern __shared__ Complex<double> shared[];
  LineBlock<Real, BlockThreads> block(pass, blockIdx.x, reinterpret_cast<Complex<Real>*>(shared));
  follow_previous_kernel();
  block.run();
}

template <class Real>
cudaError_t launch_in(const LinePass& pass, int most_shared_bytes, cudaStream_t stream) {
  constexpr std::size_t shared_bytes_without_asking = 48 * kibibyte;
  if (pass.shared_bytes() > shared_bytes_without_asking) {
    cudaFuncSetAttribute(run_line_pass<Real>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         most_shared_bytes);
  }
  return launch_blocks<run_line_pass<Real>>(pass.blocks(), pass.threads, pass.shared_bytes(),
                                            stream, pass);
}

}  // namespace

cudaError_t launch_line_pass(const LinePass& pass, int most_shared_bytes, cudaStream_t stream) {
  return pass.precision == Precision::f64 ? launch_in<double>(pass, most_shared_bytes, stream)
                                          : launch_in<float>(pass, most_shared_bytes, stream);
}

}  // namespace fftlift::cuda
