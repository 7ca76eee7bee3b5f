// A pass on our own kernels.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/numbers.hpp"
#include "fft/lane_twiddles.hpp"
#include "fft/line_plan.hpp"
#include "layout/axis_passes.hpp"
#include "ways/cpu/line_runner.hpp"

namespace fftlift {

template <class Real>
class LaneLines final : public LineRunner<Real> {
 public:
  // `roots` are those of the whole line, if this is a pass of a folded one.
  LaneLines(const AxisPasses::Pass& pass, const LaneKernels& kernels, bool is_large,
            const RootTables<double>* roots)
      : kernels_(kernels), plan_(pass.line, kernels, {pass.hands}), prefetches_(is_large) {
    // Rows that lie far apart each cost a page's address and their ends' lines of the cache.
    const auto far = [](std::ptrdiff_t stride) { return std::abs(stride) >= far_reals; };
    if (prefetches_ && (far(pass.along.from) || far(pass.along.to))) {
      const auto row_bytes =
          static_cast<std::size_t>(kernels.vector_bytes) * (pass.from.is_complex ? 2 : 1);
      groups_ = static_cast<int>(std::clamp<std::size_t>(bytes_of_a_block / plan_.buffer_bytes(), 1,
                                                         bytes_of_a_row / row_bytes));
    }
    if (pass.twiddle != 0) twiddles_.emplace(*roots, pass.twiddle, pass.along.n, lanes());
  }

  // A piece still has a whole vector when it begins later, to be aligned.
  std::ptrdiff_t granule() const override { return std::max(groups_, 2) * lanes(); }
  std::size_t buffer_bytes() const override {
    return static_cast<std::size_t>(groups_ + 1) * plan_.buffer_bytes();
  }

  void run(LineSet<Real>& lines, std::byte* buffer) const override {
    lines.groups = groups_;
    lines.prefetches = prefetches_ && lines.ahead == nullptr;
    if (twiddles_) lines.twiddles = twiddles_->table();
    kernels_in<Real>(kernels_).transform(plan_.steps(), lines, buffer);
  }

 private:
  static constexpr std::size_t bytes_of_a_block = 256 * kibibyte;
  static constexpr std::size_t bytes_of_a_row = 512;
  static constexpr std::ptrdiff_t far_reals = 4096 / sizeof(Real);

  std::ptrdiff_t lanes() const { return lanes_of<Real>(kernels_); }

  const LaneKernels& kernels_;
  const LinePlan<Real> plan_;
  const bool prefetches_;
  int groups_ = 1;
  std::optional<LaneTwiddles<Real>> twiddles_;
};

}  // namespace fftlift
