#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/function_ref.hpp"
#include "convolve/method.hpp"
#include "device/sweep.hpp"
#include "engine/engine.hpp"

namespace fftlift {

// Where a solver keeps its arrays and does its work, so that one algorithm serves both sides. A
// site on the GPU, and all that it made, is used and destroyed only in turns of the GPU.
class Site : public Resource {
 public:
  // A few numbers that the host needs after some steps.
  struct Readback {
    static constexpr std::size_t most_bytes = 512;
    void* host;
    const void* state;
    std::size_t bytes;
  };

  // Throws unless there is this much memory to allocate.
  virtual void require(std::size_t bytes, const std::string& purpose) = 0;
  virtual Memory allocate(std::size_t bytes) = 0;
  virtual void put(void* to, const void* host, std::size_t bytes) = 0;
  virtual void get(void* host, const void* from, std::size_t bytes) = 0;

  virtual std::unique_ptr<ConvolutionMethod> method_for(const Convolution& convolution) = 0;
  virtual void sweep(const Sweep& sweep) = 0;

  // Does sweeps and convolutions that are the same on every call with this `recording`.
  virtual void repeat(std::unique_ptr<Recording>& recording, FunctionRef<void()> steps,
                      const Readback& readback) = 0;
};

std::unique_ptr<Site> make_cpu_site(Engine& engine);
std::unique_ptr<Site> make_gpu_site(Lane& lane);

}  // namespace fftlift
