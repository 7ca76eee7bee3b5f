// A convolution in three steps: pad and transform, multiply, and transform and crop.
#pragma once

#include <algorithm>

#include "device/convolution_kernels.hpp"
#include "device/spectrum_kernels.hpp"
#include "ways/convolution_method.hpp"
#include "ways/gpu/session.hpp"

namespace fftlift {

template <class Element>
class ThreeStepMethod final : public ConvolutionMethod {
 public:
  using Real = RealOf<Element>;

  ThreeStepMethod(const Convolution& convolution, GpuSession& session, const MakeFft& make_fft)
      : convolution_(convolution),
        periods_(smooth_periods(convolution)),
        inverse_shape_(shape_of(convolution, periods_, backward_sign)),
        pair_bytes_(inverse_shape_.input_bytes()),
        stream_(session.stream()) {
    // This is checked before any time goes into plans.
    session.store().require_room(3 * pair_bytes_);
    forward_ = session.store().provide_fft(shape_of(convolution, periods_, forward_sign), make_fft);
    inverse_ = session.store().provide_fft(inverse_shape_, make_fft);
    work_at_ = aligned(inverse_shape_.output_bytes());
    spectra_at_ = work_at_ + aligned(std::max(forward_->work_bytes(), inverse_->work_bytes()));
  }

  Needs needs() const override {
    const int components = std::max(convolution_.inputs, convolution_.outputs);
    return {bytes_of(convolution_.pairs()), spectra_at_ + bytes_of(components), spectra_at_,
            1 / static_cast<double>(volume_of(periods_))};
  }

  void load(const Grid& kernel, std::byte* spectrum, std::byte* scratch) override {
    for (int pair = 0; pair < convolution_.pairs(); ++pair) {
      stream_.launch(ConvolutionKernels::of(
          wrap_kernel<Element>(convolution_, kernel, pair, periods_, needs().scale, scratch)));
      forward_->queue(stream_, forward_sign, scratch, spectrum + bytes_of(pair),
                      scratch + work_at_);
    }
  }

  void apply(std::byte* spectrum, std::byte* scratch, const Grid& in, const Grid& out,
             bool adds) override {
    std::byte* const spectra = scratch + spectra_at_;
    std::byte* const work = scratch + work_at_;
    for (int c = 0; c < convolution_.inputs; ++c) {
      stream_.launch(ConvolutionKernels::of(Pad<Element>{padding(in, c, scratch)}));
      forward_->queue(stream_, forward_sign, scratch, spectra + bytes_of(c), work);
    }
    stream_.launch(ConvolutionKernels::of(MultiplySpectra<Real>{
        static_cast<std::int64_t>(pair_bytes_ / sizeof(Complex<Real>)), convolution_.inputs,
        convolution_.outputs, reinterpret_cast<Complex<Real>*>(spectrum),
        reinterpret_cast<Complex<Real>*>(spectra)}));
    for (int c = 0; c < convolution_.outputs; ++c) {
      if (!is_complex<Element>) {
        stream_.launch(SpectrumKernels::of(Symmetrize<Real>{
            inverse_shape_, reinterpret_cast<Complex<Real>*>(spectra + bytes_of(c))}));
      }
      inverse_->queue(stream_, backward_sign, spectra + bytes_of(c), scratch, work);
      stream_.launch(ConvolutionKernels::of(Crop<Element>{padding(out, c, scratch), adds}));
    }
  }

 private:
  static std::size_t aligned(std::size_t bytes) { return round_up<std::size_t>(bytes, 256); }
  std::size_t bytes_of(int spectra) const {
    return static_cast<std::size_t>(spectra) * pair_bytes_;
  }

  Padding<Element> padding(const Grid& grid, int component, std::byte* padded) const {
    return padding_of<Element>(grid, component, convolution_.extents(), periods_, padded);
  }

  const Convolution convolution_;
  const Extents periods_;
  const FftShape inverse_shape_;
  const std::size_t pair_bytes_;
  Stream& stream_;
  std::shared_ptr<Fft> forward_;
  std::shared_ptr<Fft> inverse_;
  // The scratch has one padded grid, then cuFFT's work area, then the components' spectra.
  std::size_t work_at_ = 0;
  std::size_t spectra_at_ = 0;
};

}  // namespace fftlift
