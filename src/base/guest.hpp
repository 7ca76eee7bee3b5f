// Ways to work inside someone else's process without their noticing.
#pragma once

#include <cerrno>
#include <cfenv>
#include <csignal>
#include <functional>
#include <thread>

namespace fftlift {

// Masks floating-point traps for a scope, then puts back the caller's mode, flags and errno.
// Fortran programs often trap on overflow, which CUDA's host code does not expect.
class CallerStateGuard {
 public:
  CallerStateGuard() {
    std::fegetenv(&floating_point_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~CallerStateGuard() {
    std::fesetenv(&floating_point_);
    errno = error_number_;
  }
  CallerStateGuard(const CallerStateGuard&) = delete;
  CallerStateGuard& operator=(const CallerStateGuard&) = delete;

 private:
  std::fenv_t floating_point_{};
  int error_number_ = errno;
};

// For a scope, so that threads which start in it never take the program's signals.
class BlockedSignals {
 public:
  BlockedSignals();
  ~BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

 private:
  sigset_t before_{};
};

// Starts a thread that takes none of the program's signals and has the default floating-point mode.
std::thread start_quiet_thread(const char* name, std::function<void()> body);

// Replaces a mutex that the parent of a forked process held.
template <class Mutex>
void reset_after_fork(Mutex& mutex) {
  new (&mutex) Mutex;
}

}  // namespace fftlift
