#pragma once

#include "bench/case.hpp"
#include "bench/contender.hpp"

namespace fftlift::bench {

// Works on arrays in device memory, which are filled and read off the clock. That empties the
// host's caches, as no loop on the GPU does, so each timed call follows another.
class OnDevice : public Contender {
 public:
  OnDevice(Device& device, const Case& benchmark)
      : device_(device),
        case_(benchmark),
        stream_(device.make_stream()),
        in_(device.allocate(benchmark.input_bytes())),
        out_(device.allocate(benchmark.output_bytes())) {}

  bool needs_own_arrays() const override { return true; }
  Memory allocate(std::size_t bytes) override { return device_.allocate_pinned(bytes); }

  void before_call(void* in) override {
    for (const bool rehearses : {true, false}) {
      stream_->upload(in_.get(), static_cast<std::byte*>(in), {case_.input_bytes()});
      arrange_input();
      stream_->finish();
      if (rehearses) transform(in, nullptr);
    }
  }
  void after_call(void* out) override {
    stream_->download(static_cast<std::byte*>(out), result(), {case_.output_bytes()});
    stream_->finish();
  }

 protected:
  virtual void arrange_input() {}
  std::byte* result() const { return case_.in_place ? in_.get() : out_.get(); }

  Device& device_;
  const Case& case_;
  const std::unique_ptr<Stream> stream_;
  const Memory in_, out_;
};

// Hands them to a library, whose result must be complete when the clock stops.
class GivenDeviceArrays final : public OnDevice {
 public:
  GivenDeviceArrays(Device& device, const Case& benchmark, std::unique_ptr<Contender> library,
                    bool returns_early = false)
      : OnDevice(device, benchmark), library_(std::move(library)), returns_early_(returns_early) {}

  void transform(void* /*in*/, void* /*out*/) override {
    library_->transform(in_.get(), result());
    if (returns_early_) default_stream_.finish();
  }

 private:
  const std::unique_ptr<Contender> library_;
  const bool returns_early_;
  Stream& default_stream_ = device_.stream_of_program(nullptr);
};

}  // namespace fftlift::bench
