// What a way is given to convolve, and what it keeps for one convolution.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "ways/convolution_method.hpp"
#include "ways/grid_image.hpp"
#include "ways/way.hpp"

namespace fftlift {

// Our copy of a kernel, from which any way can be readied at any time.
struct HostKernel {
  Memory values;
  Grid grid;
  std::uint64_t serial = new_serial();
};

struct ConvolutionTask {
  const Convolution sizes;
  const std::string label;                             // For profilers.
  std::shared_ptr<const HostKernel> kernel = nullptr;  // It is read and written atomically.

  std::size_t bytes_of(int grids) const {
    return static_cast<std::size_t>(grids) * sizes.grid_bytes();
  }
};

struct ConvolutionCall {
  struct Operand {
    Grid grid;
    const GridImage* image;
    bool on_gpu;
  };

  bool has_device_arrays() const { return in.on_gpu || out.on_gpu; }

  Operand in;
  Operand out;
  bool adds;
  void* programs_stream = nullptr;  // The work on this stream comes before the call.
};

// A method with the memory that it needs, and the kernel that it has.
struct ReadyMethod : Resource {
  void apply(const Grid& in, const Grid& out, bool adds) const {
    method->apply(spectrum.get(), scratch.get(), in, out, adds);
  }

  std::unique_ptr<ConvolutionMethod> method;
  Memory spectrum;
  Memory scratch;
  std::uint64_t kernel_serial = 0;
};

// As a Transformer is to a transform. One thread calls at a time, besides the way's own in
// `prepare`.
class WayConvolver : public Resource {
 public:
  // Returns at once.
  virtual void prepare(const Prepared& done) { done(std::nullopt); }
  // Gets ready for the task's present kernel, however long that takes.
  virtual Attempt load_kernel() = 0;
  virtual Attempt run(const ConvolutionCall& call, const std::optional<Budget>& budget) = 0;
};

}  // namespace fftlift
