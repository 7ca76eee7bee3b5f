#pragma once

#include <semaphore.h>

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "base/threads.hpp"

namespace fftlift {

// One thread, started on first use, that does jobs in order and sleeps between them.
class Background {
 public:
  // `chore` runs after each `poke`, and again a moment later if it returns true. No job may throw.
  explicit Background(std::function<bool()> chore);
  ~Background();

  // Returns false if the process may have no more threads.
  bool start();
  bool post(std::function<void()> job);
  // Neither allocates nor locks.
  void poke();

  // Drops waiting jobs, and waits for the one under way, but no longer than this.
  void close(double seconds);

 private:
  void serve();

  const std::function<bool()> chore_;
  sem_t wake_up_{};
  std::atomic<bool> poked_{false};
  std::atomic<bool> closed_{false};
  std::timed_mutex working_;
  std::mutex mutex_;
  std::deque<std::function<void()>> jobs_;
  std::optional<QuietThread> thread_;
};

}  // namespace fftlift
