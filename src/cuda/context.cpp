#include "cuda/context.hpp"

#include <array>

namespace fftlift::cuda {
namespace {

using Severity = DeviceError::Severity;

[[noreturn]] void unavailable(const std::string& why) {
  throw DeviceError(Severity::device_lost, why);
}

void require(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  const char* text = nullptr;
  cuGetErrorString(status, &text);
  unavailable(std::string(call) + ": " + (text != nullptr ? text : "unknown error"));
}

Severity full() {
  static_cast<void>(cudaGetLastError());  // Or the next launch would report it.
  return Severity::out_of_memory;
}

// A fatal error sticks to the context, so that even a call which does nothing reports it. That call
// may have to make its stream first, for which a full card has no room.
Severity severity_now(bool out_of_memory) {
  static_cast<void>(cudaGetLastError());
  const cudaError_t probe = cudaStreamQuery(cudaStreamPerThread);
  if (probe == cudaErrorMemoryAllocation) return full();
  if (probe != cudaSuccess && probe != cudaErrorNotReady) return Severity::device_lost;
  return out_of_memory ? Severity::out_of_memory : Severity::call_failed;
}

}  // namespace

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  // A dead context would have answered with its fatal error instead.
  throw DeviceError(status == cudaErrorMemoryAllocation ? full() : severity_now(false),
                    std::string(call) + ": " + cudaGetErrorString(status));
}

void check(cufftResult status, const char* call) {
  if (status == CUFFT_SUCCESS) return;
  throw DeviceError(severity_now(status == CUFFT_ALLOC_FAILED),
                    std::string(call) + ": cuFFT error " + std::to_string(status));
}

Context::Context(const DeviceChoice& choice) {
  int version = 0;
  require(cuDriverGetVersion(&version), "cuDriverGetVersion");
  if (version / 1000 < CUDART_VERSION / 1000) {
    unavailable("the NVIDIA driver supports CUDA " + std::to_string(version / 1000) +
                ", but fftlift was built with CUDA " + std::to_string(CUDART_VERSION / 1000));
  }
  if (!choice.still_wanted()) unavailable("no longer wanted");
  require(cuInit(0U), "cuInit");
  int count = 0;
  require(cuDeviceGetCount(&count), "cuDeviceGetCount");
  if (count == 0) unavailable("the NVIDIA driver finds no GPU");
  const int index = choice.index_among(count);
  if (index >= count) {
    unavailable("FFTLIFT_DEVICE is " + std::to_string(index) + ", but the last GPU is number " +
                std::to_string(count - 1));
  }

  CUdevice device = 0;
  require(cuDeviceGet(&device, index), "cuDeviceGet");
  std::array<char, 256> name{};
  require(cuDeviceGetName(name.data(), static_cast<int>(name.size()), device), "cuDeviceGetName");
  device_name_ = name.data();
  ordinal_ = index;
  require(cuDeviceTotalMem(&share_bytes_, device), "cuDeviceTotalMem");
  share_bytes_ /= static_cast<std::size_t>(choice.sharers_among(count));
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    require(cuDeviceGetAttribute(&value, which, device), "cuDeviceGetAttribute");
    return value;
  };
  multiprocessors_ = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  shared_bytes_ = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  kernels_reach_pinned_memory_ =
      attribute(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) != 0;
  shares_managed_memory_ = attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0;
  if (!choice.still_wanted()) unavailable("no longer wanted");
  require(cuDevicePrimaryCtxRetain(&handle_, device), "cuDevicePrimaryCtxRetain");
  require(cuCtxGetId(handle_, &id_), "cuCtxGetId");
}

bool Context::intact() const noexcept {
  unsigned long long id = 0;
  return cuCtxGetId(handle_, &id) == CUDA_SUCCESS && id == id_;
}

Context::Scope::Scope(const Context& context) noexcept
    : pushed_(cuCtxPushCurrent(context.handle_) == CUDA_SUCCESS) {
  cuThreadExchangeStreamCaptureMode(&capture_mode_);
}

Context::Scope::~Scope() {
  cuThreadExchangeStreamCaptureMode(&capture_mode_);
  CUcontext popped = nullptr;
  if (pushed_) cuCtxPopCurrent(&popped);
}

}  // namespace fftlift::cuda
