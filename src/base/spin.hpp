#pragma once

#include <sched.h>

#include <chrono>
#include <thread>

#include "base/clock.hpp"

namespace fftlift {

inline void relax_core() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Paces a polling loop: it spins while the wait is short, then offers the core to others, and naps
// once a nap is small beside the time already waited.
class Backoff {
 public:
  void reset() { since_ = 0; }

  void pause() {
    if (since_ == 0) since_ = now();
    const double waited = now() - since_;
    if (waited < 50e-6) {
      relax_core();
    } else if (waited < 20e-3) {
      sched_yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

 private:
  double since_ = 0;
};

}  // namespace fftlift
