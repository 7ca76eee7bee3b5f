#include "layout/strided_array.hpp"

#include <algorithm>
#include <cstdlib>

namespace fftlift {
namespace {

StridedArray array_of(const Problem& problem, std::ptrdiff_t Dim::*stride, bool complex,
                      std::int64_t to_imaginary) {
  StridedArray array{{}, real_bytes(problem.precision) * (complex && !problem.split ? 2 : 1)};
  for (const auto* dims : {&problem.batch, &problem.dims}) {
    for (const Dim& dim : *dims) array.axes.push_back({dim.n, dim.*stride});
  }
  if (complex && has_half_spectrum(problem.kind) && !problem.dims.empty()) {
    array.axes.back().n = array.axes.back().n / 2 + 1;
  }
  if (complex && problem.split) array.axes.push_back({2, to_imaginary});
  return array;
}

// Looks for moves along the axes that add up to no distance. Nested axes take one step each.
class RoundTripSearch {
 public:
  explicit RoundTripSearch(const StridedArray& array) {
    std::int64_t reach = 0;
    for (const std::size_t a : memory_order(array)) {
      axes_.push_back({array.axes[a].n - 1, std::abs(array.axes[a].stride), reach});
      reach += axes_.back().most_moves * axes_.back().stride;
    }
  }

  bool may_exist() {
    for (std::size_t a = 0; a < axes_.size(); ++a) push_moves(a, 0, 1);
    for (int budget = 1 << 20; !open_.empty(); --budget) {
      Moves& moves = open_.back();
      if (moves.axis == 0 || budget == 0) return true;
      const std::size_t inner = moves.axis - 1;
      const std::int64_t distance = moves.distance + moves.next * axes_[moves.axis].stride;
      if (moves.next++ == moves.last) open_.pop_back();
      push_moves(inner, distance, -axes_[inner].most_moves);
    }
    return false;
  }

 private:
  struct Axis {
    std::int64_t most_moves, stride, reach_inside;
  };
  struct Moves {
    std::size_t axis;
    std::int64_t distance, next, last;
  };

  // Those along one axis that end near enough to the start for the axes inside it to return.
  void push_moves(std::size_t a, std::int64_t distance, std::int64_t fewest) {
    const Axis& axis = axes_[a];
    const auto most_within = [&](std::int64_t room) {
      return room / axis.stride - (room % axis.stride < 0 ? 1 : 0);
    };
    const std::int64_t first = std::max(fewest, -most_within(axis.reach_inside + distance));
    const std::int64_t last = std::min(axis.most_moves, most_within(axis.reach_inside - distance));
    if (first <= last) open_.push_back({a, distance, first, last});
  }

  std::vector<Axis> axes_;
  std::vector<Moves> open_;
};

}  // namespace

StridedArray input_of(const Problem& problem, std::int64_t to_imaginary) {
  return array_of(problem, &Dim::in_stride, has_complex_input(problem.kind), to_imaginary);
}

StridedArray output_of(const Problem& problem, std::int64_t to_imaginary) {
  return array_of(problem, &Dim::out_stride, has_complex_output(problem.kind), to_imaginary);
}

std::vector<std::size_t> memory_order(const StridedArray& array) {
  std::vector<std::size_t> order;
  for (std::size_t a = array.axes.size(); a-- > 0;) {
    if (array.axes[a].n > 1 && array.axes[a].stride != 0) order.push_back(a);
  }
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::abs(array.axes[a].stride) < std::abs(array.axes[b].stride);
  });
  return order;
}

ByteRuns runs_of(const StridedArray& array) {
  ByteRuns runs;
  runs.run = array.element_bytes;
  for (const std::size_t a : memory_order(array)) {
    const auto count = static_cast<std::size_t>(array.axes[a].n);
    const auto step =
        static_cast<std::size_t>(std::abs(array.axes[a].stride)) * array.element_bytes;
    if (array.axes[a].stride < 0) runs.start -= static_cast<std::ptrdiff_t>((count - 1) * step);
    if (runs.loops.empty() && step == runs.run) {
      runs.run *= count;
    } else if (!runs.loops.empty() && step == runs.loops.back().count * runs.loops.back().step) {
      runs.loops.back().count *= count;
    } else {
      runs.loops.push_back({count, step});
    }
  }
  return runs;
}

ImageStrides image_strides_of(const StridedArray& array) {
  ImageStrides image{0, std::vector<std::int64_t>(array.axes.size(), 0)};
  std::int64_t inside = 1;
  for (const std::size_t a : memory_order(array)) {
    const bool reversed = array.axes[a].stride < 0;
    image.strides[a] = reversed ? -inside : inside;
    if (reversed) image.first += (array.axes[a].n - 1) * inside;
    inside *= array.axes[a].n;
  }
  return image;
}

bool overlaps_itself(const StridedArray& array) {
  for (const auto& axis : array.axes) {
    if (axis.n > 1 && axis.stride == 0) return true;
  }
  return RoundTripSearch(array).may_exist();
}

}  // namespace fftlift
