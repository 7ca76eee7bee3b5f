#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "base/lru_cache.hpp"
#include "layout/byte_runs.hpp"
#include "problem/convolution.hpp"

namespace fftlift {

// How a grid in host memory crosses the link, and how it lies on the other side.
struct GridImage {
  ByteRuns runs;
  Grid strides;
  std::ptrdiff_t first_byte;  // Of element 0 in the image.
  bool overlaps_itself;
  std::uint64_t serial;

  Grid at(std::byte* image) const {
    Grid grid = strides;
    grid.data = image + first_byte;
    return grid;
  }
};

// The images of the grids that one convolution has met lately, so that a call need not allocate.
class GridImages {
 public:
  explicit GridImages(const Convolution& convolution) : convolution_(convolution) {}

  // Valid for the next few calls.
  const GridImage& of(const Grid& grid, int components);

 private:
  using Key = std::array<std::int64_t, 5>;
  struct Entry {
    Key key;
    GridImage image;
  };

  const Convolution& convolution_;
  LruCache<Entry> entries_;
};

}  // namespace fftlift
