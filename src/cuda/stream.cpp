#include <exception>

#include "base/shared_object.hpp"
#include "cuda/context.hpp"
#include "cuda/kernels.hpp"
#include "device/copy_kernels.hpp"

namespace fftlift::cuda {
namespace {

// Another module lies beside this one, where the loader looks, and is loaded for good.
Launcher launcher_of(const Kernel& kernel) {
  auto* find = fftlift_find_kernel;
  if (kernel.module != nullptr) {
    void* const module = dlopen(kernel.module, RTLD_NOW | RTLD_LOCAL);
    if (module == nullptr) throw DeviceError(DeviceError::Severity::call_failed, dlerror());
    find = find_symbol<decltype(find)>(module, "fftlift_find_kernel");
  }
  if (const Launcher found = find != nullptr ? find(kernel.name) : nullptr) return found;
  throw DeviceError(DeviceError::Severity::call_failed,
                    std::string("no module has ") + kernel.name);
}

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
                 [&] { return cudaStreamCreateWithFlags(&own_, cudaStreamNonBlocking); });
    handle_ = own_;
  }
  ~CudaStream() override {
    context_.run_unchecked([&] { return cudaStreamDestroy(own_); });
  }

  void upload(std::byte* image, const std::byte* host, const Rows& rows) override {
    cross(image, rows.width, host, rows.pitch, rows, cudaMemcpyHostToDevice);
  }
  void download(std::byte* host, const std::byte* image, const Rows& rows) override {
    cross(host, rows.pitch, image, rows.width, rows, cudaMemcpyDeviceToHost);
  }
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    context_.run("copy", [&] {
      return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, handle_);
    });
  }

  void launch(const Kernel& kernel) override {
    Launcher& launcher = launchers_[kernel.name];
    if (launcher == nullptr) {
      launcher = launcher_of(kernel);
      context_.has_loaded_more = true;
    }
    context_.run("a kernel",
                 [&] { return launcher(kernel.body, handle_, context_.shared_bytes()); });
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

  cudaStream_t& handle() { return handle_; }

 private:
  void cross(std::byte* to, std::size_t to_pitch, const std::byte* from, std::size_t from_pitch,
             const Rows& rows, cudaMemcpyKind direction) {
    const bool uploads = direction == cudaMemcpyHostToDevice;
    // A graph of kernels alone is spared the hand-overs to and from the copy engines.
    if (recording_ && context_.kernels_reach_pinned_memory()) {
      return copy_by_kernel(to, to_pitch, from, from_pitch, rows, uploads ? from : to);
    }
    context_.run(uploads ? "upload" : "download", [&] {
      if (rows.count == 1) return cudaMemcpyAsync(to, from, rows.width, direction, handle_);
      return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, rows.width, rows.count, direction,
                               handle_);
    });
  }

  void copy_by_kernel(std::byte* to, std::size_t to_pitch, const std::byte* from,
                      std::size_t from_pitch, const Rows& rows, const std::byte* host) {
    const auto address = [](const std::byte* pointer) {
      return reinterpret_cast<std::uintptr_t>(pointer);
    };
    const auto in = [&](auto word) {
      const auto words = static_cast<std::int64_t>(rows.width / sizeof word);
      // Each warp then starts on a line of host memory, which makes for whole packets on the link.
      const auto idle = static_cast<std::int64_t>(address(host) % 128 / sizeof word);
      launch(CopyKernels::of(CopyRows<sizeof word>{
          idle + words * static_cast<std::int64_t>(rows.count), idle, words, to,
          static_cast<std::int64_t>(to_pitch), from, static_cast<std::int64_t>(from_pitch)}));
    };
    const std::size_t bits =
        address(to) | address(from) | rows.width | (rows.count > 1 ? to_pitch | from_pitch : 0);
    if (bits % 16 == 0) return in(Word<16>{});
    if (bits % 8 == 0) return in(Word<8>{});
    bits % 4 == 0 ? in(Word<4>{}) : in(Word<1>{});
  }

  const Context& context_;
  // The key is the address of a kernel's name.
  std::unordered_map<const char*, Launcher> launchers_;
  cudaStream_t own_ = nullptr;
  cudaStream_t handle_ = nullptr;
  bool recording_ = false;
};

}  // namespace

std::unique_ptr<Stream> make_stream(const Context& context) {
  return std::make_unique<CudaStream>(context);
}

std::unique_ptr<Event> make_event(const Context& context) {
  return std::make_unique<CudaEvent>(context);
}

cudaStream_t handle_of(Stream& stream) { return static_cast<CudaStream&>(stream).handle(); }

void borrow(Stream& stream, cudaStream_t handle) {
  static_cast<CudaStream&>(stream).handle() = handle;
}

}  // namespace fftlift::cuda
