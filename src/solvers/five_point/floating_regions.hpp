#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <queue>
#include <vector>

namespace fftlift::rrb {

// Connected points whose rows all sum to 0, as with walls all round. A constant on them is a null
// vector.
struct Region {
  std::vector<std::int32_t> points;
  bool is_tied_by_rounding = false;  // It has couplings to the rest, but too weak for its own rows.
};

template <class Real>
class FloatingRegions {
 public:
  FloatingRegions(const std::vector<Real>& centre, const std::vector<Real>& east,
                  const std::vector<Real>& north, std::size_t nx, Real strongest_coupling)
      : centre_(centre),
        east_(east),
        north_(north),
        nx_(nx),
        grip_(centre.size()),
        full_grip_(
            std::max(8 * least_share * strongest_coupling, std::numeric_limits<Real>::min())) {}

  std::vector<Region> find() {
    if (sweep()) return {};
    spread();
    std::vector<Region> regions;
    std::vector<bool> seen(grip_.size());
    for (std::size_t first = 0; first < grip_.size(); ++first) {
      if (is_held(first) || seen[first]) continue;
      seen[first] = true;
      Region& region = regions.emplace_back(Region{{static_cast<std::int32_t>(first)}});
      for (std::size_t next = 0; next < region.points.size(); ++next) {
        for_each_link(static_cast<std::size_t>(region.points[next]), [&](std::size_t j, Real) {
          region.is_tied_by_rounding |= is_held(j);
          if (is_held(j) || seen[j]) return;
          seen[j] = true;
          region.points.push_back(static_cast<std::int32_t>(j));
        });
      }
    }
    return regions;
  }

 private:
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  // Of a point's centre. With a weaker grip, rounding sets its level.
  static constexpr Real least_share = (sizeof(Real) == sizeof(double) ? 512 : 8) * epsilon;

  template <class Visit>
  void for_each_link(std::size_t i, Visit visit) const {
    if (i >= 1 && east_[i - 1] != 0) visit(i - 1, east_[i - 1]);
    if (i >= nx_ && north_[i - nx_] != 0) visit(i - nx_, north_[i - nx_]);
    if (east_[i] != 0) visit(i + 1, east_[i]);
    if (north_[i] != 0) visit(i + nx_, north_[i]);
  }
  Real grip_through(std::size_t from, Real link) const {
    return std::min(grip_[from], std::abs(link));
  }
  bool is_held(std::size_t i) const {
    return grip_[i] == full_grip_ || grip_[i] > least_share * centre_[i];
  }

  // Returns whether that settles all points, as it does for most matrices.
  bool sweep() {
    bool all_held = true;
    for (std::size_t i = 0; i < grip_.size(); ++i) {
      if (i >= nx_) grip_[i] = grip_through(i - nx_, north_[i - nx_]);
      if (grip_[i] == full_grip_) continue;
      if (i >= 1) grip_[i] = std::max(grip_[i], grip_through(i - 1, east_[i - 1]));
      double sum = centre_[i];
      for_each_link(i, [&](std::size_t, Real link) { sum += link; });
      if (centre_[i] == 0 || std::abs(sum) > 2 * epsilon * centre_[i]) grip_[i] = full_grip_;
      all_held = all_held && is_held(i);
    }
    return all_held;
  }

  // Dijkstra's method for the widest paths.
  void spread() {
    std::priority_queue<std::pair<Real, std::size_t>> improved;
    const auto pass_on = [&](std::size_t i) {
      for_each_link(i, [&](std::size_t j, Real link) {
        if (grip_through(i, link) > grip_[j]) improved.emplace(grip_[j] = grip_through(i, link), j);
      });
    };
    for (std::size_t i = 0; i < grip_.size(); ++i) pass_on(i);
    while (!improved.empty()) {
      const auto [grip, i] = improved.top();
      improved.pop();
      if (grip == grip_[i]) pass_on(i);
    }
  }

  const std::vector<Real>&centre_, &east_, &north_;
  const std::size_t nx_;
  // The weakest coupling on a point's best path to a row that does not sum to 0,
  std::vector<Real> grip_;
  const Real full_grip_;  // up to this, which holds any point.
};

}  // namespace fftlift::rrb
