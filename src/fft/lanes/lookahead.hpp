// Asks for the next block's memory at an even pace, while the present block is transformed. The
// processor would fetch nothing during the arithmetic, and then wait for all of it at once.
#pragma once

#include "base/host_device.hpp"
#include "fft/line_steps.hpp"

namespace fftlift {
namespace {  // NOLINT(*-unnamed-namespace*,google-build-namespaces)

// Apart, so that it takes no registers from the loops that call it.
[[gnu::noinline]] inline void fetch_rows(Lookahead& ahead) {
  Lookahead::Rows& rows = ahead.now;
  while (ahead.credit >= 0) {
    const auto* const first = reinterpret_cast<const char*>(rows.first);  // NOLINT(*-int-to-ptr)
    for (std::ptrdiff_t byte = 0; byte < rows.bytes; byte += 64)
      __builtin_prefetch(first + byte, 0, 2);
    rows.first += rows.pitch;
    ahead.credit -= rows.bytes * ahead.pace;
    if (--rows.count > 0) continue;
    rows = ahead.then;
    ahead.then.count = 0;
    if (rows.count == 0) ahead.credit = Lookahead::never;
  }
}

// For a loop that goes through so many bytes of a buffer.
FFTLIFT_INLINE void keep_ahead(Lookahead& ahead, std::ptrdiff_t bytes) {
  ahead.credit += bytes;
  if (__builtin_expect(static_cast<long>(ahead.credit >= 0), 0) != 0) fetch_rows(ahead);
}

template <class Real>
bool is_interleaved(const LineArray<Real>& array) {
  return array.parts == 2 && array.to_imaginary == 1;
}
template <class Real>
bool is_side_by_side(const LineArray<Real>& array) {
  return array.across == (is_interleaved(array) ? 2 : 1);
}
template <class Real>
bool is_dense(const LineArray<Real>& array) {
  return array.parts == 1 ? array.along == 1 : is_interleaved(array) && array.along == 2;
}

// A block is `count` lines, from `line` on.
struct Block {
  std::ptrdiff_t outer, line, count;
};

// The memory of a block whose lines have so many real numbers, where that lies in rows.
template <class Real>
Lookahead::Rows rows_of(const LineArray<Real>& array, const Block& block, std::ptrdiff_t reals) {
  constexpr std::ptrdiff_t real = sizeof(Real);
  constexpr std::ptrdiff_t burst = 256;
  // The first line of the cache is shared with the block before, unless it is aligned.
  const std::intptr_t first = reinterpret_cast<std::intptr_t>(array.first) +
                              (block.outer * array.outer + block.line * array.across) * real + 63;
  const std::ptrdiff_t width = block.count * array.across * real;
  if (array.to_next_vector != 0)
    return {first, width, array.to_next_vector * real, reals * real / 2 / FFTLIFT_VECTOR_BYTES};
  if (is_dense(array) && array.across >= reals && array.across <= reals + burst / real)
    return {first, burst, burst, width / burst + 1};
  if (is_dense(array)) return {first - 63, reals * real + 63, array.across * real, block.count};
  if (is_side_by_side(array))
    return {first, width, array.along * real, array.parts == 2 ? reals / 2 : reals};
  return {};
}

// Has the next block fetched while one like it goes through so many loops.
template <class Real>
void look_ahead(Lookahead& ahead, const LineSet<Real>& lines, Block next, int inputs, int outputs,
                int loops) {
  if (next.line >= lines.across && next.outer + 1 < lines.outer)
    next = {next.outer + 1, next.line - lines.across, next.count};
  ahead.now = rows_of(lines.from, next, inputs);
  ahead.then =
      lines.from.first != lines.to.first ? rows_of(lines.to, next, outputs) : Lookahead::Rows{};
  ahead.pace = ahead.then.count > 0 ? loops / 2 : loops;
  ahead.credit = ahead.now.count > 0 ? 0 : Lookahead::never;
}

}  // namespace
}  // namespace fftlift
