#pragma once

#include <sched.h>

#include <atomic>

#include "base/clock.hpp"

namespace fftlift {

// For a few instructions on plain numbers. Its holder may never come back: a signal handler may
// jump out of it, and a fork may leave it behind. So nobody waits long, and in the end it is taken.
class BriefLock {
 public:
  bool try_lock() {
    constexpr double seconds_to_abandon = 1;
    for (int tries = 0; tries < 100; ++tries, sched_yield()) {
      if (held_.exchange(true, std::memory_order_acquire)) continue;
      missed_since_.store(0, std::memory_order_relaxed);
      return true;
    }
    double since = 0;
    return !missed_since_.compare_exchange_strong(since, now()) &&
           now() - since > seconds_to_abandon && missed_since_.compare_exchange_strong(since, 0);
  }
  void lock() {
    while (!try_lock()) {
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
  std::atomic<double> missed_since_{0};
};

}  // namespace fftlift
