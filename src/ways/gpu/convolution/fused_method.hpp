// A convolution that runs wholly in our own kernels. In d dimensions it is 2 d - 1 launches of one
// kernel: a forward pass along each axis but the last; then forward, multiply and inverse along the
// last; then the inverse passes. A block holds a few lines in shared memory. Padding exists only
// there, so rows of zeros are neither stored nor transformed, and cropped rows are never computed.
// Passes transpose as they store, at least 32 bytes at a time.
//
// cuFFT's callbacks could fold in the padding and the multiply, but cannot skip rows or join a
// forward pass to an inverse one, which is where the gain is. VkFFT does both, but compiles for
// each size at run time, which takes far longer than a solve. Our kernel takes its radices, 2 to
// 16, as arguments, so set-up compiles nothing.
#pragma once

#include "device/convolution_kernels.hpp"
#include "layout/fused_plan.hpp"
#include "ways/convolution_method.hpp"
#include "ways/gpu/convolution/line_block.hpp"
#include "ways/gpu/session.hpp"

namespace fftlift {

template <class Element>
class FusedMethod final : public ConvolutionMethod {
 public:
  FusedMethod(const Convolution& convolution, const std::vector<FusedAxis>& axes,
              GpuSession& session)
      : convolution_(convolution),
        plan_(convolution, axes),
        stream_(session.stream()),
        tables_(session.allocate(plan_.tables().size())) {
    session.put(tables_.get(), plan_.tables().data(), plan_.tables().size());
  }

  Needs needs() const override {
    return {plan_.spectrum_bytes(), plan_.scratch_bytes(),
            plan_.kernel_scratch_bytes() +
                static_cast<std::size_t>(volume_of(plan_.periods())) * sizeof(Element),
            plan_.kernel_scale()};
  }

  void load(const Grid& kernel, std::byte* spectrum, std::byte* scratch) override {
    std::byte* const laid_out = scratch + plan_.kernel_scratch_bytes();
    for (int pair = 0; pair < convolution_.pairs(); ++pair) {
      auto wrap = wrap_kernel<Element>(convolution_, kernel, pair, plan_.periods(),
                                       plan_.kernel_scale(), laid_out);
      wrap.x.twisted = plan_.is_twisted(0);
      wrap.y.twisted = plan_.is_twisted(1);
      wrap.z.twisted = plan_.is_twisted(2);
      stream_.launch(ConvolutionKernels::of(wrap));
      queue(plan_.kernel_passes({tables_.get(), spectrum, scratch}, laid_out, pair));
    }
  }

  void apply(std::byte* spectrum, std::byte* scratch, const Grid& in, const Grid& out,
             bool adds) override {
    queue(plan_.passes({tables_.get(), spectrum, scratch}, in, out, adds));
  }

 private:
  void queue(const LinePasses& passes) {
    for (const LinePass& pass : passes)
      stream_.launch(LineKernels::of(LineKernel<RealOf<Element>>{pass, {}}));
  }

  const Convolution convolution_;
  const FusedPlan plan_;
  Stream& stream_;
  const Memory tables_;
};

}  // namespace fftlift
