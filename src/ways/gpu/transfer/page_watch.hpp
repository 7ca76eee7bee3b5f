#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/address_range.hpp"
#include "base/file_descriptor.hpp"

namespace fftlift {

// Knows whether ranges of the process's memory still have the pages that they had, from the
// kernel's userfaultfd events. docs/pinning.md gives the argument for why none can be missed.
// One thread calls at a time.
class PageWatch {
 public:
  static constexpr std::size_t slots = 128;

  // Throws std::system_error where the kernel or a container does not allow it. `on_loss` is called
  // from a thread that others may be waiting for inside free(), so it may neither allocate nor
  // lock.
  explicit PageWatch(std::function<void()> on_loss);
  ~PageWatch();

  // Starts to watch whole pages that the caller keeps alive meanwhile, which lie in `mappings`.
  bool watch(std::size_t slot, AddressRange pages, const std::vector<AddressRange>& mappings);
  void forget(std::size_t slot);

  enum class Verdict { unchanged, lost, unsure };
  // For pages that were resident. `unchanged` accounts for every change begun before this call.
  Verdict verdict(std::size_t slot);
  // What the events read so far say, without asking the kernel.
  bool known_lost(std::size_t slot);

 private:
  struct Slot {
    AddressRange pages;
    bool lost = false;
  };

  Verdict probe(AddressRange pages) const;
  void listen();
  bool read_events();

  const std::function<void()> on_loss_;
  FileDescriptor events_;
  FileDescriptor stop_;
  std::mutex mutex_;  // Its holder never frees memory, which could wait for the listener.
  std::array<Slot, slots> slots_;
  std::array<std::vector<AddressRange>, slots> parts_;  // A slot's pages, mapping by mapping.
  std::thread listener_;
};

// The private, anonymous, writable mappings that together hold all of a range, or none. Pages of
// any other kind can be taken away without an event, as when a file is truncated.
std::vector<AddressRange> anonymous_mappings_under(AddressRange range);

}  // namespace fftlift
