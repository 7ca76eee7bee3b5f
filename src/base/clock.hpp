#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

namespace fftlift {

// Returns the seconds on a clock that never goes back.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline std::int64_t cpu_nanoseconds_of_this_thread() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::int64_t{used.tv_sec} * 1'000'000'000 + used.tv_nsec;
}

// For timed locks. On the system clock, since ThreadSanitizer cannot follow a wait on any other.
inline auto deadline_in(double seconds) {
  return std::chrono::system_clock::now() +
         std::chrono::microseconds(static_cast<long>(seconds * 1e6));
}

}  // namespace fftlift
