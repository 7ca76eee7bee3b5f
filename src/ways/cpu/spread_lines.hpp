// A pass on dense complex lines that are long enough to fill the lanes one at a time. See
// fft/lanes/spread.hpp.
#pragma once

#include <algorithm>

#include "ways/cpu/lane_lines.hpp"

namespace fftlift {

template <class Real>
class SpreadLines final : public LineRunner<Real> {
 public:
  // This assumes arrays whose real and imaginary parts are interleaved.
  static bool suits(const AxisPasses::Pass& pass, const LaneKernels& kernels) {
    const std::ptrdiff_t lanes = lanes_of<Real>(kernels);
    const std::ptrdiff_t m = pass.along.n / lanes;
    // The last vector of the first stage overlaps the one before it. Parts of two short stages
    // spend their time on calls.
    const bool wastes_little = m >= lanes && 10 * round_up(m, lanes) <= 13 * m &&
                               (m <= (kernels.registers > 16 ? 16 : 12) || m >= 25);
    return pass.along.from == 2 && pass.along.to == 2 && pass.twiddle == 0 && pass.hands == 1 &&
           pass.along.n % lanes == 0 && wastes_little && suits_lanes(pass.line);
  }

  SpreadLines(const AxisPasses::Pass& pass, const LaneKernels& kernels, bool is_large)
      : kernels_(kernels), plan_(part_of(pass.line), kernels), prefetches_(is_large) {
    const std::ptrdiff_t m = pass.along.n / lanes_;
    const Roots root(pass.along.n, pass.line.sign);
    twiddles_ = allocate_on_host(
        static_cast<std::size_t>(2 * round_up<std::ptrdiff_t>(m, lanes_) * lanes_) * sizeof(Real));
    auto* to = reinterpret_cast<Real*>(twiddles_.get());
    spreading_ = {to, pass.line.sign == forward_sign};
    for (std::ptrdiff_t next = 0; next < m; next += lanes_) {
      for (std::ptrdiff_t k = 0; k < lanes_; ++k, to += lanes_) {
        for (int lane = 0; lane < lanes_; ++lane, ++to) {
          const std::ptrdiff_t j = std::min(next, m - lanes_) + number_in_lane<Real>(lane, lanes_);
          const Complex<long double> w = root[j * k] * static_cast<long double>(pass.line.scale);
          to[0] = static_cast<Real>(w.re);
          to[lanes_] = static_cast<Real>(w.im);
        }
      }
    }
  }

  std::ptrdiff_t granule() const override { return groups_; }
  std::size_t buffer_bytes() const override {
    return static_cast<std::size_t>(groups_) * plan_.buffer_bytes();
  }

  void run(LineSet<Real>& lines, std::byte* buffer) const override {
    lines.groups = groups_;
    lines.prefetches = prefetches_ && lines.ahead == nullptr;
    kernels_in<Real>(kernels_).spread(plan_.steps(), spreading_, lines, buffer);
  }

 private:
  Problem part_of(Problem line) const {
    line.dims[0].n /= lanes_;
    line.scale = 1;
    return line;
  }

  const LaneKernels& kernels_;
  const int lanes_ = static_cast<int>(lanes_of<Real>(kernels_));
  const LinePlan<Real> plan_;
  const bool prefetches_;
  const int groups_ = static_cast<int>(divide_up(6 * kibibyte, plan_.buffer_bytes()));
  Memory twiddles_;
  Spreading<Real> spreading_;
};

}  // namespace fftlift
