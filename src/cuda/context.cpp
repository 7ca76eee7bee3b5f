#include "cuda/context.hpp"

#include <algorithm>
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

// In exclusive mode, our context would be the only one, and another rank may need its own.
void require_compute_mode(CUdevice device, int mode, const DeviceChoice& choice) {
  if (mode == CU_COMPUTEMODE_PROHIBITED) unavailable("the GPU's compute mode prohibits its use");
  if (mode != CU_COMPUTEMODE_EXCLUSIVE_PROCESS || choice.may_lock_out_others) return;
  unsigned flags = 0;
  int is_ours_already = 0;
  require(cuDevicePrimaryCtxGetState(device, &flags, &is_ours_already),
          "cuDevicePrimaryCtxGetState");
  if (is_ours_already == 0) unavailable("the GPU is in exclusive mode, and other ranks share it");
}

Severity full() {
  static_cast<void>(cudaGetLastError());  // Otherwise the next launch would report it.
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
  require(cuDeviceTotalMem(&total_bytes_, device), "cuDeviceTotalMem");
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    require(cuDeviceGetAttribute(&value, which, device), "cuDeviceGetAttribute");
    return value;
  };
  multiprocessors_ = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  // An H100 has 132 multiprocessors, which are half as fast in double precision as in single.
  relative_speed_ =
      multiprocessors_ / 66.0 /
      std::max(1, attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO));
  has_watchdog_ = attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0;
  shared_bytes_ = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  kernels_reach_pinned_memory_ =
      attribute(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) != 0;
  shares_managed_memory_ = attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0;
  require_compute_mode(device, attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE), choice);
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
