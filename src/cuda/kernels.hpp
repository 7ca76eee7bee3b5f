// Each module has a table of its kernels.
#pragma once

#include <cuda_runtime_api.h>

#include <string_view>
#include <unordered_map>

#include "device/kernel.hpp"

namespace fftlift::cuda {

using Launcher = cudaError_t (*)(const void* body, cudaStream_t stream, int most_shared_bytes);
std::unordered_map<std::string_view, Launcher>& launchers();

}  // namespace fftlift::cuda

// Null if this module has no such kernel.
extern "C" __attribute__((visibility("default"))) fftlift::cuda::Launcher fftlift_find_kernel(
    const char* name);
