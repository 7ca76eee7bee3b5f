#include "engine/heap.hpp"

#include <gnu/libc-version.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/clock.hpp"
#include "base/guest.hpp"
#include "base/host_memory.hpp"
#include "base/loaded_objects.hpp"
#include "base/shared_object.hpp"

namespace fftlift {
namespace {

constexpr double seconds_between_looks = 5e-3;
constexpr double seconds_between_trims = 1;
constexpr double longest_window = 2;
constexpr double seconds_for_a_faulted_byte = 0.25e-9;
constexpr double share_worth_tuning = 0.02;

constexpr std::size_t largest_mmap_threshold = 32 * mebibyte;
// A thread's arena gives a heap of this size back unless the padding covers it.
constexpr std::size_t padding = 64 * mebibyte;

// Empty if nothing speaks against it.
std::string why_to_leave_alone(std::size_t most_kept) {
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    const bool is_tunable = std::strncmp(*variable, "GLIBC_TUNABLES=", 15) == 0;
    if (std::strncmp(*variable, "MALLOC_", 7) == 0 ||
        (is_tunable && std::strstr(*variable, "glibc.malloc") != nullptr))
      return "the environment tunes malloc";
  }
  const QuietLoader quiet;
  const std::string libc = file_holding(gnu_get_libc_version());
  if (file_holding(dlsym(RTLD_DEFAULT, "malloc")) != libc)
    return "the program has another allocator";
  for (const LoadedObject& object : loaded_objects()) {
    if (object.path != libc && object.soname.rfind("libfftlift", 0) != 0 && object.names("mallopt"))
      return (object.path.empty() ? "the program" : object.file_name()) + " may tune malloc itself";
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur < 16 * most_kept)
      return "memory is limited";
  }
  return available_host_bytes() < 4 * most_kept ? "memory is limited" : "";
}

}  // namespace

Heap::Sample Heap::sample() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {now(), static_cast<double>(usage.ru_minflt) * getpagesize(),
          static_cast<double>(usage.ru_maxrss) * kibibyte};
}

void Heap::observe(std::size_t array_bytes) {
  if (array_bytes > largest_array_) largest_array_ = array_bytes;
  if (now() < next_look_) return;
  const Uninterrupted with_the_lock;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const CallerStateGuard guard;
  next_look_ = now() + (most_kept_ > 0 ? seconds_between_trims : seconds_between_looks);
  if (most_kept_ == 0) return judge();
  // The threshold bounds only what is free at the top.
  if (mallinfo2().fordblks > 2 * most_kept_) malloc_trim(most_kept_);
}

// Faults that have not raised the peak were on pages that the process has had before.
void Heap::judge() {
  const Sample last = sample();
  if (last.time - first_.time > longest_window || first_.time == 0 ||
      last.faulted_bytes < first_.faulted_bytes) {
    first_ = last;
    return;
  }
  const double again =
      (last.faulted_bytes - first_.faulted_bytes) - (last.peak_bytes - first_.peak_bytes);
  if (again > std::max(16.0 * mebibyte, 3 * static_cast<double>(largest_array_)) &&
      again * seconds_for_a_faulted_byte > share_worth_tuning * (last.time - first_.time)) {
    tune();
  }
}

void Heap::tune() {
  const std::size_t most_kept = std::clamp(16 * largest_array_, 4 * padding, 2000 * mebibyte);
  if (const std::string why = why_to_leave_alone(most_kept); !why.empty()) {
    next_look_ = INFINITY;
    return statistics_.note(
        "freed memory is faulted in again and again, but the heap was left alone: " + why);
  }
  most_kept_ = most_kept;
  // Setting any of them ends glibc's own adjustment of the others.
  mallopt(M_MMAP_THRESHOLD, largest_mmap_threshold);
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(most_kept));
  mallopt(M_TOP_PAD, padding);
  const bool beyond_threshold = largest_array_ > largest_mmap_threshold / 2;
  if (beyond_threshold) mallopt(M_MMAP_MAX, 0);
  statistics_.note(
      "freed memory was faulted in again and again, so malloc now keeps up to " +
      std::to_string(most_kept / mebibyte) + " MiB of it (M_TRIM_THRESHOLD, M_TOP_PAD, " +
      (beyond_threshold ? "M_MMAP_MAX" : "M_MMAP_THRESHOLD") + "); FFTLIFT_HEAP=0 forbids this");
}

}  // namespace fftlift
