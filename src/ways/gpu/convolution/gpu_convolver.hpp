#pragma once

#include <atomic>

#include "ways/convolver.hpp"
#include "ways/gpu/gpu.hpp"

namespace fftlift {

// The method is fused if the sizes suit, and otherwise has three steps.
std::unique_ptr<ConvolutionMethod> make_device_method(const Convolution& convolution,
                                                      GpuSession& session, const MakeFft& make_fft);

// It adds only to an output on the GPU, since a failure could leave half a sum on the host.
class GpuConvolver final : public WayConvolver {
 public:
  GpuConvolver(Gpu& gpu, const ConvolutionTask& task) : gpu_(gpu), task_(task) {}
  ~GpuConvolver() override { gpu_.discard(std::move(ready_)); }

  void prepare(const Prepared& done) override;
  Attempt load_kernel() override;
  Attempt run(const ConvolutionCall& call, const std::optional<Budget>& budget) override;

 private:
  struct Ready : ReadyMethod {
    Memory in_image;
    Memory out_image;
  };

  void get_ready(GpuSession& session, const MakeFft& make_fft);
  void build(GpuSession& session, const MakeFft& make_fft);
  bool load(GpuSession& session);
  Attempt on_host_arrays(GpuSession& session, const ConvolutionCall& call);
  Attempt on_device_arrays(GpuSession& session, const ConvolutionCall& call);

  Gpu& gpu_;
  const ConvolutionTask& task_;
  std::atomic<Span> span_{Span::open};
  std::unique_ptr<Ready> ready_;  // It is touched only in a turn of the GPU.
  double device_seconds_ = 0;     // Of one call, once it is known.
};

}  // namespace fftlift
