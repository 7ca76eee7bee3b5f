#pragma once

#include <cstddef>
#include <optional>
#include <variant>

#include "base/numbers.hpp"
#include "layout/steps.hpp"
#include "layout/walk.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// What the device does to turn one slice of the input image into one of the output image.
struct Stage {
  FftShape shape;
  std::optional<Reorder> unpack;  // Absent where the image is in dense order already.
  std::optional<Reorder> pack;
  std::size_t in_image_bytes = 0;
  std::size_t out_image_bytes = 0;
};

// How a problem runs on a device. A batch is cut along its outermost dimension into slices, so that
// one can be uploaded while another is downloaded.
struct Layout {
  Walk in;
  Walk out;
  int sign = forward_sign;
  std::size_t slices = 1;
  std::ptrdiff_t items_per_slice = 1;  // Steps of the outermost batch dimension.
  bool slices_work_in_place = false;   // No slice's output lies on another's input.
  Stage full;
  Stage last;
  std::uint64_t serial = 0;  // For its owner to tell it from all others.

  const Stage& stage(std::size_t slice) const { return slice + 1 == slices ? last : full; }
};

// Why a problem has no layout.
enum class Obstacle { no_arithmetic, r2r, split_arrays, high_rank, output_overlaps_itself };

// `problem` is canonical. The result depends on nothing else, so neither do the bits computed.
std::variant<Layout, Obstacle> lay_out(const Problem& problem,
                                       std::size_t least_slice_bytes = mebibyte);

}  // namespace fftlift
