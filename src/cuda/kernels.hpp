// Each module has a table of its kernels.
#pragma once

#include <cuda_runtime_api.h>

#include <string_view>
#include <unordered_map>

#include "device/kernel.hpp"

namespace fftlift::cuda {

using Launcher = cudaError_t (*)(const void* body, cudaStream_t stream, int most_shared_bytes);

// Never destroyed, since another thread may still launch while the process exits.
inline auto& launchers() {
  static auto* const table = new std::unordered_map<std::string_view, Launcher>;
  return *table;
}

}  // namespace fftlift::cuda

// Null if this module has no such kernel.
extern "C" [[gnu::used, gnu::visibility("default")]] inline fftlift::cuda::Launcher
fftlift_find_kernel(const char* name) {
  const auto found = fftlift::cuda::launchers().find(name);
  return found != fftlift::cuda::launchers().end() ? found->second : nullptr;
}
