#include "base/background.hpp"

#include <system_error>

#include "base/clock.hpp"
#include "base/guest.hpp"

namespace fftlift {

Background::Background(std::function<void()> chore) : chore_(std::move(chore)) {
  sem_init(&wake_up_, 0, 0);
}

Background::~Background() {
  close(0);
  if (thread_.joinable()) thread_.join();
  sem_destroy(&wake_up_);
}

bool Background::start() {
  const std::lock_guard lock(mutex_);
  try {
    if (!thread_.joinable() && !closed_)
      thread_ = start_quiet_thread("fftlift-setup", [this] { serve(); });
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

bool Background::post(std::function<void()> job) {
  if (!start()) return false;
  const std::lock_guard lock(mutex_);
  jobs_.push_back(std::move(job));
  sem_post(&wake_up_);
  return true;
}

void Background::poke() {
  if (!poked_.exchange(true)) sem_post(&wake_up_);
}

void Background::close(double seconds) {
  closed_ = true;
  sem_post(&wake_up_);
  if (!std::unique_lock(working_, deadline_in(seconds)).owns_lock()) return;
  const std::lock_guard lock(mutex_);
  if (thread_.joinable()) thread_.join();
}

void Background::serve() {
  for (;;) {
    if (sem_wait(&wake_up_) != 0) continue;
    const std::lock_guard working(working_);
    if (closed_) return;
    if (poked_.exchange(false)) chore_();
    std::unique_lock lock(mutex_);
    if (jobs_.empty()) continue;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
  }
}

}  // namespace fftlift
