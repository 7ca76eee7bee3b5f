#pragma once

#include <cstddef>
#include <memory>

#include "base/settings.hpp"
#include "ways/executor.hpp"
#include "ways/gpu/device_store.hpp"
#include "ways/gpu/transfer/pipeline.hpp"

namespace fftlift {

// A started device with its memory and pipeline. One thread uses it at a time, in its turn. Its
// calls throw DeviceError or OverMemoryCap, after which the pipeline must be drained.
class GpuSession final : public Executor {
 public:
  // `ranks` are those of the job that share the device.
  GpuSession(std::unique_ptr<Device> device, const Settings& settings, int ranks,
             PinnedArrays::Listeners listeners);

  Device& device() { return *device_; }
  DeviceStore& store() { return store_; }
  Pipeline& pipeline() { return pipeline_; }
  Stream& stream() { return pipeline_.compute_stream(); }

  // A call on a stream of the program's may return before it is done with the store's arena.
  void lend_arena_to(Stream& stream) {
    stream.record(*arena_returned_);
    arena_is_lent_ = true;
  }
  void await_arena_on(Stream& stream) {
    if (arena_is_lent_) stream.wait_for(*arena_returned_);
  }
  void await_arena() {
    for (Backoff backoff; arena_is_lent_ && !arena_returned_->reached();) backoff.pause();
    arena_is_lent_ = false;
  }

  Capacity capacity() const override {
    return {store_.room(), device_->multiprocessors(), device_->shared_bytes(),
            device_->relative_speed(), device_->has_watchdog()};
  }
  void require(std::size_t bytes, const std::string& /*purpose*/) override {
    store_.require_room(bytes);
  }
  // To be released in a turn, too. That waits for the work queued so far.
  Memory allocate(std::size_t bytes) override;
  void put(void* to, const void* host, std::size_t bytes) override;
  void get(void* host, const void* from, std::size_t bytes) override;

  void get_beside(const std::vector<Fetch>& fetches, FunctionRef<void()> next_steps) override;
  std::unique_ptr<ConvolutionMethod> method_for(const Convolution& convolution) override;
  void launch(const Kernel& kernel) override { stream().launch(kernel); }
  void repeat(std::unique_ptr<Recording>& recording, FunctionRef<void()> steps) override;

  void post(const void* numbers, std::size_t bytes) override;
  bool collect(void* host, const void* numbers, std::size_t bytes,
               FunctionRef<void()> likely_next) override;

 private:
  const std::unique_ptr<Device> device_;
  DeviceStore store_;
  Pipeline pipeline_;
  const std::unique_ptr<Event> posted_;
  const std::unique_ptr<Event> arena_returned_ = device_->make_event();
  bool arena_is_lent_ = false;
};

}  // namespace fftlift
