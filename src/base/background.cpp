#include "base/background.hpp"

#include <system_error>

#include "base/clock.hpp"

namespace fftlift {

Background::Background(std::function<bool()> chore) : chore_(std::move(chore)) {
  sem_init(&wake_up_, 0, 0);
}

Background::~Background() {
  close(0);
  thread_.reset();
  sem_destroy(&wake_up_);
}

bool Background::start() {
  const std::lock_guard lock(mutex_);
  try {
    if (!thread_ && !closed_) thread_.emplace("fftlift-setup", [this] { serve(); });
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
  thread_.reset();
}

void Background::serve() {
  constexpr long nanoseconds_between_chores = 50'000'000;
  for (bool again = false;;) {
    timespec due{};
    clock_gettime(CLOCK_REALTIME, &due);
    due.tv_nsec += nanoseconds_between_chores;
    due = {due.tv_sec + due.tv_nsec / 1'000'000'000, due.tv_nsec % 1'000'000'000};
    const int status = again ? sem_timedwait(&wake_up_, &due) : sem_wait(&wake_up_);
    const std::lock_guard working(working_);
    if (closed_) return;
    if (poked_.exchange(false) || again) again = chore_();
    if (status != 0) continue;
    std::unique_lock lock(mutex_);
    if (jobs_.empty()) continue;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
  }
}

}  // namespace fftlift
