#include <array>
#include <exception>
#include <memory>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define FFTLIFT_HAS_NVTX
#endif

#include "cuda/context.hpp"
#include "cuda/cufft_plan.hpp"
#include "cuda/kernels.hpp"
#include "device/device.hpp"

namespace fftlift::cuda {
namespace {

class CudaEvent final : public Event {
 public:
  explicit CudaEvent(const Context& context, unsigned flags = cudaEventDisableTiming)
      : context_(context) {
    context_.run("cudaEventCreate", [&] { return cudaEventCreateWithFlags(&handle_, flags); });
  }
  ~CudaEvent() override {
    context_.run_unchecked([&] { return cudaEventDestroy(handle_); });
  }

  bool reached() override {
    const Context::Scope scope(context_);
    const cudaError_t status = cudaEventQuery(handle_);
    if (status == cudaErrorNotReady) return false;
    check(status, "cudaEventQuery");
    return true;
  }

  static cudaEvent_t handle_of(Event& event) { return static_cast<CudaEvent&>(event).handle_; }

 private:
  const Context& context_;
  cudaEvent_t handle_ = nullptr;
};

class CudaRecording final : public Recording {
 public:
  CudaRecording(const Context& context, cudaGraph_t graph) : context_(context) {
    context_.run("cudaGraphInstantiate", [&] { return cudaGraphInstantiate(&handle_, graph, 0); });
  }
  ~CudaRecording() override {
    context_.run_unchecked([&] { return cudaGraphExecDestroy(handle_); });
  }

  cudaGraphExec_t handle() const { return handle_; }

 private:
  const Context& context_;
  cudaGraphExec_t handle_ = nullptr;
};

class CudaStream final : public Stream {
 public:
  // Non-blocking, so that it neither waits for the caller's default stream nor holds it up.
  explicit CudaStream(const Context& context) : context_(context) {
    context_.run("cudaStreamCreate",
                 [&] { return cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking); });
  }
  ~CudaStream() override {
    context_.run_unchecked([&] { return cudaStreamDestroy(handle_); });
  }

  void upload(std::byte* image, const std::byte* host, const Rows& rows) override {
    context_.run("upload", [&] {
      return cross(image, rows.width, host, rows.pitch, rows, cudaMemcpyHostToDevice);
    });
  }
  void download(std::byte* host, const std::byte* image, const Rows& rows) override {
    context_.run("download", [&] {
      return cross(host, rows.pitch, image, rows.width, rows, cudaMemcpyDeviceToHost);
    });
  }
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    context_.run("copy", [&] {
      return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, handle_);
    });
  }

  void unpack(const Reorder& reorder, const std::byte* image, std::byte* dense) override {
    context_.run("unpack", [&] { return launch_unpack(reorder, image, dense, handle_); });
  }
  void pack(const Reorder& reorder, const std::byte* dense, std::byte* image) override {
    context_.run("pack", [&] { return launch_pack(reorder, dense, image, handle_); });
  }
  void symmetrize(const FftShape& shape, std::byte* spectrum) override {
    context_.run("symmetrize", [&] { return launch_symmetrize(shape, spectrum, handle_); });
  }
  void transform(Fft& fft, int sign, std::byte* in, std::byte* out, std::byte* work) override {
    static_cast<CufftPlan&>(fft).queue(handle_, sign, in, out, work);
  }
  void line_pass(const LinePass& pass) override {
    context_.run("line pass",
                 [&] { return launch_line_pass(pass, context_.shared_bytes(), handle_); });
  }
  void sweep(const Sweep& sweep) override {
    context_.run("sweep", [&] { return launch_sweep(sweep, handle_); });
  }
  void grid_sweep(const GridSweep& sweep) override {
    context_.run("sweep", [&] { return launch_sweep(sweep, handle_); });
  }

  std::unique_ptr<Recording> record_work(const std::function<void()>& queue_work) override {
    const Context::Scope scope(context_);
    check(cudaStreamBeginCapture(handle_, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
    recording_ = true;
    std::exception_ptr failure;
    try {
      queue_work();
    } catch (...) {
      failure = std::current_exception();
    }
    recording_ = false;
    cudaGraph_t graph = nullptr;
    const cudaError_t status = cudaStreamEndCapture(handle_, &graph);
    const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owner(graph, cudaGraphDestroy);
    check(status, "cudaStreamEndCapture");
    if (failure) std::rethrow_exception(failure);
    return std::make_unique<CudaRecording>(context_, graph);
  }
  void replay(Recording& recording) override {
    context_.run("cudaGraphLaunch", [&] {
      return cudaGraphLaunch(static_cast<CudaRecording&>(recording).handle(), handle_);
    });
  }

  double time_work(const std::function<void()>& queue_work) override {
    CudaEvent start(context_, cudaEventDefault);
    CudaEvent end(context_, cudaEventDefault);
    record(start);
    queue_work();
    record(end);
    finish();
    float milliseconds = 0;
    context_.run("cudaEventElapsedTime", [&] {
      return cudaEventElapsedTime(&milliseconds, CudaEvent::handle_of(start),
                                  CudaEvent::handle_of(end));
    });
    return 1e-3 * milliseconds;
  }

  void record(Event& event) override {
    context_.run("cudaEventRecord",
                 [&] { return cudaEventRecord(CudaEvent::handle_of(event), handle_); });
  }
  void wait_for(Event& event) override {
    context_.run("cudaStreamWaitEvent",
                 [&] { return cudaStreamWaitEvent(handle_, CudaEvent::handle_of(event), 0); });
  }
  void finish() override {
    context_.run("cudaStreamSynchronize", [&] { return cudaStreamSynchronize(handle_); });
  }
  void drain() noexcept override {
    context_.run_unchecked([&] { return cudaStreamSynchronize(handle_); });
  }

 private:
  cudaError_t cross(std::byte* to, std::size_t to_pitch, const std::byte* from,
                    std::size_t from_pitch, const Rows& rows, cudaMemcpyKind direction) {
    // A graph of kernels alone is spared the hand-overs to and from the copy engines.
    if (recording_ && context_.kernels_reach_pinned_memory()) {
      return launch_copy(to, to_pitch, from, from_pitch, rows, direction, handle_);
    }
    if (rows.count == 1) return cudaMemcpyAsync(to, from, rows.width, direction, handle_);
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, rows.width, rows.count, direction,
                             handle_);
  }

  const Context& context_;
  cudaStream_t handle_ = nullptr;
  bool recording_ = false;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const DeviceChoice& choice)
      : context_(choice), shared_(choice.driver_was_loaded) {}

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
#ifdef FFTLIFT_HAS_NVTX
    nvtxRangePop();
#endif
  }

  std::size_t share_bytes() const noexcept override { return context_.share_bytes(); }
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
    void* const first = reinterpret_cast<void*>(pages.begin);  // NOLINT(performance-no-int-to-ptr)
    context_.run("cudaHostRegister", [&] { return cudaHostRegister(first, pages.bytes(), 0); });
    return owned(first, cudaHostUnregister);
  }

  // We never leave a context current, so one that is must be the program's.
  bool program_uses_it() noexcept override {
    CUcontext current = nullptr;
    shared_ = shared_ || (cuCtxGetCurrent(&current) == CUDA_SUCCESS && current != nullptr);
    return shared_;
  }

  // Managed memory counts as the host's, which can always reach it.
  Place place_of(const void* address) noexcept override {
    std::array<CUpointer_attribute, 3> questions{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                                 CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    std::array<void*, 3> answers{&type, &managed, &ordinal};
    const Context::Scope scope(context_);
    cuPointerGetAttributes(questions.size(), questions.data(), answers.data(),
                           reinterpret_cast<CUdeviceptr>(address));
    if (type != CU_MEMORYTYPE_DEVICE || managed != 0) return Place::host;
    return ordinal == context_.ordinal() ? Place::this_device : Place::another_device;
  }
  void await_program() override {
    require_default_stream();
    context_.run("cudaStreamSynchronize", [] { return cudaStreamSynchronize(cudaStreamLegacy); });
  }
  std::size_t shared_bytes() const noexcept override {
    return static_cast<std::size_t>(context_.shared_bytes());
  }

  std::unique_ptr<Stream> make_stream() override { return std::make_unique<CudaStream>(context_); }
  std::unique_ptr<Event> make_event() override { return std::make_unique<CudaEvent>(context_); }
  std::unique_ptr<Fft> make_fft(const FftShape& shape) override {
    require_default_stream();  // cuFFT uses it while it plans.
    return std::make_unique<CufftPlan>(context_, shape);
  }
  std::size_t fft_bytes(const FftShape& shape) const noexcept override {
    return CufftPlan::held_bytes(shape);
  }

 private:
  // Any use of it would spoil a graph that the program is capturing on a stream that blocks it.
  void require_default_stream() const {
    const Context::Scope scope(context_);
    CUstreamCaptureStatus status{};
    if (cuStreamIsCapturing(CU_STREAM_LEGACY, &status) != CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
      return;
    throw DeviceError(DeviceError::Severity::call_failed, "the program is capturing a CUDA graph");
  }

  Memory owned(void* memory, cudaError_t (*release)(void*)) {
    return {static_cast<std::byte*>(memory), [this, release](std::byte* released) {
              context_.run_unchecked([&] { return release(released); });
            }};
  }

  Context context_;
  bool shared_;
};

}  // namespace
}  // namespace fftlift::cuda

fftlift::Device* fftlift_open_device(const fftlift::DeviceChoice& choice) {
  return std::make_unique<fftlift::cuda::CudaDevice>(choice).release();
}
