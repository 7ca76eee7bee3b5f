// A pin holds physical pages. If the program frees an array and gets new pages at the same address,
// the GPU would go on copying the old ones, and report success. So the mappings under each pin are
// registered with userfaultfd, and a thread of ours hears of every munmap, mremap, madvise,
// overlapping mmap and heap trim in them. No page fault is ever intercepted. Before each call that
// uses a pin, two things are checked, and the call is staged if either is in doubt.
//
// First, one ioctl asks the kernel whether any event is still unread. This covers a thread that
// maps and transforms an address while another thread's munmap has not yet returned. The same ioctl
// fails if the mapping was replaced with no event, as by shmat.
//
// Second, the pin's flag is read under a lock that the listener takes before it reads an event.
// This covers the unmapping thread itself, which goes on as soon as its event is read.
//
// The watch covers whole mappings, with any reserved addresses that adjoin them, since the
// program's mremap fails on a mapping that is registered in part. In the heap it covers only the
// array's pages. It ends with the last pin in the mapping. MADV_GUARD_INSTALL and MADV_GUARD_REMOVE
// raise no event, and are left to pin_check.hpp and pin_trust.hpp.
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
// kernel's userfaultfd events. One thread calls at a time.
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
