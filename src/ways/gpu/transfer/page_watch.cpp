#include "ways/gpu/transfer/page_watch.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <string>
#include <system_error>

#include "base/guest.hpp"
#include "base/shared_memory.hpp"
#include "base/text_file.hpp"

namespace fftlift {
namespace {

// Newer than some kernel headers. Insisting on the first also rules out kernels before 5.11, where
// a fork could leave the parent with copies of its pinned pages.
constexpr int user_mode_only = 1;
constexpr std::uint64_t write_protect_mode = 2;

void require(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

AddressRange range_of(const uffd_msg& event) {
  if (event.event == UFFD_EVENT_REMAP) {
    return {event.arg.remap.from, event.arg.remap.from + event.arg.remap.len};
  }
  return {event.arg.remove.start, event.arg.remove.end};
}

}  // namespace

PageWatch::PageWatch(std::function<void()> on_loss)
    : on_loss_(std::move(on_loss)),
      events_(syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | user_mode_only)),
      stop_(events_.number() >= 0 ? eventfd(0, EFD_CLOEXEC) : -1) {
  require(events_.number() >= 0 && stop_.number() >= 0, "userfaultfd");
  uffdio_api api{};
  api.api = UFFD_API;
  api.features = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_REMAP;
  require(ioctl(events_.number(), UFFDIO_API, &api) == 0, "userfaultfd");
  listener_ = start_quiet_thread("fftlift-pages", [this] { listen(); });
}

PageWatch::~PageWatch() {
  eventfd_write(stop_.number(), 1);
  listener_.join();
}

// Each mapping is registered whole: a part would split it in two, and the program's own mremap of
// it would then fail. Nothing is ever write-protected, so no page fault comes here.
bool PageWatch::watch(std::size_t slot, AddressRange pages,
                      const std::vector<AddressRange>& mappings) {
  {
    const std::lock_guard lock(mutex_);
    slots_.at(slot) = {pages, false};
  }
  parts_.at(slot).clear();
  for (const AddressRange& mapping : mappings) {
    parts_.at(slot).push_back(
        {std::max(pages.begin, mapping.begin), std::min(pages.end, mapping.end)});
  }
  uffdio_register request{};
  request.range = {mappings.front().begin, mappings.back().end - mappings.front().begin};
  request.mode = write_protect_mode;
  if (ioctl(events_.number(), UFFDIO_REGISTER, &request) == 0) return true;
  forget(slot);
  return false;
}

void PageWatch::forget(std::size_t slot) {
  const std::lock_guard lock(mutex_);
  slots_.at(slot) = {};
}

bool PageWatch::known_lost(std::size_t slot) {
  const std::lock_guard lock(mutex_);
  return slots_.at(slot).lost;
}

PageWatch::Verdict PageWatch::verdict(std::size_t slot) {
  if (known_lost(slot)) return Verdict::lost;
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

void PageWatch::listen() {
  std::array<pollfd, 2> sources{{{events_.number(), POLLIN, 0}, {stop_.number(), POLLIN, 0}}};
  while (sources[1].revents == 0 && (sources[0].revents & POLLNVAL) == 0) {
    if (poll(sources.data(), sources.size(), -1) > 0 && read_events()) on_loss_();
  }
  events_.reset();  // A thread unmaps memory as it ends, and nobody would read those events.
}

// The thread that unmaps goes on as soon as its event is read, so the lock is taken before that.
bool PageWatch::read_events() {
  const std::lock_guard lock(mutex_);
  bool any_lost = false;
  uffd_msg event{};
  if (read(events_.number(), &event, sizeof event) != sizeof event) return false;
  for (Slot& slot : slots_) {
    if (!slot.lost && slot.pages.overlaps(range_of(event))) any_lost = slot.lost = true;
  }
  return any_lost;
}

std::vector<AddressRange> anonymous_mappings_under(AddressRange range) {
  std::vector<AddressRange> found;
  LineReader maps("/proc/self/maps");
  for (std::string line; maps.read(line);) {
    AddressRange mapping;
    std::array<char, 5> access{};
    std::uintmax_t inode = 0;
    // NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers.
    const int fields = std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " %4s %*s %*s %ju",
                                   &mapping.begin, &mapping.end, access.data(), &inode);
    if (fields != 4 || !mapping.overlaps(range)) continue;
    const bool is_anonymous = access[3] == 'p' && inode == 0;
    const bool is_ours = line.find(SharedMemory::path_prefix) != std::string::npos;
    if (access[0] != 'r' || access[1] != 'w' || !(is_anonymous || is_ours) ||
        mapping.begin > range.begin)
      break;
    found.push_back(mapping);
    if (mapping.end >= range.end) return found;
    range.begin = mapping.end;
  }
  return {};
}

}  // namespace fftlift
