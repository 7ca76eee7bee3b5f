#include "layout/block_shape.hpp"

#include <array>
#include <vector>

namespace fftlift {
namespace {

constexpr int longest_block_axis = 1000;
constexpr std::int64_t most_block_elements = 1 << 14;

// The work along the other axis counts as two stages.
int block_cost_of(const BlockAxis& axis) { return axis.length * (axis.stages + 2); }

BlockAxis block_axis_with(const std::array<int, BlockAxis::most_stages>& radices) {
  BlockAxis axis;
  for (const int radix : radices) axis.length *= radix;
  int groups = 1;
  for (const int& radix : radices) {
    if (radix == 1 && &radix != &radices.back()) continue;
    axis.groups[axis.stages] = static_cast<std::uint8_t>(groups);
    axis.radix[axis.stages] = static_cast<std::uint8_t>(radix);
    groups *= radix;
    axis.stride[axis.stages++] = Divisor(axis.length / groups);
  }
  return axis;
}

// The cheapest transform from each length on.
std::vector<BlockAxis> cheapest_block_axes() {
  constexpr int most = BlockAxis::most_radix;
  std::vector<BlockAxis> best(longest_block_axis + 1, block_axis_with({most, most, most}));
  for (int a = 1; a <= most; ++a) {
    for (int b = a; b <= most; ++b) {
      for (int c = b; c <= most; ++c) {
        const BlockAxis axis = block_axis_with({a, b, c});
        for (auto from = best.begin(); from <= best.begin() + axis.length; ++from) {
          if (block_cost_of(axis) <= block_cost_of(*from)) *from = axis;
        }
      }
    }
  }
  return best;
}

}  // namespace

std::optional<BlockShape> BlockShape::of(std::int64_t mx, std::int64_t my) {
  static const std::vector<BlockAxis> axes = cheapest_block_axes();
  if (mx > longest_block_axis || 2 * my - 1 > longest_block_axis || mx * my > most_block_elements)
    return std::nullopt;
  BlockShape shape{axes[static_cast<std::size_t>(mx)], axes[static_cast<std::size_t>(2 * my - 1)]};
  shape.x.elements = static_cast<int>(mx);
  shape.y.elements = static_cast<int>(my);
  return shape;
}

}  // namespace fftlift
