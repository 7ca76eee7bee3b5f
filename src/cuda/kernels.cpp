#include "cuda/kernels.hpp"

// Never destroyed, since another thread may still launch while the process exits.
std::unordered_map<std::string_view, fftlift::cuda::Launcher>& fftlift::cuda::launchers() {
  static auto* const table = new std::unordered_map<std::string_view, Launcher>;
  return *table;
}

fftlift::cuda::Launcher fftlift_find_kernel(const char* name) {
  const auto found = fftlift::cuda::launchers().find(name);
  return found != fftlift::cuda::launchers().end() ? found->second : nullptr;
}
