#include <sys/mman.h>
#include <sys/resource.h>

#include <array>
#include <memory>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define FFTLIFT_HAS_NVTX
#endif

#include "cuda/context.hpp"
#include "cuda/cufft_plan.hpp"
#include "device/device.hpp"

namespace fftlift::cuda {
namespace {

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const DeviceChoice& choice)
      : context_(choice),
        shared_(choice.driver_was_loaded),
        after_loading_(choice.may_have_new_exit_handlers) {}

  std::string name() const override { return context_.device_name(); }

  std::string software() const override {
    int driver = 0;
    int cufft = 0;
    cuDriverGetVersion(&driver);
    cufftGetVersion(&cufft);
    const auto dotted = [](int major, int minor) {
      return std::to_string(major) + "." + std::to_string(minor);
    };
    return "driver for CUDA " + dotted(driver / 1000, driver % 1000 / 10) + ", cuFFT " +
           dotted(cufft / 1000, cufft % 1000 / 100);
  }

  void begin_turn([[maybe_unused]] const char* label) override {
#ifdef FFTLIFT_HAS_NVTX
    nvtxRangePushA(label);
#endif
    if (!context_.intact()) {
      throw DeviceError(DeviceError::Severity::device_lost,
                        "the program reset the GPU, or one of its kernels failed");
    }
  }
  void end_turn() noexcept override {
    if (context_.has_loaded_more.exchange(false)) after_loading_();
#ifdef FFTLIFT_HAS_NVTX
    nvtxRangePop();
#endif
  }

  std::size_t total_bytes() const noexcept override { return context_.total_bytes(); }
  std::size_t free_bytes() override {
    std::size_t free = 0;
    std::size_t total = 0;
    context_.run("cudaMemGetInfo", [&] { return cudaMemGetInfo(&free, &total); });
    return free;
  }

  Memory allocate(std::size_t bytes) override {
    void* memory = nullptr;
    context_.run("cudaMalloc", [&] { return cudaMalloc(&memory, bytes); });
    return owned(memory, cudaFree);
  }

  Memory allocate_pinned(std::size_t bytes) override {
    void* memory = nullptr;
    context_.run("cudaMallocHost", [&] { return cudaMallocHost(&memory, bytes); });
    return owned(memory, cudaFreeHost);
  }

  Memory pin(AddressRange pages) override {
    if (!context_.kernels_reach_pinned_memory())
      throw DeviceError(DeviceError::Severity::call_failed, "this GPU's kernels cannot check pins");
    void* const first = reinterpret_cast<void*>(pages.begin);  // NOLINT(performance-no-int-to-ptr)
    context_.run("cudaHostRegister", [&] { return cudaHostRegister(first, pages.bytes(), 0); });
    return owned(first, cudaHostUnregister);
  }

  // Advice about no pages fails only if the kernel does not know it.
  std::uint64_t page_faults() const noexcept override {
    constexpr int install_guard = 102;
    static const bool has_guard_regions = madvise(nullptr, 0, install_guard) == 0;
    rusage usage{};
    if (has_guard_regions) getrusage(RUSAGE_SELF, &usage);
    return static_cast<std::uint64_t>(usage.ru_minflt + usage.ru_majflt);
  }

  // We never leave a context current, so one that is must be the program's.
  bool program_uses_it() noexcept override {
    CUcontext current = nullptr;
    shared_ = shared_ || (cuCtxGetCurrent(&current) == CUDA_SUCCESS && current != nullptr);
    return shared_;
  }

  bool shares_managed_memory() const noexcept override { return context_.shares_managed_memory(); }

  // Managed memory counts as the host's, which can always reach it.
  Place place_of(const void* address) noexcept override {
    std::array<CUpointer_attribute, 3> questions{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                                 CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    std::array<void*, 3> answers{&type, &managed, &ordinal};
    cuPointerGetAttributes(questions.size(), questions.data(), answers.data(),
                           reinterpret_cast<CUdeviceptr>(address));
    if (type != CU_MEMORYTYPE_DEVICE || managed != 0) return Place::host;
    return ordinal == context_.ordinal() ? Place::this_device : Place::another_device;
  }
  Stream& stream_of_program(void* handle) override {
    auto* const stream = handle != nullptr ? static_cast<cudaStream_t>(handle) : cudaStreamLegacy;
    require_no_capture(stream);
    borrow(*programs_stream_, stream);
    return *programs_stream_;
  }
  int multiprocessors() const noexcept override { return context_.multiprocessors(); }
  double relative_speed() const noexcept override { return context_.relative_speed(); }
  bool has_watchdog() const noexcept override { return context_.has_watchdog(); }
  std::size_t shared_bytes() const noexcept override {
    return static_cast<std::size_t>(context_.shared_bytes());
  }

  std::unique_ptr<Stream> make_stream() override { return cuda::make_stream(context_); }
  std::unique_ptr<Event> make_event() override { return cuda::make_event(context_); }
  std::unique_ptr<Fft> make_fft(const FftShape& shape) override {
    require_no_capture(cudaStreamLegacy);  // cuFFT uses it while it plans.
    auto plan = std::make_unique<CufftPlan>(context_, shape);
    context_.has_loaded_more = true;
    return plan;
  }
  bool pads_in_place(const FftShape& shape) const noexcept override {
    return CufftPlan::pads_in_place(shape);
  }
  std::size_t fft_bytes(const FftShape& shape) const noexcept override {
    return CufftPlan::held_bytes(shape);
  }

 private:
  // A graph would outlive the memory that we queue work on. And any use of the default stream
  // spoils a capture on a stream that blocks it.
  void require_no_capture(cudaStream_t stream) const {
    const Context::Scope scope(context_);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (cuStreamIsCapturing(stream, &status) != CUDA_ERROR_STREAM_CAPTURE_IMPLICIT &&
        status == CU_STREAM_CAPTURE_STATUS_NONE)
      return;
    throw DeviceError(DeviceError::Severity::call_failed, "the program is capturing a CUDA graph");
  }

  Memory owned(void* memory, cudaError_t (*release)(void*)) {
    return {static_cast<std::byte*>(memory), [this, release](std::byte* released) {
              context_.run_unchecked([&] { return release(released); });
            }};
  }

  Context context_;
  const std::unique_ptr<Stream> programs_stream_ = cuda::make_stream(context_);
  bool shared_;
  void (*const after_loading_)();
};

}  // namespace
}  // namespace fftlift::cuda

fftlift::Device* fftlift_open_device(const fftlift::DeviceChoice& choice) {
  return std::make_unique<fftlift::cuda::CudaDevice>(choice).release();
}
