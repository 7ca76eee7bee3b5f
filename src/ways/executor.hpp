#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/function_ref.hpp"
#include "convolve/method.hpp"
#include "device/kernel.hpp"
#include "engine/engine.hpp"

namespace fftlift {

// Where a solver keeps its arrays and does its work, so that one algorithm serves both sides. A
// executor on the GPU, and all that it made, is used and destroyed only in turns of the GPU.
class Executor : public Resource {
 public:
  static constexpr std::size_t most_posted_bytes = 512;

  // Throws unless there is this much memory to allocate.
  virtual void require(std::size_t bytes, const std::string& purpose) = 0;
  virtual Memory allocate(std::size_t bytes) = 0;
  virtual void put(void* to, const void* host, std::size_t bytes) = 0;
  virtual void get(void* host, const void* from, std::size_t bytes) = 0;

  virtual std::unique_ptr<ConvolutionMethod> method_for(const Convolution& convolution) = 0;
  virtual void sweep(const Sweep& sweep) = 0;
  virtual void grid_sweep(const GridSweep& sweep) = 0;

  // Does sweeps, convolutions and a `post` that are the same on every call with this `recording`.
  virtual void repeat(std::unique_ptr<Recording>& recording, FunctionRef<void()> steps) = 0;

  // Sends a few numbers to the host.
  virtual void post(const void* numbers, std::size_t bytes) = 0;
  // Waits for them. An executor that would then stand idle until the host has decided starts on the
  // likely next steps, and returns true.
  virtual bool collect(void* host, std::size_t bytes, FunctionRef<void()> likely_next) = 0;
};

std::unique_ptr<Executor> make_cpu_executor(Engine& engine);
std::unique_ptr<Executor> make_gpu_executor(GpuSession& session);

}  // namespace fftlift
