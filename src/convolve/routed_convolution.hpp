#pragma once

#include <cstdint>
#include <memory>

#include "convolve/grid_image.hpp"
#include "convolve/method.hpp"
#include "engine/engine.hpp"
#include "ways/gpu/transfer/job.hpp"

namespace fftlift {

// Our copy of a kernel, from which any way can be readied at any time.
struct HostKernel {
  Memory values;
  Grid grid;
  std::uint64_t serial = new_serial();
};

// One convolution of fixed sizes, run wherever the router sends it. One thread calls at a time,
// besides the GPU's background thread in `prepare`.
class RoutedConvolution final : public Work {
 public:
  RoutedConvolution(Engine& engine, const Convolution& convolution, RouteMode mode);
  ~RoutedConvolution() override;

  const Convolution& convolution() const { return convolution_; }

  // Readies the way that is likely to run the next call. The other follows when it is needed.
  void set_kernel(std::shared_ptr<const HostKernel> kernel, bool came_from_gpu);
  void apply(const Grid& in, const Grid& out, bool adds);

  void prepare(std::size_t way, const Prepared& done) override;

 private:
  struct Ready : Resource {
    std::unique_ptr<ConvolutionMethod> method;
    Memory spectrum;
    Memory scratch;
    Memory in_image;  // These two on the device only.
    Memory out_image;
    std::uint64_t kernel_serial = 0;

    void apply(const Grid& in, const Grid& out, bool adds) const {
      method->apply(spectrum.get(), scratch.get(), in, out, adds);
    }
  };

  class Applying;

  std::size_t bytes_of(int grids) const;
  void ready_cpu();
  void ready_gpu(GpuSession& session, const MakeFft& make_fft);
  void build_on_gpu(GpuSession& session, const MakeFft& make_fft);
  bool load_on_gpu(GpuSession& session);

  Engine& engine_;
  const Convolution convolution_;
  const Policy policy_;
  const std::string label_;  // For profilers.
  GridImages images_;
  // A result that is to be added comes here first, so that no failure can leave half a sum.
  Memory result_;
  std::shared_ptr<const HostKernel> kernel_;  // Read and written atomically.
  bool last_ran_on_gpu_ = false;
  std::atomic<Span> span_{Span::open};
  std::unique_ptr<Ready> cpu_;
  std::unique_ptr<Ready> gpu_;  // Touched only in a turn of the GPU.
  double device_seconds_ = 0;   // Of one call, once it is known.
};

}  // namespace fftlift
