#include "layout/fused_axes.hpp"

#include <algorithm>
#include <numeric>

#include "base/numbers.hpp"
#include "layout/line_pass.hpp"

namespace fftlift {
namespace {

// The rules below are fitted to a sweep of radices, lines and threads on an H100. Limiting the
// radices to save registers, prefetching the spectrum and splitting lines that fit all gain little
// or lose. Choosing a pass's threads by whether its blocks fill the card, instead of by its points,
// gains a tenth on a complex 512 x 512 but takes up to 1.6 times as long on thin grids.
constexpr std::int64_t blocks_that_fill_a_gpu = 256;
constexpr std::int64_t points_that_fill_a_gpu = 500000;
constexpr std::size_t shared_bytes_that_leave_room = 76 * kibibyte;
constexpr int points_that_fill_a_block = 512;

// Global memory costs about three stages. Unequal radices leave threads idle.
double cost_of(const std::vector<int>& radices, std::int64_t length) {
  const auto [least, most] = std::minmax_element(radices.begin(), radices.end());
  return static_cast<double>(length) * (static_cast<double>(radices.size()) + 3) *
         (1 + 0.01 * *most / *least);
}

// The cheapest transform with a length in [least, most]; empty if there is none.
std::vector<int> cheapest_radices(std::int64_t least, std::int64_t most) {
  std::vector<int> best;
  double best_cost = 0;
  std::vector<std::pair<std::vector<int>, std::int64_t>> open{{{8}, 8}, {{16}, 16}};
  while (!open.empty()) {
    const auto [radices, length] = std::move(open.back());
    open.pop_back();
    if (length > most) continue;
    if (length >= least && radices.size() > 1) {
      const double cost = cost_of(radices, length);
      if (best.empty() || cost < best_cost) std::tie(best, best_cost) = std::tie(radices, cost);
    } else if (radices.size() < LineFft::max_stages) {
      for (const int radix : LineFft::radices) {
        if (radices.size() > 1 && radix > radices.front()) break;
        std::vector<int>& longer = open.emplace_back(radices, length * radix).first;
        longer.insert(longer.begin(), radix);
      }
    }
  }
  return best;
}

class Chooser {
 public:
  Chooser(const Convolution& convolution, std::size_t shared_bytes)
      : convolution_(convolution),
        shared_bytes_(shared_bytes),
        element_bytes_(static_cast<std::int64_t>(2 * real_bytes(convolution.precision))) {}

  bool choose_radices(int a, FusedAxis& chosen) const {
    const Convolution::Axis& axis = convolution_.axes.at(static_cast<std::size_t>(a));
    const std::int64_t longest = static_cast<std::int64_t>(shared_bytes_) / line_bytes(a, 72) * 72;
    const auto fits = [&](bool twisted) {
      const auto least = divide_up<std::int64_t>(axis.least_period(), twisted ? 2 : 1);
      const std::int64_t most = axis.periodic ? least : 2 * least + 16;
      chosen = {cheapest_radices(least, std::min(most, longest)), twisted};
      return !chosen.radices.empty();
    };
    if (axis.periodic) return fits(false);
    if (a == 0) return fits(!convolution_.complex);
    return fits(false) || (is_last(a) && fits(true));
  }

  void choose_block(int a, std::int64_t inner_lines, std::int64_t lines, FusedAxis& chosen) const {
    const int length = chosen.length();
    for (; chosen.lines_log2 < 5; ++chosen.lines_log2) {
      const std::int64_t held = 1 << chosen.lines_log2;
      const auto doubled = static_cast<std::size_t>(2 * held * line_bytes(a, length));
      // A pass that transposes moves one element of each of its lines at a time.
      const std::int64_t run_bytes = is_last(a) ? 64 : held * element_bytes_;
      const bool has_room =
          doubled <= shared_bytes_that_leave_room && lines / (2 * held) >= blocks_that_fill_a_gpu;
      const bool gains = run_bytes < 64 || held * length < points_that_fill_a_block;
      if (held >= inner_lines || doubled > shared_bytes_ ||
          (run_bytes >= 32 && !(has_room && gains)))
        break;
    }

    // A small pass is over soonest with a thread for every butterfly; a large one, with none idle.
    const auto [least, most] = std::minmax_element(chosen.radices.begin(), chosen.radices.end());
    const bool large = lines * length > points_that_fill_a_gpu;
    const int butterflies = (length << chosen.lines_log2) / (large ? *most : *least);
    const int rounds = divide_up(butterflies, LinePass::max_threads);
    chosen.threads = round_up(divide_up(butterflies, rounds), 32);
  }

 private:
  bool is_last(int a) const { return a == convolution_.rank - 1; }

  std::int64_t line_bytes(int a, int length) const {
    const int components = is_last(a) ? std::max(convolution_.inputs, convolution_.outputs) : 1;
    return (length + length / 8) * element_bytes_ * components;
  }

  const Convolution& convolution_;
  const std::size_t shared_bytes_;
  const std::int64_t element_bytes_;
};

}  // namespace

int FusedAxis::length() const {
  return std::accumulate(radices.begin(), radices.end(), 1, std::multiplies<>());
}

std::optional<std::vector<FusedAxis>> choose_fused_axes(const Convolution& convolution,
                                                        std::size_t shared_bytes) {
  const Chooser chooser(convolution, shared_bytes);
  std::vector<FusedAxis> axes(static_cast<std::size_t>(convolution.rank));
  Extents extents = convolution.extents();
  for (std::size_t a = 0; a < axes.size(); ++a) {
    if (!chooser.choose_radices(static_cast<int>(a), axes[a])) return std::nullopt;
    const std::int64_t lines = volume_of(extents) / extents[a];
    const std::int64_t inner_lines = axes.size() > 1 ? extents[(a + 1) % axes.size()] : 1;
    chooser.choose_block(static_cast<int>(a), inner_lines, lines, axes[a]);
    extents[a] = axes[a].length();
    if (lines > INT32_MAX / Convolution::max_components) return std::nullopt;
  }
  // No transform here is shorter than 16, which is too much padding for a large, thin grid.
  const std::int64_t points = volume_of(extents);
  if (points > (1 << 18) && points > 2 * volume_of(smooth_periods(convolution)))
    return std::nullopt;
  return axes;
}

}  // namespace fftlift
