#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>

#include "base/threads.hpp"
#include "ways/gpu/transfer/copy_queue.hpp"

namespace fftlift {

// Helper threads that work off two copy queues and sleep when there is nothing in them. They only
// copy memory: every device call, and so every failure, stays with the calling thread.
class CopyThreads {
 public:
  CopyThreads(CopyQueue& uploads, CopyQueue& downloads);
  ~CopyThreads();

  // How many helpers may work from now on. Threads start when they are first wanted.
  void want(int helpers);
  // This is called after releasing pieces.
  void wake();
  // Returns how many helpers are copying a piece now.
  int copying() const { return copying_; }

  bool copy_one() { return downloads_.copy_one() || uploads_.copy_one(); }

 private:
  void serve();
  void work_until_idle();
  bool has_work() const;
  bool needs_another() const;

  CopyQueue& uploads_;
  CopyQueue& downloads_;
  std::atomic<int> wanted_{0};
  std::atomic<int> awake_{0};
  alignas(64) std::atomic<int> copying_{0};
  std::mutex mutex_;
  std::condition_variable wake_up_;
  bool closing_ = false;
  std::list<QuietThread> threads_;
};

}  // namespace fftlift
