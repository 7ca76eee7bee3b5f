// Ways to work inside someone else's process without their noticing.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cfenv>
#include <csignal>
#include <cstddef>
#include <new>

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

  // The caller's own code runs in its own mode.
  template <class Callback, class... Arguments>
  auto call_back(Callback callback, Arguments... arguments) {
    std::fesetenv(&floating_point_);
    auto result = callback(arguments...);
    std::fegetenv(&floating_point_);
    std::fesetenv(FE_DFL_ENV);
    return result;
  }

 private:
  std::fenv_t floating_point_{};
  int error_number_ = errno;
};

// FFTW has no cancellation points, so a program expects none in its calls.
class NoCancellation {
 public:
  NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  ~NoCancellation() { pthread_setcancelstate(before_, nullptr); }
  NoCancellation(const NoCancellation&) = delete;
  NoCancellation& operator=(const NoCancellation&) = delete;

 private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

// How long a scope may take: a few milliseconds at most, or any time.
enum class Span { brief, open };

// The program's signal handlers and cancellation wait for the end of the scope, so that nothing can
// jump or exit out of it. A signal without a handler acts at once. But finding those takes a system
// call for each signal, so a brief scope holds them back too.
class Uninterrupted {
 public:
  explicit Uninterrupted(Span span = Span::brief);
  ~Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;

 private:
  sigset_t mask_before_{};
  int cancellation_before_ = PTHREAD_CANCEL_ENABLE;
};

// The kernel's number for this thread. glibc has gettid only from 2.30.
pid_t thread_id();

// Returns the limit that `ulimit -v` has set, or SIZE_MAX.
std::size_t address_space_limit();
// What our threads, or the arrays that we keep, may take of it.
inline std::size_t spare_address_bytes() { return address_space_limit() / 32; }

// Replaces a mutex that the parent of a forked process held.
template <class Mutex>
void reset_after_fork(Mutex& mutex) {
  new (&mutex) Mutex;
}

}  // namespace fftlift
