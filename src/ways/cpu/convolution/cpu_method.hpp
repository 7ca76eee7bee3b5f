// The convolver's method on the CPU, with any idle cores. No result depends on how many they are.
#pragma once

#include <algorithm>

#include "base/crew.hpp"
#include "base/guest.hpp"
#include "device/convolution_kernels.hpp"
#include "ways/convolution_method.hpp"
#include "ways/cpu/convolution/lane_convolution.hpp"

namespace fftlift {

template <class Element>
class CpuMethod final : public ConvolutionMethod {
 public:
  using Real = RealOf<Element>;

  CpuMethod(const Convolution& convolution, Crew& crew, int vector_bits)
      : crew_(crew),
        convolution_(convolution),
        periods_(smooth_periods(convolution)),
        lanes_(convolution.extents(), periods_, kernels_for(vector_bits)) {}

  Needs needs() const override {
    return {
        lanes_.spectrum_bytes() * static_cast<std::size_t>(convolution_.pairs()),
        lanes_.scratch_bytes(std::max(convolution_.inputs, convolution_.outputs), most_threads_),
        lanes_.load_scratch_bytes(most_threads_) +
            static_cast<std::size_t>(volume_of(periods_)) * sizeof(Element),
        1 / static_cast<double>(volume_of(periods_)), lanes_.lanes()};
  }

  void load(const Grid& kernel, std::byte* spectrum, std::byte* scratch) override {
    auto* const period =
        reinterpret_cast<Element*>(scratch + lanes_.load_scratch_bytes(most_threads_));
    in_shift([&](ShareOut share_out) {
      for (int pair = 0; pair < convolution_.pairs(); ++pair, spectrum += lanes_.spectrum_bytes()) {
        const auto wrap =
            wrap_kernel<Element>(convolution_, kernel, pair, periods_, needs().scale, period);
        share_out(periods_[1] * periods_[2], [&](std::int64_t row, int /*worker*/) {
          const std::int64_t y = row % periods_[1];
          const std::int64_t z = row / periods_[1];
          for (std::int64_t x = 0; x < periods_[0]; ++x)
            period[row * periods_[0] + x] = wrap.at(x, y, z);
        });
        lanes_.load(share_out, period, spectrum, scratch);
      }
    });
  }

  void apply(std::byte* spectrum, std::byte* scratch, const Grid& in, const Grid& out,
             bool adds) override {
    Product<Real> product{convolution_.inputs, convolution_.outputs, {}};
    for (int pair = 0; pair < convolution_.pairs(); ++pair, spectrum += lanes_.spectrum_bytes())
      product.spectra[pair] = reinterpret_cast<const Real*>(spectrum);
    in_shift([&](ShareOut share_out) { lanes_.apply(share_out, product, in, out, adds, scratch); });
  }

 private:
  static constexpr std::int64_t points_for_a_thread = 1 << 15;

  // Lanes without a row would only take memory.
  const LaneKernels& kernels_for(int vector_bits) const {
    const std::int64_t rows = fold_of(periods_) * periods_[1] * periods_[2];
    return lane_kernels_up_to(static_cast<int>(std::min<std::int64_t>(vector_bits, 64 * rows)));
  }

  void in_shift(FunctionRef<void(ShareOut)> work) {
    Crew::Shift shift(crew_, most_threads_, span_of(volume_of(periods_)));
    std::optional<CallerStateGuard> guard;
    if (shift.threads() > 1) guard.emplace();
    work([&](std::int64_t pieces, Crew::Shift::Piece piece) { shift.share_out(pieces, piece); });
  }

  Crew& crew_;
  const Convolution convolution_;
  const Extents periods_;
  const LaneConvolution<Element> lanes_;
  const int most_threads_ = static_cast<int>(
      std::clamp<std::int64_t>(std::min(volume_of(periods_) / points_for_a_thread, lanes_.bands()),
                               1, crew_.most_threads()));
};

}  // namespace fftlift
