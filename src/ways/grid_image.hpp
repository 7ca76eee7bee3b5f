#pragma once

#include <array>
#include <cstdint>

#include "base/lru_cache.hpp"
#include "base/numbers.hpp"
#include "layout/byte_runs.hpp"
#include "layout/strided_array.hpp"
#include "problem/convolution.hpp"
#include "ways/gpu/transfer/job.hpp"

namespace fftlift {

// How a grid in host memory crosses the link, and how it lies on the other side.
struct GridImage {
  ByteRuns runs;
  Grid strides;
  std::ptrdiff_t first_byte;  // Element 0 lies here in the image.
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

  // The result stays valid for the next few calls.
  const GridImage& of(const Grid& grid, int components) {
    constexpr std::size_t most_images = 32;
    const Key key{grid.stride[0], grid.stride[1], grid.stride[2], grid.component_stride,
                  components};
    const std::size_t hash = hash_with(0, key[0], key[1], key[2], key[3], key[4]);
    if (const Entry* const known =
            entries_.find(hash, [&](const Entry& e) { return e.key == key; })) {
      return known->image;
    }

    const Extents n = convolution_.extents();
    const StridedArray strided{{{components, grid.component_stride},
                                {n[2], grid.stride[2]},
                                {n[1], grid.stride[1]},
                                {n[0], grid.stride[0]}},
                               convolution_.element_bytes()};
    const auto [first, strides] = image_strides_of(strided);
    GridImage image{runs_of(strided),
                    {nullptr, {strides[3], strides[2], strides[1]}, strides[0]},
                    first * static_cast<std::ptrdiff_t>(strided.element_bytes),
                    overlaps_itself(strided),
                    new_serial()};
    entries_.trim_to(most_images - 1);
    return entries_.insert(hash, {key, std::move(image)}, 1).image;
  }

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
