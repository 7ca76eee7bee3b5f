#include "layout/byte_runs.hpp"

#include <cstring>
#include <type_traits>

#include "base/numbers.hpp"
#include "base/streaming_copy.hpp"

namespace fftlift {
namespace {

constexpr std::size_t shortest_streamed_row = 4 * kibibyte;
// A smaller result is better left in the cache, where the caller is about to look for it.
constexpr std::size_t smallest_streamed_result = 2 * mebibyte;

template <std::size_t Bytes>
using Width = std::integral_constant<std::size_t, Bytes>;

void copy_rows(std::byte* to, std::size_t to_pitch, const std::byte* from, std::size_t from_pitch,
               const Rows& rows, bool past_caches) {
  if (past_caches && rows.width >= shortest_streamed_row) {
    for (std::size_t row = 0; row < rows.count; ++row) {
      streaming_copy(to + row * to_pitch, from + row * from_pitch, rows.width);
    }
    return;
  }
  const auto copy = [&, count = rows.count](auto width) {
    for (std::size_t row = 0; row < count; ++row) {
      std::memcpy(to + row * to_pitch, from + row * from_pitch, width);
    }
  };
  // With a constant width, a row of one element is a move instead of a call.
  if (rows.width == 4) return copy(Width<4>{});
  if (rows.width == 8) return copy(Width<8>{});
  rows.width == 16 ? copy(Width<16>{}) : copy(rows.width);
}

}  // namespace

std::size_t ByteRuns::image_bytes() const {
  std::size_t bytes = run;
  for (const Loop& loop : loops) bytes *= loop.count;
  return bytes;
}

std::size_t ByteRuns::span_bytes() const {
  std::size_t bytes = run;
  for (const Loop& loop : loops) bytes += (loop.count - 1) * loop.step;
  return bytes;
}

AddressRange ByteRuns::span_around(const void* array) const {
  const auto begin = reinterpret_cast<std::uintptr_t>(array) + static_cast<std::uintptr_t>(start);
  return {begin, begin + span_bytes()};
}

std::size_t ByteRuns::span_offset(std::size_t image_offset) const {
  std::size_t offset = image_offset % run;
  std::size_t row = image_offset / run;
  for (const Loop& loop : loops) {
    const std::size_t index = row % loop.count;
    offset += (loop.downwards ? loop.count - 1 - index : index) * loop.step;
    row /= loop.count;
  }
  return offset;
}

void gather(const ByteRuns& runs, const std::byte* span, std::size_t begin, std::size_t end,
            std::byte* piece) {
  runs.for_each_rows(begin, end, [&](std::size_t in_span, std::size_t in_image, const Rows& rows) {
    copy_rows(piece + (in_image - begin), rows.width, span + in_span, rows.pitch, rows, true);
  });
}

void scatter(const ByteRuns& runs, std::byte* span, std::size_t begin, std::size_t end,
             const std::byte* piece) {
  runs.for_each_rows(begin, end, [&](std::size_t in_span, std::size_t in_image, const Rows& rows) {
    copy_rows(span + in_span, rows.pitch, piece + (in_image - begin), rows.width, rows,
              runs.image_bytes() >= smallest_streamed_result);
  });
}

}  // namespace fftlift
