// How one transform crosses the link to a GPU and back:
//
//   array --gather--> image --link--> unpack, FFT, pack --link--> image --scatter--> array
//
// An array's image is its own bytes in memory order, laid end to end. So the host only closes gaps,
// and an interleaved batch crosses as one run. Any permutation, reversal or repetition is left to a
// kernel, which is many times faster than the link. A batch is cut into slices, which overlap on
// three streams. The layout depends on the problem alone, so the bits computed do too.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/numbers.hpp"
#include "layout/byte_runs.hpp"
#include "layout/placement.hpp"
#include "layout/step_list.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// Where the slices of an image lie on the device. With fewer slots than slices, they take turns.
struct Slots {
  std::size_t count;
  std::size_t slice_bytes;
  std::size_t pitch;

  std::size_t start_of(std::size_t slice) const { return slice % count * pitch; }
  std::size_t place_of(std::size_t image_offset) const {
    return start_of(image_offset / slice_bytes) + image_offset % slice_bytes;
  }
};

// One transfer of a batch over the link and back. It is cut into slices, so that one can be
// uploaded while another is downloaded.
struct Layout {
  Placement placement;
  ByteRuns in;
  ByteRuns out;
  Dim first{1, 0, 0};        // The offsets of the first slice from the two pointers.
  std::vector<Dim> slicing;  // These lead from slice to slice, outermost first.
  std::size_t slices = 1;
  bool streamed = false;  // The device holds only a few slices at a time.
  StepList full;
  StepList last;
  // If present, the slices arrive in the output's image and leave their results in the input's.
  // This then finishes them all at once.
  std::optional<StepList> closing;

  Buffer arrival() const { return closing ? Buffer::out_image : Buffer::in_image; }
  const StepList& steps_of(std::size_t slice) const { return slice + 1 == slices ? last : full; }
  Slots slots(Buffer image) const;
  BufferBytes buffer_bytes() const;
  // A slice's part of the arrays whose first elements are at `in_array` and `out_array`.
  Arrays arrays_of(std::size_t slice, void* in_array, void* out_array) const;
};

// Why a problem is not for a device.
enum class Obstacle { no_arithmetic, high_rank, output_overlaps_itself };
std::optional<Obstacle> obstacle_in(const Problem& problem);

// This layout has all of both images on the device. `problem` is canonical.
Layout lay_out(const Problem& problem, const Placement& placement,
               std::size_t least_slice_bytes = mebibyte);

// Streamed: `tile` is repeated over `slicing`, starting at the offsets in `first`.
Layout lay_out_tiles(const Problem& tile, const Placement& placement, const Dim& first,
                     const std::vector<Dim>& slicing);

}  // namespace fftlift
