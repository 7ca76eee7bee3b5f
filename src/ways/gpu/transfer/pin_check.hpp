#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "device/copy_kernels.hpp"
#include "ways/gpu/transfer/job.hpp"

namespace fftlift {

// The last check that a pin still holds the program's pages, however they may have been replaced.
// The device reads one word of each page through the pin, and must find what the host does. Where
// the result is about to land, the host first writes a word there that no old page can hold.
//
// It runs beside the upload, in steps that each guard one download. Its calls throw DeviceError.
class PinCheck {
 public:
  explicit PinCheck(Device& device);

  void begin(const TransferJob& job);
  // Picks the words for a step. It only reads.
  void choose(const TransferJob& job, std::size_t step);
  // Writes the output's words, and has the device look. In place, the step's upload must be over.
  // Its download must wait for the event.
  Event& launch();
  // After the event. Throws unless all steps so far have found the program's pages.
  void require_match();

  // After a failure: puts back what the last step has written, unless it has passed.
  void restore();
  // Says so once.
  bool found_stale_pin() { return std::exchange(found_stale_pin_, false); }
  Stream& stream() { return *stream_; }

 private:
  using Bytes = Word<Probe::word_bytes>;

  void add(const HostArray& array, std::size_t begin, std::size_t end, AddressRange except);
  std::uint64_t next_random();
  std::uint32_t* flag() const { return reinterpret_cast<std::uint32_t*>(memory_.get()); }
  Probe* probes() const { return reinterpret_cast<Probe*>(memory_.get()) + 1; }

  Device& device_;
  const std::size_t page_bytes_;
  const std::unique_ptr<Stream> stream_;
  const std::unique_ptr<Event> compared_;
  Memory memory_;  // Pinned: the flag, and then the probes of all steps.
  std::size_t capacity_ = 0;
  std::size_t step_begin_ = 0;
  std::size_t outputs_begin_ = 0;
  std::size_t end_ = 0;
  bool keeps_originals_ = false;
  bool has_written_ = false;
  std::vector<Bytes> originals_;  // Of the step's output words.
  std::uint64_t random_ = 0x2545f4914f6cdd1dU;
  bool found_stale_pin_ = false;
};

}  // namespace fftlift
