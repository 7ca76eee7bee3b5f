#include "ways/gpu/transfer/direct.hpp"

#include <algorithm>
#include <utility>

#include "base/numbers.hpp"

namespace fftlift {
namespace {

constexpr std::size_t narrowest_row = 512;  // The link still runs at its full rate.
constexpr std::size_t smallest_copy = 256 * kibibyte;
constexpr std::size_t widest_gap = 4 * kibibyte - 1;

// How many bytes of the image lie below an address.
std::size_t image_below(const HostArray& array, std::uintptr_t address) {
  const auto span = reinterpret_cast<std::uintptr_t>(array.span);
  std::size_t low = 0;
  std::size_t high = array.runs.image_bytes();
  if (address <= span) return low;
  if (address >= span + array.runs.span_bytes()) return high;
  while (low < high) {
    const std::size_t middle = low + (high - low) / 2;
    if (span + array.runs.span_offset(middle) < address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

bool suits_direct_copies(const ByteRuns& runs) {
  if (runs.loops.empty()) return true;
  std::size_t inner_span = runs.run;
  for (const ByteRuns::Loop& loop : runs.loops) {
    if (loop.step < inner_span || loop.step - inner_span > widest_gap || loop.step > INT32_MAX)
      return false;
    inner_span += (loop.count - 1) * loop.step;
  }
  return runs.run >= narrowest_row &&
         (runs.loops.size() == 1 || runs.run * runs.loops.front().count >= smallest_copy);
}

PinnedImage::PinnedImage(const HostArray& array, std::byte* bounce)
    : array_(array),
      bounds_{0, image_below(array, array.pinned->begin), image_below(array, array.pinned->end),
              array.runs.image_bytes()},
      bounce_(bounce) {}

template <class Move>
void PinnedImage::for_each_end(Move move) const {
  move(bounds_[0], bounds_[1], bounce_);
  move(bounds_[2], bounds_[3], bounce_ + bounds_[1]);
}

template <class Copy>
void PinnedImage::for_each_copy(std::size_t begin, std::size_t end, Copy copy) const {
  array_.runs.for_each_rows(std::max(begin, bounds_[1]), std::min(end, bounds_[2]),
                            [&](std::size_t in_span, std::size_t in_image, const Rows& rows) {
                              copy(array_.span + in_span, array_.image + in_image, rows);
                            });
  for_each_end([&](std::size_t first, std::size_t last, std::byte* bounced) {
    const std::size_t from = std::max(begin, first);
    const std::size_t to = std::min(end, last);
    if (from < to) copy(bounced + (from - first), array_.image + from, Rows{to - from});
  });
}

DirectUploader::DirectUploader(const HostArray& array, std::byte* bounce)
    : PinnedImage(array, bounce) {
  for_each_end([&](std::size_t begin, std::size_t end, std::byte* bounced) {
    gather(array_.runs, array_.span, begin, end, bounced);
  });
}

std::size_t DirectUploader::advance(Stream& stream, std::size_t goal) {
  for_each_copy(std::exchange(queued_, goal), goal,
                [&](std::byte* host, std::byte* image, const Rows& rows) {
                  stream.upload(image, host, rows);
                });
  return queued_;
}

std::size_t DirectDownloader::advance(Stream& stream, std::size_t limit) {
  for_each_copy(std::exchange(queued_, limit), limit,
                [&](std::byte* host, std::byte* image, const Rows& rows) {
                  stream.download(host, image, rows);
                });
  return queued_;
}

bool DirectDownloader::finished(Stream& stream) {
  if (queued_ < bounds_[3]) return false;
  complete(stream);
  return true;
}

void DirectDownloader::complete(Stream& stream) {
  stream.finish();
  for_each_end([&](std::size_t begin, std::size_t end, const std::byte* bounced) {
    scatter(array_.runs, array_.span, begin, end, bounced);
  });
}

}  // namespace fftlift
