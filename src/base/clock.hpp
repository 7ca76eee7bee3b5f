#pragma once

#include <chrono>

namespace fftlift {

// Seconds on a clock that never goes back.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// For timed locks. On the system clock, since ThreadSanitizer cannot follow a wait on any other.
inline auto deadline_in(double seconds) {
  return std::chrono::system_clock::now() +
         std::chrono::microseconds(static_cast<long>(seconds * 1e6));
}

}  // namespace fftlift
