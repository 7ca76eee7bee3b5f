#include "ways/gpu/transfer/page_watch.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sched.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string>
#include <system_error>

#include "base/error.hpp"
#include "base/spin.hpp"

namespace fftlift {
namespace {

// Some kernel headers are too old to name these.
constexpr long close_range_call = 436;
constexpr unsigned unshare_descriptors = 2;
constexpr int user_mode_only = 1;
constexpr std::uint64_t write_protect_mode = 2;

void require(bool succeeded, const char* call) {
  if (!succeeded) throw Error(std::string(call) + ": " + std::strerror(errno));
}

long open_events() {
  utsname system{};
  uname(&system);
  if (strverscmp(system.release, "5.19") < 0)
    throw Error("Linux before 5.19 can copy a pinned page");
  // libfabric's own userfaultfd could not register a mapping that ours has.
  const char* const monitor = std::getenv("FI_MR_CACHE_MONITOR");
  if (monitor != nullptr && strcasecmp(monitor, "userfaultfd") == 0)
    throw Error("FI_MR_CACHE_MONITOR gives userfaultfd to libfabric");
  const long number = syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | user_mode_only);
  require(number >= 0, "userfaultfd");
  return number;
}

// Gives this thread a table of descriptors of its own, with just the one in it. Whatever the
// program closes, the events are then still read.
bool keep_only(unsigned descriptor) {
  return syscall(close_range_call, descriptor + 1, ~0U, unshare_descriptors) == 0 &&
         (descriptor == 0 || syscall(close_range_call, 0U, descriptor - 1, 0U) == 0);
}

bool has_hole(AddressRange pages) {
  return syscall(SYS_msync, pages.begin, pages.bytes(), MS_ASYNC) != 0 && errno == ENOMEM;
}

}  // namespace

PageWatch::PageWatch(std::function<void()> on_loss)
    : on_loss_(std::move(on_loss)), events_(open_events()) {
  uffdio_api api{};
  api.api = UFFD_API;
  api.features = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_REMAP;
  require(ioctl(events_.number(), UFFDIO_API, &api) == 0, "userfaultfd");

  // Shared, so that it never merges with a mapping of the program's.
  const auto page_bytes = static_cast<std::size_t>(getpagesize());
  void* const page = mmap(nullptr, page_bytes, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(page != MAP_FAILED, "mmap");
  doorbell_ = {static_cast<std::byte*>(page),
               [page_bytes](std::byte* first) { munmap(first, page_bytes); }};

  std::atomic<int> error{-1};
  try {
    listener_.emplace("fftlift-pages", [this, &error, bell = AddressRange::of(page, page_bytes)] {
      const bool ready = keep_only(static_cast<unsigned>(events_.number())) && enrol(bell);
      error = ready ? 0 : errno;
      if (ready) listen(bell);
    });
  } catch (const std::system_error& failure) {
    throw Error(failure.what());
  }
  for (Backoff backoff; error < 0;) backoff.pause();
  errno = error;
  require(error == 0, "registering with userfaultfd");
}

PageWatch::~PageWatch() {
  doorbell_.reset();
  listener_.reset();
}

// Nothing is ever write-protected, so no page fault comes here.
bool PageWatch::enrol(AddressRange range) const {
  uffdio_register request{};
  request.range = {range.begin, range.bytes()};
  request.mode = write_protect_mode;
  return ioctl(events_.number(), UFFDIO_REGISTER, &request) == 0;
}

// Registering a part would split a mapping in two, and the program's own mremap of it would then
// fail. So would a reserve that it commits later, unless that is registered too. Only the heap is
// never remapped.
bool PageWatch::watch(std::size_t slot, AddressRange pages, const MappingsUnder& mappings) {
  const AddressRange whole{mappings.parts.front().begin, mappings.parts.back().end};
  const AddressRange wanted = mappings.is_heap ? pages : mappings.with_reserves;
  // A mapping that was replaced with no event would pass for the old one once it is registered.
  for (std::size_t other = 0; other < slots; ++other) {
    if (!std::any_of(parts_[other].begin(), parts_[other].end(),
                     [&](AddressRange part) { return part.overlaps(wanted); }) ||
        verdict(other) == Verdict::unchanged)
      continue;
    const std::lock_guard lock(mutex_);
    slots_[other].lost = true;
  }
  parts_.at(slot).clear();
  for (const AddressRange& part : mappings.parts)
    parts_.at(slot).push_back({std::max(pages.begin, part.begin), std::min(pages.end, part.end)});

  const std::lock_guard lock(mutex_);
  const bool enrolled =
      events_.is_still_ours() && (enrol(wanted) || (!mappings.is_heap && enrol(whole)));
  if (enrolled) slots_.at(slot) = {pages, wanted, false};
  return enrolled;
}

void PageWatch::forget(std::size_t slot) {
  parts_.at(slot).clear();
  const std::lock_guard lock(mutex_);
  lose(slots_.at(slot));
  slots_.at(slot) = {};
}

void PageWatch::lose(Slot& slot) {
  slot.lost = true;
  let_go(std::exchange(slot.registered, {}));
}

// Whole mappings as they are now, unless another slot needs them. Enrolling first fails on one that
// another userfaultfd has, which some kernels would let us take away.
void PageWatch::let_go(AddressRange range) {
  if (range.bytes() == 0 || !events_.is_still_ours()) return;
  for_each_mapping([&](const Mapping& mapping) {
    const auto needs = [&](const Slot& slot) { return slot.registered.overlaps(mapping.range); };
    if (mapping.use != Mapping::Use::other && mapping.range.overlaps(range) &&
        std::none_of(slots_.begin(), slots_.end(), needs) && enrol(mapping.range)) {
      uffdio_range whole{mapping.range.begin, mapping.range.bytes()};
      ioctl(events_.number(), UFFDIO_UNREGISTER, &whole);
    }
    return mapping.range.end < range.end;
  });
}

bool PageWatch::known_lost(std::size_t slot) {
  const std::lock_guard lock(mutex_);
  return slots_.at(slot).lost;
}

PageWatch::Verdict PageWatch::verdict(std::size_t slot) {
  if (known_lost(slot) || !events_.is_still_ours()) return Verdict::lost;
  for (const AddressRange& part : parts_.at(slot)) {
    if (const Verdict found = probe(part); found != Verdict::unchanged) return found;
  }
  return known_lost(slot) ? Verdict::lost : Verdict::unchanged;
}

// Asking for zero pages changes nothing and takes constant time. The kernel answers EAGAIN while an
// event is unread, ENOENT unless the range is still in one registered mapping, and else EEXIST for
// the first page.
PageWatch::Verdict PageWatch::probe(AddressRange pages) const {
  constexpr int most_tries = 200;
  for (int tries = 0; tries < most_tries; ++tries, sched_yield()) {
    uffdio_zeropage request{};
    request.range = {pages.begin, pages.bytes()};
    request.mode = UFFDIO_ZEROPAGE_MODE_DONTWAKE;
    const bool failed = ioctl(events_.number(), UFFDIO_ZEROPAGE, &request) != 0;
    if (failed && errno == EAGAIN && request.zeropage <= 0) continue;
    return failed && errno == EEXIST ? Verdict::unchanged : Verdict::lost;
  }
  return Verdict::unsure;
}

// A forked child keeps the descriptor open, so all must be let go, and every event read, before the
// end. Otherwise the program's next munmap could wait for ever.
void PageWatch::listen(AddressRange bell) {
  pollfd source{events_.number(), POLLIN, 0};
  for (bool rung = false; !rung;) {
    if (poll(&source, 1, -1) > 0) rung = read_event().overlaps(bell);
  }
  {
    const std::lock_guard lock(mutex_);
    for (Slot& slot : slots_) lose(slot);
  }
  while (poll(&source, 1, 1) > 0) read_event();
  close(events_.number());
}

// The thread that unmaps goes on as soon as its event is read. So the lock is taken before that,
// and what it has freed is let go before that too, for another userfaultfd to find it so.
AddressRange PageWatch::read_event() {
  const std::lock_guard lock(mutex_);
  bool any_lost = false;
  const auto lose_if = [&](auto is_lost) {
    for (Slot& slot : slots_) {
      if (slot.registered.bytes() == 0 || !is_lost(slot.pages)) continue;
      lose(slot);
      any_lost = true;
    }
  };
  lose_if(has_hole);
  AddressRange changed;
  if (uffd_msg event{}; read(events_.number(), &event, sizeof event) == sizeof event) {
    const auto& remap = event.arg.remap;
    const bool has_moved = event.event == UFFD_EVENT_REMAP;
    changed = has_moved ? AddressRange{remap.from, remap.from + remap.len}
                        : AddressRange{event.arg.remove.start, event.arg.remove.end};
    lose_if([&](AddressRange pages) { return pages.overlaps(changed); });
    if (has_moved) let_go({remap.to, remap.to + remap.len});
  }
  if (any_lost) on_loss_();
  return changed;
}

}  // namespace fftlift
