#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/function_ref.hpp"
#include "device/device.hpp"
#include "layout/layout.hpp"

namespace fftlift {

// A caller's array and the place of its image on the device.
struct HostArray {
  const ByteRuns& runs;
  std::byte* span;  // The array's lowest byte.
  std::byte* image;
  std::optional<AddressRange> pinned;  // Absent if the array must be staged.
  // Only an array that is streamed has slots, and it is always staged.
  std::optional<Slots> slots = std::nullopt;

  AddressRange range() const { return AddressRange::of(span, runs.span_bytes()); }
  std::size_t end_of_slices(std::size_t slice_bytes, std::size_t slices) const {
    return std::min(slices * slice_bytes, runs.image_bytes());
  }
  std::byte* on_device(std::size_t image_offset) const {
    return image + (slots ? slots->place_of(image_offset) : image_offset);
  }
};

inline HostArray host_array(const ByteRuns& runs, const void* array, std::byte* image) {
  return {runs, static_cast<std::byte*>(const_cast<void*>(array)) + runs.start, image,
          std::nullopt};
}

// Work on host arrays that the device does slice by slice.
struct TransferJob {
  HostArray in;
  HostArray out;
  std::size_t slices;
  std::size_t in_slice_bytes;  // Each slice has this size, except perhaps the last.
  std::size_t out_slice_bytes;
  bool overwrites_input;
  FunctionRef<void(Stream&, std::size_t slice)> compute;
  // Equal only for transfers with the same byte runs, device memory and work.
  std::array<std::uint64_t, 2> identity;
  bool has_one_result = false;  // The whole output is one slice, which the last `compute` makes.

  bool doubts_input = false;  // It is pinned, and all of it must be compared.
  // After a failure, so many slices are complete, and the others' input is intact.
  std::size_t finished_slices = 0;
};

// Returns a number for the first half of a job's identity.
inline std::uint64_t new_serial() {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

}  // namespace fftlift
