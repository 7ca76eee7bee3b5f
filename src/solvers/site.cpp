#include "solvers/site.hpp"

#include <cstring>

namespace fftlift {
namespace {

class CpuSite final : public Site {
 public:
  explicit CpuSite(Engine& engine) : engine_(engine) {}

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

  void repeat(std::unique_ptr<Recording>& /*recording*/, FunctionRef<void()> steps,
              const Readback& readback) override {
    steps();
    get(readback.host, readback.state, readback.bytes);
  }

 private:
  Engine& engine_;
};

class GpuSite final : public Site {
 public:
  explicit GpuSite(Lane& lane)
      : lane_(lane), mailbox_(lane.device().allocate_pinned(Readback::most_bytes)) {}

  void require(std::size_t bytes, const std::string& /*purpose*/) override {
    lane_.store().require_room(bytes);
  }
  Memory allocate(std::size_t bytes) override { return lane_.lease(bytes); }
  void put(void* to, const void* host, std::size_t bytes) override {
    lane_.upload(to, host, bytes);
  }
  void get(void* host, const void* from, std::size_t bytes) override {
    lane_.download(host, from, bytes);
  }

  std::unique_ptr<ConvolutionMethod> method_for(const Convolution& convolution) override {
    return make_device_method(convolution, lane_, make_fft_at_once);
  }
  void sweep(const Sweep& sweep) override { lane_.stream().sweep(sweep); }

  void repeat(std::unique_ptr<Recording>& recording, FunctionRef<void()> steps,
              const Readback& readback) override {
    Stream& stream = lane_.stream();
    if (!recording) {
      recording = stream.record_work([&] {
        steps();
        stream.download(mailbox_.get(), static_cast<const std::byte*>(readback.state),
                        Rows{readback.bytes});
      });
    }
    stream.replay(*recording);
    stream.finish();
    std::memcpy(readback.host, mailbox_.get(), readback.bytes);
  }

 private:
  Lane& lane_;
  const Memory mailbox_;
};

}  // namespace

std::unique_ptr<Site> make_cpu_site(Engine& engine) { return std::make_unique<CpuSite>(engine); }
std::unique_ptr<Site> make_gpu_site(Lane& lane) { return std::make_unique<GpuSite>(lane); }

}  // namespace fftlift
