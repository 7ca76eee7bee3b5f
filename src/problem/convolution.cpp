#include "problem/convolution.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/error.hpp"

namespace fftlift {
std::int64_t Convolution::Axis::least_period() const {
  return periodic ? n : n + std::max(reach_down(), reach_up());
}

std::size_t Convolution::kernel_bytes() const {
  return static_cast<std::size_t>(axes[0].kernel_n * axes[1].kernel_n * axes[2].kernel_n *
                                  pairs()) *
         element_bytes();
}

bool operator==(const Convolution& a, const Convolution& b) {
  const auto same = [](const Convolution::Axis& x, const Convolution::Axis& y) {
    return std::tie(x.n, x.periodic, x.kernel_n, x.centre) ==
           std::tie(y.n, y.periodic, y.kernel_n, y.centre);
  };
  return std::tie(a.precision, a.rank, a.inputs, a.outputs, a.complex) ==
             std::tie(b.precision, b.rank, b.inputs, b.outputs, b.complex) &&
         std::equal(a.axes.begin(), a.axes.end(), b.axes.begin(), same);
}

void check_extents(const Extents& extents, const std::string& name) {
  double elements = 1;
  for (const std::int64_t n : extents) {
    if (n < 1) reject_argument(name + " has a size of " + std::to_string(n) + "; sizes start at 1");
    elements *= static_cast<double>(n);
  }
  if (elements > 0x1p36) {
    throw Error(name + " has more than 2^36 elements, which no memory holds",
                Status::out_of_memory);
  }
}

std::int64_t smooth_from(std::int64_t least) {
  std::int64_t best = INT64_MAX;
  for (std::int64_t sevens = 1; sevens < 7 * least; sevens *= 7) {
    for (std::int64_t fives = sevens; fives < 7 * least; fives *= 5) {
      for (std::int64_t odd = fives; odd < 7 * least; odd *= 3) {
        std::int64_t n = odd;
        while (n < least) n *= 2;
        best = std::min(best, n);
      }
    }
  }
  return best;
}

Extents smooth_periods(const Convolution& convolution) {
  Extents periods{};
  for (std::size_t a = 0; a < periods.size(); ++a) {
    const std::int64_t least = periods[a] = convolution.axes[a].least_period();
    // An even length costs half as much along the real axis, and no more along the others.
    if (!convolution.axes[a].periodic && least > 1) periods[a] = 2 * smooth_from((least + 1) / 2);
  }
  return periods;
}

Grid dense_grid(void* data, const Extents& extents) {
  return {data, {1, extents[0], extents[0] * extents[1]}, volume_of(extents)};
}

AxisOrder::AxisOrder(const Extents& extents) {
  std::iota(sources_.begin(), sources_.end(), 0);
  const auto* const units = std::stable_partition(sources_.begin(), sources_.end(),
                                                  [&](std::size_t a) { return extents[a] > 1; });
  rank_ = std::max(1, static_cast<int>(units - sources_.data()));
}

Convolution AxisOrder::of(const Convolution& convolution) const {
  Convolution ordered = convolution;
  ordered.rank = rank_;
  for (std::size_t a = 0; a < sources_.size(); ++a) ordered.axes[a] = convolution.axes[sources_[a]];
  return ordered;
}

Grid AxisOrder::of(const Grid& grid) const {
  Grid ordered = grid;
  for (std::size_t a = 0; a < sources_.size(); ++a) ordered.stride[a] = grid.stride[sources_[a]];
  return ordered;
}

Problem problem_of(const Convolution& convolution, const Extents& extents) {
  return dense_problem(convolution.precision, convolution.complex ? Kind::c2c : Kind::r2c,
                       {extents.rend() - convolution.rank, extents.rend()}, convolution.pairs());
}

}  // namespace fftlift
