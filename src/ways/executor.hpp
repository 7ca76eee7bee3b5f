#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "base/function_ref.hpp"
#include "device/device.hpp"
#include "ways/convolution_method.hpp"

namespace fftlift {

// A way's memory and kernels, so that one algorithm serves them all. It and all that it made are
// used only inside Way::with_executor.
class Executor : public Resource {
 public:
  static constexpr std::size_t most_posted_bytes = 1024;

  struct Capacity {
    std::size_t bytes;          // That can still be allocated, if there is a cap.
    int processors;             // That run blocks side by side.
    std::size_t shared_bytes;   // The most for a block. The host has no faster memory, and says 0.
    double relative_speed = 1;  // These two mean what they do for a Device.
    bool has_watchdog = false;
  };
  virtual Capacity capacity() const = 0;

  // Throws unless there is this much memory to allocate.
  virtual void require(std::size_t bytes, const std::string& purpose) = 0;
  virtual Memory allocate(std::size_t bytes) = 0;
  // These are done on return.
  virtual void put(void* to, const void* host, std::size_t bytes) = 0;
  virtual void get(void* host, const void* from, std::size_t bytes) = 0;
  // Gets what the kernels so far have made, while those of `next_steps` run if they can.
  struct Fetch {
    void* host;
    const void* from;
    std::size_t bytes;
  };
  virtual void get_beside(const std::vector<Fetch>& fetches, FunctionRef<void()> next_steps) {
    for (const Fetch& fetch : fetches) get(fetch.host, fetch.from, fetch.bytes);
    next_steps();
  }

  virtual std::unique_ptr<ConvolutionMethod> method_for(const Convolution& convolution) = 0;
  virtual void launch(const Kernel& kernel) = 0;
  // Does kernels, convolutions and a `post` that are the same on every call with this `recording`.
  virtual void repeat(std::unique_ptr<Recording>& recording, FunctionRef<void()> steps) = 0;

  // Sends a few numbers on their way to the host.
  virtual void post(const void* numbers, std::size_t bytes) = 0;
  // Waits for them. An executor that would then stand idle until the host has decided starts on the
  // likely next steps, and returns true.
  virtual bool collect(void* host, const void* numbers, std::size_t bytes,
                       FunctionRef<void()> likely_next) = 0;
};

}  // namespace fftlift
