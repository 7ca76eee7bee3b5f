#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include "device/device.hpp"

namespace fftlift {

// Tells how far a stream has come, by events recorded between its pieces of work.
class StreamProgress {
 public:
  explicit StreamProgress(Device& device) {
    for (Slot& slot : slots_) slot.event = device.make_event();
  }

  void restart() { oldest_ = next_ = passed_ = 0; }
  bool full() const { return next_ - oldest_ == slots_.size(); }

  void mark(Stream& stream, std::size_t position) {
    Slot& slot = slots_[next_ % slots_.size()];
    stream.record(*slot.event);
    slot.position = position;
    ++next_;
  }

  // The last marked position that the stream has passed.
  std::size_t passed() {
    while (oldest_ < next_ && slots_[oldest_ % slots_.size()].event->reached()) {
      passed_ = slots_[oldest_++ % slots_.size()].position;
    }
    return passed_;
  }

 private:
  struct Slot {
    std::unique_ptr<Event> event;
    std::size_t position = 0;
  };

  std::array<Slot, 8> slots_;
  std::size_t oldest_ = 0;
  std::size_t next_ = 0;
  std::size_t passed_ = 0;
};

}  // namespace fftlift
