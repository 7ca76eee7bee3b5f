#include "engine/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <system_error>

#include "base/clock.hpp"
#include "base/guest.hpp"
#include "base/host_memory.hpp"
#include "base/threads.hpp"
#include "engine/array_shelf.hpp"

namespace fftlift {
namespace {

constexpr double seconds_between_looks = 5e-3;
constexpr double longest_window = 2;
constexpr double seconds_for_a_faulted_byte = 0.25e-9;
constexpr double share_worth_saving = 0.02;

constexpr double share_for_free_pages = 0.04;
constexpr double seconds_to_keep = 1;
constexpr double seconds_of_credit = 5;
constexpr useconds_t microseconds_between_checks = 200000;
// The shelf may take this share of the memory that is left.
constexpr std::size_t one_part_in = 16;

bool environment_tunes_malloc() {
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    const bool is_tunable = std::strncmp(*variable, "GLIBC_TUNABLES=", 15) == 0;
    if (std::strncmp(*variable, "MALLOC_", 7) == 0 ||
        (is_tunable && std::strstr(*variable, "glibc.malloc") != nullptr))
      return true;
  }
  return false;
}

bool has_room_for_shelf(std::size_t largest_array) {
  const std::size_t bytes = array_shelf::places * largest_array;
  return available_host_bytes() / one_part_in >= bytes &&
         spare_address_bytes() >= bytes + thread_address_bytes;
}

double thread_seconds() { return 1e-9 * static_cast<double>(cpu_nanoseconds_of_this_thread()); }

// Returns the bytes that are still resident.
std::size_t give_back_free_pages() {
  malloc_trim(0);
  return resident_bytes();
}

// The program may want freed pages again, which must not cost it more than a small share of its
// time. Returns the time until which no more may be freed. The work began at `start` of the
// thread's seconds, and took the resident bytes from `before` to `after`.
double pay(double paid_until, double start, std::size_t before, std::size_t after) {
  const auto freed = static_cast<double>(before - std::min(before, after));
  const double cost = thread_seconds() - start + freed * seconds_for_a_faulted_byte;
  return std::max(paid_until, now() - seconds_of_credit) + cost / share_worth_saving;
}

}  // namespace

Heap::Sample Heap::sample() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  return {now(), seconds(usage.ru_utime) + seconds(usage.ru_stime),
          static_cast<double>(usage.ru_minflt) * getpagesize(),
          static_cast<double>(usage.ru_maxrss) * kibibyte};
}

void Heap::observe(const std::array<std::size_t, 2>& array_bytes) {
  for (const std::size_t bytes : array_bytes) {
    array_shelf::expect(bytes);
    if (bytes > largest_array_) largest_array_ = bytes;
  }
  const double time = now();
  last_call_ = time;
  if (is_keeping_ || (time < next_look_ && (will_tidy_ || !is_in_the_way_))) return;
  const Uninterrupted with_the_lock;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || is_keeping_) return;
  const CallerStateGuard guard;
  if (is_in_the_way_ && !start_tidying()) is_in_the_way_ = false;
  if (time < next_look_) return;
  next_look_ = time + seconds_between_looks;
  if (pages_fault_again()) open_shelf();
}

// Faults that have not raised the peak were on pages that the process has had before.
bool Heap::pages_fault_again() {
  const Sample last = sample();
  if (last.time - first_.time > longest_window || first_.time == 0 ||
      last.faulted_bytes < first_.faulted_bytes) {
    first_ = last;
    return false;
  }
  const double again =
      (last.faulted_bytes - first_.faulted_bytes) - (last.peak_bytes - first_.peak_bytes);
  // A process that has to wait for its core would otherwise seem to lose less.
  const double busy = std::min(last.time - first_.time, last.cpu_seconds - first_.cpu_seconds);
  return again > std::max(16.0 * mebibyte, 3 * static_cast<double>(largest_array_)) &&
         again * seconds_for_a_faulted_byte > share_worth_saving * busy;
}

void Heap::open_shelf() {
  const auto leave_alone = [&](const char* why, double seconds) {
    next_look_ = now() + seconds;
    statistics_.note(
        std::string("freed memory is faulted in again and again, but the heap was left alone: ") +
        why);
  };
  first_ = {};
  if (environment_tunes_malloc()) return leave_alone("the environment tunes malloc", INFINITY);
  if (!has_room_for_shelf(largest_array_)) return leave_alone("memory is limited", longest_window);
  if (!array_shelf::open(*this)) return leave_alone("the program has another allocator", INFINITY);
  if (!start_tidying()) {
    array_shelf::close();
    return leave_alone("the process may start no thread", INFINITY);
  }
  is_keeping_ = true;
  statistics_.note(
      "freed memory was faulted in again and again, so up to four freed arrays were kept for "
      "reuse; FFTLIFT_HEAP=0 forbids this");
}

void Heap::tidy_later() {
  if (!is_in_the_way_ && !environment_tunes_malloc() &&
      spare_address_bytes() >= thread_address_bytes)
    is_in_the_way_ = true;
}

bool Heap::start_tidying() {
  try {
    if (!will_tidy_) QuietThread("fftlift-heap", [this] { tidy_when_unused(); }).detach();
    will_tidy_ = true;
  } catch (const std::system_error&) {
    return false;
  }
  return true;
}

void Heap::tidy_when_unused() {
  std::unique_lock lock(mutex_, std::defer_lock);
  for (;; lock.unlock()) {
    usleep(microseconds_between_checks);
    follow_affinity();
    lock.lock();
    if (now() - last_call_ < seconds_to_keep) continue;
    array_shelf::close();
    is_keeping_ = false;
    if (now() >= pauses_paid_until_) break;
  }
  const double start = thread_seconds();
  const std::size_t before = resident_bytes();
  pauses_paid_until_ = pay(pauses_paid_until_, start, before, give_back_free_pages());
  will_tidy_ = false;
}

// Free pages should not add to the peak. But a program that hovers at its peak would lose them
// again and again, so they may add a little to the most that it has needed.
void Heap::before_growth(std::size_t bytes) {
  const CallerStateGuard guard;
  if (now() < growth_paid_until_) return;
  const Uninterrupted with_the_lock;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const double start = thread_seconds();
  const std::size_t before = resident_bytes();
  std::size_t after = before;
  if (static_cast<double>(before + bytes) >
      std::max(sample().peak_bytes,
               (1 + share_for_free_pages) * static_cast<double>(most_needed_))) {
    array_shelf::make_room();
    after = give_back_free_pages();
    most_needed_ = std::max(most_needed_, after + bytes);
  }
  growth_paid_until_ = pay(growth_paid_until_, start, before, after);
}

// Machines differ severalfold in what a fault costs, so it is measured.
double Heap::saved_seconds() const {
  const std::uint64_t reused = array_shelf::reused_bytes() - reused_by_parent_;
  if (reused == 0) return 0;
  constexpr std::size_t bytes = 4 * mebibyte;
  const double start = now();
  void* const pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return 0;
  for (std::size_t at = 0; at < bytes; at += static_cast<std::size_t>(getpagesize()))
    static_cast<volatile char*>(pages)[at] = 1;
  munmap(pages, bytes);
  return (now() - start) * static_cast<double>(reused) / bytes;
}

void Heap::after_fork_in_child() {
  reused_by_parent_ = array_shelf::reused_bytes();
  reset_after_fork(mutex_);
  array_shelf::close();
  is_keeping_ = will_tidy_ = false;
}

}  // namespace fftlift
