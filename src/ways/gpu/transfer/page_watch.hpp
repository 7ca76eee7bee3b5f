#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "base/address_range.hpp"
#include "base/file_descriptor.hpp"
#include "base/host_memory.hpp"
#include "base/threads.hpp"
#include "ways/gpu/transfer/mappings.hpp"

namespace fftlift {

// Knows whether ranges of the process's memory still have the pages that they had, from the
// kernel's userfaultfd events. docs/pinning.md says what it can miss. One thread calls at a time.
class PageWatch {
 public:
  static constexpr std::size_t slots = 128;

  // Throws Error, with the reason, where pins would not be safe. `on_loss` is called from a thread
  // that others may be waiting for inside free(), so it may neither allocate nor lock.
  explicit PageWatch(std::function<void()> on_loss);
  ~PageWatch();

  // Starts to watch whole pages that the caller keeps alive meanwhile, which lie in `mappings`.
  bool watch(std::size_t slot, AddressRange pages, const MappingsUnder& mappings);
  void forget(std::size_t slot);

  enum class Verdict { unchanged, lost, unsure };
  // For pages that were resident. `unchanged` accounts for every change begun before this call.
  Verdict verdict(std::size_t slot);
  // What the events read so far say, without asking the kernel.
  bool known_lost(std::size_t slot);

 private:
  struct Slot {
    AddressRange pages;
    AddressRange registered;  // Empty once it is let go.
    bool lost = false;
  };

  bool enrol(AddressRange range) const;
  void let_go(AddressRange range);
  void lose(Slot& slot);
  Verdict probe(AddressRange pages) const;
  void listen(AddressRange bell);
  AddressRange read_event();

  const std::function<void()> on_loss_;
  const KeptDescriptor events_;
  Memory doorbell_;   // Unmapping it ends the listener, with no descriptor.
  std::mutex mutex_;  // Its holder never frees memory, which could wait for the listener.
  std::array<Slot, slots> slots_;
  std::array<std::vector<AddressRange>, slots> parts_;  // A slot's pages, mapping by mapping.
  std::optional<QuietThread> listener_;
};

}  // namespace fftlift
