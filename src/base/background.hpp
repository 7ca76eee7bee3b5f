#pragma once

#include <semaphore.h>

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace fftlift {

// One thread, started on first use, that does jobs in order and sleeps between them.
class Background {
 public:
  // `chore` runs after each `poke`. No job may throw.
  explicit Background(std::function<void()> chore);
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

  const std::function<void()> chore_;
  sem_t wake_up_{};
  std::atomic<bool> poked_{false};
  std::atomic<bool> closed_{false};
  std::timed_mutex working_;
  std::mutex mutex_;
  std::deque<std::function<void()>> jobs_;
  std::thread thread_;
};

}  // namespace fftlift
