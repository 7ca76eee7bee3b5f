#include "layout/side.hpp"

#include <algorithm>
#include <cstdlib>

namespace fftlift {

std::vector<std::size_t> memory_order(const Side& side) {
  std::vector<std::size_t> order;
  for (std::size_t a = side.axes.size(); a-- > 0;) {
    if (side.axes[a].n > 1 && side.axes[a].stride != 0) order.push_back(a);
  }
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::abs(side.axes[a].stride) < std::abs(side.axes[b].stride);
  });
  return order;
}

Walk walk_of(const Side& side) {
  Walk walk;
  walk.run = side.element_bytes;
  for (const std::size_t a : memory_order(side)) {
    const auto count = static_cast<std::size_t>(side.axes[a].n);
    const auto step = static_cast<std::size_t>(std::abs(side.axes[a].stride)) * side.element_bytes;
    if (side.axes[a].stride < 0) walk.start -= static_cast<std::ptrdiff_t>((count - 1) * step);
    if (walk.loops.empty() && step == walk.run) {
      walk.run *= count;
    } else if (!walk.loops.empty() && step == walk.loops.back().count * walk.loops.back().step) {
      walk.loops.back().count *= count;
    } else {
      walk.loops.push_back({count, step});
    }
  }
  return walk;
}

ImageStrides image_strides_of(const Side& side) {
  ImageStrides image{0, std::vector<std::int64_t>(side.axes.size(), 0)};
  std::int64_t inside = 1;
  for (const std::size_t a : memory_order(side)) {
    const bool reversed = side.axes[a].stride < 0;
    image.strides[a] = reversed ? -inside : inside;
    if (reversed) image.first += (side.axes[a].n - 1) * inside;
    inside *= side.axes[a].n;
  }
  return image;
}

bool overlaps_itself(const Side& side) {
  for (const auto& axis : side.axes) {
    if (axis.n > 1 && axis.stride == 0) return true;
  }
  const Walk walk = walk_of(side);
  std::size_t inner_span = walk.run;
  for (const auto& loop : walk.loops) {
    if (loop.step < inner_span) return true;
    inner_span += (loop.count - 1) * loop.step;
  }
  return false;
}

}  // namespace fftlift
