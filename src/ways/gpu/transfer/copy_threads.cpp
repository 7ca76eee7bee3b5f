#include "ways/gpu/transfer/copy_threads.hpp"

#include <algorithm>
#include <system_error>

namespace fftlift {
namespace {

// Long enough to bridge the transform between an upload and its download.
constexpr double linger_seconds = 300e-6;

}  // namespace

CopyThreads::CopyThreads(CopyQueue& uploads, CopyQueue& downloads)
    : uploads_(uploads), downloads_(downloads) {}

CopyThreads::~CopyThreads() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_up_.notify_all();
  threads_.clear();
}

void CopyThreads::want(int helpers) {
  try {
    while (static_cast<int>(threads_.size()) < helpers)
      threads_.emplace_back("fftlift-copy", [this] { serve(); });
  } catch (const std::system_error&) {
    helpers = static_cast<int>(threads_.size());  // The process may have no more threads.
  }
  wanted_ = helpers;
}

bool CopyThreads::has_work() const {
  return uploads_.waiting_pieces() + downloads_.waiting_pieces() > 0;
}

bool CopyThreads::needs_another() const { return awake_ < wanted_ && has_work(); }

void CopyThreads::wake() {
  if (!needs_another()) return;
  { const std::lock_guard between_test_and_sleep(mutex_); }
  wake_up_.notify_all();
}

void CopyThreads::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    wake_up_.wait(lock, [this] { return closing_ || needs_another(); });
    if (closing_) return;
    ++awake_;
    lock.unlock();
    work_until_idle();
    lock.lock();
    --awake_;
  }
}

// A helper offers its core to any other thread before each piece. Where the program's own threads
// or other ranks want the core, it waits while holding no piece, and the rest do without it.
void CopyThreads::work_until_idle() {
  for (double idle_since = now(); now() - idle_since < linger_seconds && awake_ <= wanted_;) {
    sched_yield();
    if (!has_work()) continue;
    ++copying_;
    if (copy_one()) idle_since = now();
    --copying_;
  }
}

}  // namespace fftlift
