#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/address_range.hpp"

namespace fftlift {

// `count` rows of `width` bytes. They lie `pitch` apart in the caller's array, and touch in its
// image.
struct Rows {
  std::size_t width = 0;
  std::size_t count = 1;
  std::size_t pitch = 0;

  std::size_t bytes() const { return width * count; }
};

// The bytes of a caller's array that belong to a transform, in memory order, or tile by tile
// if it is streamed. Laid end to end they are the array's image, which is what crosses the link.
struct ByteRuns {
  struct Loop {
    std::size_t count;
    std::size_t step;
    bool downwards = false;
  };

  std::ptrdiff_t start = 0;  // The lowest byte lies this far from the caller's pointer.
  std::size_t run = 0;       // Contiguous bytes inside the loops.
  std::vector<Loop> loops;   // Innermost first.

  std::size_t image_bytes() const;

  // The span reaches from the lowest byte to just past the highest.
  std::size_t span_bytes() const;

  AddressRange span_around(const void* array) const;

  // Where a byte of the image lies, counted from the lowest byte.
  std::size_t span_offset(std::size_t image_offset) const;

  // Covers [begin, end) of the image with calls visit(span_offset, image_offset, rows).
  template <class Visit>
  void for_each_rows(std::size_t begin, std::size_t end, Visit visit) const {
    while (begin < end) {
      const std::size_t width = std::min(run - begin % run, end - begin);
      Rows rows{width, 1, width};
      if (width == run && !loops.empty() && !loops.front().downwards) {
        const Loop& inner = loops.front();
        rows.count = std::min(inner.count - begin / run % inner.count, (end - begin) / run);
        rows.pitch = inner.step;
      }
      visit(span_offset(begin), begin, rows);
      begin += rows.bytes();
    }
  }
};

// Copy [begin, end) of the image between `piece`, which holds only that, and the array whose lowest
// byte is at `span`.
void gather(const ByteRuns& runs, const std::byte* span, std::size_t begin, std::size_t end,
            std::byte* piece);
void scatter(const ByteRuns& runs, std::byte* span, std::size_t begin, std::size_t end,
             const std::byte* piece);

}  // namespace fftlift
