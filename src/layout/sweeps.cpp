#include "layout/sweeps.hpp"

#include <algorithm>
#include <optional>

#include "base/numbers.hpp"

namespace fftlift {
namespace {

using Pass = AxisPasses::Pass;
using Loop = AxisPasses::Loop;

constexpr std::int64_t bytes_of_a_piece = 64 * kibibyte;
// Passes share slabs of the first size, and of the second if that leaves threads enough pieces.
constexpr std::int64_t bytes_of_a_small_slab = 128 * kibibyte;
constexpr std::int64_t bytes_of_a_large_slab = 4 * mebibyte;
constexpr std::int64_t pieces_for_threads = 32;

std::int64_t turns_of(const Pass& pass, std::size_t begin, std::size_t end) {
  std::int64_t turns = 1;
  for (std::size_t d = begin; d < end; ++d) turns *= pass.loops[d].n;
  return turns;
}

// Returns the bytes that one turn of the loop at this depth covers.
std::int64_t bytes_within(const Pass& pass, std::size_t depth) {
  return turns_of(pass, depth + 1, pass.loops.size()) * pass.along.n *
         static_cast<std::int64_t>(real_bytes(pass.line.precision)) *
         (pass.line.kind == Kind::c2c ? 2 : 1);
}

// The least depth at which these passes can share slabs.
std::optional<std::size_t> depth_of_slabs(const Pass* first, const Pass* end) {
  for (std::size_t depth = 0; depth < first->loops.size(); ++depth) {
    std::int64_t bytes = 0;
    for (const Pass* pass = first; pass < end; ++pass) {
      // Cutting between lines that lie side by side would waste most of each line of the cache.
      if (depth >= pass->loops.size() || pass->loops[depth].dim != first->loops[depth].dim ||
          pass->loops[depth].n != first->loops[depth].n ||
          std::abs(pass->loops[depth].to) < std::abs(pass->along.to) ||
          std::abs(pass->loops[depth].from) < std::abs(pass->along.from))
        return std::nullopt;
      bytes = std::max(bytes, bytes_within(*pass, depth));
    }
    if (bytes <= bytes_of_a_small_slab ||
        (bytes <= bytes_of_a_large_slab && turns_of(*first, 0, depth + 1) >= pieces_for_threads))
      return depth;
  }
  return std::nullopt;
}

void join_loops_from(std::size_t first, std::vector<Loop>& loops) {
  for (std::size_t d = loops.size(); d-- > first + 1;) {
    const Loop inner = loops[d];
    Loop& outer = loops[d - 1];
    if (inner.n != 1 && (outer.from != inner.n * inner.from || outer.to != inner.n * inner.to ||
                         outer.spare != inner.n * inner.spare))
      continue;
    if (inner.n != 1) outer = {outer.n * inner.n, inner.from, inner.to, inner.spare};
    loops.erase(loops.begin() + static_cast<std::ptrdiff_t>(d));
  }
}

}  // namespace

std::vector<Sweep> cut_into_sweeps(std::vector<Pass>& passes,
                                   const std::vector<std::ptrdiff_t>& granules) {
  std::vector<Sweep> sweeps;
  for (std::size_t first = 0; first < passes.size(); first = sweeps.back().end_pass) {
    Sweep sweep{first, first + 1, 0, 1, 1, 1};
    for (std::size_t end = first + 2; end <= passes.size(); ++end) {
      const auto depth = depth_of_slabs(&passes[first], passes.data() + end);
      if (!depth) break;
      sweep.end_pass = end;
      sweep.depth = *depth;
    }
    const bool is_alone = sweep.end_pass == first + 1;
    for (std::size_t p = first; p < sweep.end_pass; ++p)
      join_loops_from(is_alone ? 0 : sweep.depth + 1, passes[p].loops);
    const Pass& pass = passes[sweep.end_pass - 1];
    const auto is_innermost = [&] { return sweep.depth + 1 == pass.loops.size(); };
    while (is_alone && !is_innermost() && bytes_within(pass, sweep.depth) > bytes_of_a_piece)
      ++sweep.depth;

    const std::ptrdiff_t turns = pass.loops[sweep.depth].n;
    sweep.chunk = divide_up(bytes_of_a_piece, bytes_within(pass, sweep.depth));
    if (is_innermost()) sweep.chunk = round_up(sweep.chunk, granules[first]);
    sweep.chunks = std::max<std::ptrdiff_t>(1, turns / sweep.chunk);
    sweep.pieces = turns_of(pass, 0, sweep.depth) * sweep.chunks;
    sweeps.push_back(sweep);
  }
  return sweeps;
}

}  // namespace fftlift
