#include "ways/executor.hpp"

#include <cstring>

#include "base/spin.hpp"
#include "device/grid_sweep.hpp"

namespace fftlift {
namespace {

class CpuExecutor final : public Executor {
 public:
  explicit CpuExecutor(Engine& engine) : engine_(engine) {}

  void require(std::size_t bytes, const std::string& purpose) override {
    require_host_memory(bytes, purpose);
  }
  Memory allocate(std::size_t bytes) override { return allocate_on_host(bytes); }
  void put(void* to, const void* host, std::size_t bytes) override { std::memcpy(to, host, bytes); }
  void get(void* host, const void* from, std::size_t bytes) override {
    std::memcpy(host, from, bytes);
  }

  std::unique_ptr<ConvolutionMethod> method_for(const Convolution& convolution) override {
    return make_cpu_method(convolution, engine_.planner(convolution.precision));
  }
  void sweep(const Sweep& sweep) override { sweep_on_host(sweep); }
  void grid_sweep(const GridSweep& sweep) override { sweep_on_host(sweep); }

  void repeat(std::unique_ptr<Recording>& /*recording*/, FunctionRef<void()> steps) override {
    steps();
  }

  void post(const void* numbers, std::size_t /*bytes*/) override { posted_ = numbers; }
  bool collect(void* host, std::size_t bytes, FunctionRef<void()> /*likely_next*/) override {
    get(host, posted_, bytes);
    return false;
  }

 private:
  Engine& engine_;
  const void* posted_ = nullptr;
};

class GpuExecutor final : public Executor {
 public:
  explicit GpuExecutor(GpuSession& session)
      : session_(session),
        mailbox_(session.device().allocate_pinned(most_posted_bytes)),
        posted_(session.device().make_event()) {}

  void require(std::size_t bytes, const std::string& /*purpose*/) override {
    session_.store().require_room(bytes);
  }
  Memory allocate(std::size_t bytes) override { return session_.lease(bytes); }
  void put(void* to, const void* host, std::size_t bytes) override {
    session_.upload(to, host, bytes);
  }
  void get(void* host, const void* from, std::size_t bytes) override {
    session_.download(host, from, bytes);
  }

  std::unique_ptr<ConvolutionMethod> method_for(const Convolution& convolution) override {
    return make_device_method(convolution, session_, make_fft_at_once);
  }
  void sweep(const Sweep& sweep) override { session_.stream().sweep(sweep); }
  void grid_sweep(const GridSweep& sweep) override { session_.stream().grid_sweep(sweep); }

  void repeat(std::unique_ptr<Recording>& recording, FunctionRef<void()> steps) override {
    if (!recording) recording = session_.stream().record_work(steps);
    session_.stream().replay(*recording);
  }

  void post(const void* numbers, std::size_t bytes) override {
    session_.stream().download(mailbox_.get(), static_cast<const std::byte*>(numbers), Rows{bytes});
  }
  bool collect(void* host, std::size_t bytes, FunctionRef<void()> likely_next) override {
    session_.stream().record(*posted_);
    likely_next();
    for (Backoff backoff; !posted_->reached();) backoff.pause();
    std::memcpy(host, mailbox_.get(), bytes);
    return true;
  }

 private:
  GpuSession& session_;
  const Memory mailbox_;
  const std::unique_ptr<Event> posted_;
};

}  // namespace

std::unique_ptr<Executor> make_cpu_executor(Engine& engine) {
  return std::make_unique<CpuExecutor>(engine);
}
std::unique_ptr<Executor> make_gpu_executor(GpuSession& session) {
  return std::make_unique<GpuExecutor>(session);
}

}  // namespace fftlift
