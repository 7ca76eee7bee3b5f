#include "base/guest.hpp"

#include <sys/resource.h>

#include <cstdint>

namespace fftlift {

// Faults stay unblocked: a program may serve its own page faults, whichever thread takes them.
Uninterrupted::Uninterrupted() {
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_BLOCK, &blocked, &mask_before_);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation_before_);
}

// A waiting handler runs in the last call, which may never return.
Uninterrupted::~Uninterrupted() {
  pthread_setcancelstate(cancellation_before_, nullptr);
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
}

std::size_t address_space_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

}  // namespace fftlift
