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
// It takes one word of each page. In an output the host writes a mark, which no old page can hold
// and which the result must replace. In place that would be too late, so there the device must find
// the mark before the result may land. In an input, the device must find what the host does. That
// catches most stale pages, and pin_trust.hpp says when that is not enough.
//
// It goes in steps, one for each download. Its calls throw DeviceError.
class PinCheck {
 public:
  explicit PinCheck(Device& device);

  void begin(const TransferJob& job);

  // Out of place, this is called before a step's download is queued.
  void mark_output(const TransferJob& job, std::size_t step);
  // Does some of the rest while the link is busy. False if there is nothing to do just now.
  bool advance(const TransferJob& job);
  // Once all downloads are queued on this stream. Throws unless all has matched.
  void conclude(const TransferJob& job, Stream& downloads);
  // As counted there, once every page of the input had been touched; in place, during the upload.
  std::uint64_t page_faults() const { return faults_; }

  // In place, this picks the words for a step. It only reads.
  void choose(const TransferJob& job, std::size_t step);
  // After the step's upload: writes the marks, and has the device look.
  Event& launch();
  // After that event. Throws unless all steps so far have found the program's pages.
  void require_match() { require(*flag() == 0); }
  // This does the same for the outcome of any other check.
  void require(bool pins_are_good);

  // After a failure: puts back what the last step has written in place, unless it has passed.
  void restore();
  // Returns true once for each time that a stale pin was found.
  bool found_stale_pin() { return std::exchange(found_stale_pin_, false); }
  Stream& stream() { return *stream_; }

 private:
  using Bytes = Word<Probe::word_bytes>;

  Probe* pick(const HostArray& array, std::size_t begin, std::size_t end, AddressRange except,
              Probe* probe);
  void probe_input(const TransferJob& job, std::size_t step, AddressRange except);
  void compare();
  bool pass_replaced_marks();
  std::uint64_t next_random();
  std::uint32_t* flag() const { return reinterpret_cast<std::uint32_t*>(memory_.get()); }

  Device& device_;
  const std::size_t page_bytes_;
  const std::unique_ptr<Stream> stream_;
  const std::unique_ptr<Event> compared_;
  const std::unique_ptr<Event> downloaded_;
  Bytes mark_{};

  Memory memory_;  // It is pinned, and holds the flag and then the probes of all steps.
  std::size_t capacity_ = 0;
  Probe* uncompared_ = nullptr;
  Probe* outputs_ = nullptr;
  Probe* end_ = nullptr;
  std::size_t probed_steps_ = 0;
  std::vector<Bytes> originals_;  // These are the step's output words from before they were marked.
  bool has_written_ = false;

  std::vector<Probe> marks_;  // These are used out of place.
  Probe* oldest_mark_ = nullptr;
  Probe* marks_end_ = nullptr;

  std::uint64_t random_ = 0x2545f4914f6cdd1dU;
  std::uint64_t faults_ = 0;
  bool found_stale_pin_ = false;
};

}  // namespace fftlift
