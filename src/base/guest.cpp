#include "base/guest.hpp"

#include <pthread.h>

#include <utility>

namespace fftlift {

// Faults stay unblocked: a program may serve its own page faults, whichever thread takes them.
BlockedSignals::BlockedSignals() {
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &blocked, &before_);
}

BlockedSignals::~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

std::thread start_quiet_thread(const char* name, std::function<void()> body) {
  const BlockedSignals inherited_mask;
  const CallerStateGuard inherited_mode;
  return std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

}  // namespace fftlift
