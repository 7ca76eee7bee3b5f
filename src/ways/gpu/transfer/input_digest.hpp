// The complete check of a pinned input whose pin is in doubt, as pin_trust.hpp decides. The device
// digests the image that it has uploaded, and the host digests the program's array. The host's part
// only reads, and is done while the link is busy, so it costs far less than staging the input.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ways/gpu/transfer/copy_queue.hpp"
#include "ways/gpu/transfer/copy_threads.hpp"
#include "ways/gpu/transfer/job.hpp"

namespace fftlift {

// What [begin, end) of an array's image adds to its digest.
std::uint64_t digest_on_host(const ByteRuns& runs, const std::byte* span, std::size_t begin,
                             std::size_t end);

// Its calls throw DeviceError. They do nothing for a job that does not doubt its input.
class InputDigest {
 public:
  // A pinned input leaves the queue of uploads free.
  InputDigest(Device& device, CopyQueue& uploads, CopyThreads& threads)
      : device_(device), queue_(uploads), threads_(threads) {}

  void begin(const TransferJob& job, Stream& stream);
  // This goes between a slice's upload and the work that may overwrite it.
  void add_slice(const TransferJob& job, Stream& stream, std::size_t slice);
  // Hands more of the host's part to the helpers.
  void advance(const TransferJob& job);
  void complete_on_host(const TransferJob& job);
  // This may be asked once both sides are done.
  bool matches(const TransferJob& job) const;

 private:
  std::uint64_t* of_device() const { return reinterpret_cast<std::uint64_t*>(result_.get()); }

  Device& device_;
  CopyQueue& queue_;
  CopyThreads& threads_;
  Memory result_;  // It is pinned, so that the device can write it.
  Memory partials_;
};

}  // namespace fftlift
