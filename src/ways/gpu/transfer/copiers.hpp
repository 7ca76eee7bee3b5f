// The two halves of a transfer over the link. Neither ever waits: the pipeline polls them in turn.
#pragma once

#include <cstddef>
#include <optional>

#include "device/device.hpp"
#include "layout/byte_runs.hpp"
#include "layout/layout.hpp"

namespace fftlift {

// A caller's array and the place of its image on the device.
struct HostArray {
  const ByteRuns& runs;
  std::byte* span;  // The array's lowest byte.
  std::byte* image;
  std::optional<AddressRange> pinned;         // Absent if the array must be staged.
  std::optional<Slots> slots = std::nullopt;  // Only if it is streamed, and so staged.

  AddressRange range() const { return AddressRange::of(span, runs.span_bytes()); }
  std::byte* on_device(std::size_t image_offset) const {
    return image + (slots ? slots->place_of(image_offset) : image_offset);
  }
};

inline HostArray host_array(const ByteRuns& runs, const void* array, std::byte* image) {
  return {runs, static_cast<std::byte*>(const_cast<void*>(array)) + runs.start, image,
          std::nullopt};
}

class Uploader : public Resource {
 public:
  // Queues what it can, aiming for this point of the image. Returns how far it has queued.
  virtual std::size_t advance(Stream& stream, std::size_t goal) = 0;
};

class Downloader : public Resource {
 public:
  // Queues what it can up to this point of the image. Returns how far it has queued.
  virtual std::size_t advance(Stream& stream, std::size_t limit) = 0;
  // Whether the whole result is in the caller's array.
  virtual bool finished(Stream& stream) = 0;
  // How much of the image may have been written to the caller's array.
  virtual std::size_t touched() const = 0;
  // After a failure: completes what it can without the device. Returns how much is surely written.
  virtual std::size_t salvage() = 0;
};

}  // namespace fftlift
