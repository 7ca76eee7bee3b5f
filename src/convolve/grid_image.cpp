#include "convolve/grid_image.hpp"

#include "base/numbers.hpp"
#include "layout/strided_array.hpp"
#include "ways/gpu/transfer/job.hpp"

namespace fftlift {

const GridImage& GridImages::of(const Grid& grid, int components) {
  constexpr std::size_t most_images = 32;
  const Key key{grid.stride[0], grid.stride[1], grid.stride[2], grid.component_stride, components};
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
                             real_bytes(convolution_.precision)};
  const auto [first, strides] = image_strides_of(strided);
  GridImage image{runs_of(strided),
                  {nullptr, {strides[3], strides[2], strides[1]}, strides[0]},
                  first * static_cast<std::ptrdiff_t>(strided.element_bytes),
                  overlaps_itself(strided),
                  new_serial()};
  entries_.trim_to(most_images - 1);
  return entries_.insert(hash, {key, std::move(image)}, 1).image;
}

}  // namespace fftlift
