#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "device/device.hpp"

namespace fftlift::cuda {

// One side is pinned host memory, as `direction` says.
cudaError_t launch_copy(std::byte* to, std::size_t to_pitch, const std::byte* from,
                        std::size_t from_pitch, const Rows& rows, cudaMemcpyKind direction,
                        cudaStream_t stream);
cudaError_t launch_unpack(const Reorder& reorder, const std::byte* image, std::byte* dense,
                          cudaStream_t stream);
cudaError_t launch_pack(const Reorder& reorder, const std::byte* dense, std::byte* image,
                        cudaStream_t stream);
cudaError_t launch_symmetrize(const FftShape& shape, std::byte* spectrum, cudaStream_t stream);
cudaError_t launch_widen(const FftShape& shape, const void* in, void* full, cudaStream_t stream);
cudaError_t launch_narrow(const FftShape& shape, const void* full, void* out, cudaStream_t stream);
cudaError_t launch_line_pass(const LinePass& pass, int most_shared_bytes, cudaStream_t stream);
cudaError_t launch_sweep(const Sweep& sweep, cudaStream_t stream);
cudaError_t launch_sweep(const GridSweep& sweep, cudaStream_t stream);

}  // namespace fftlift::cuda
