#include "base/guest.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace fftlift {
namespace {

bool has_handler(int signal) {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_DFL &&
         action.sa_handler != SIG_IGN;
}

}  // namespace

// Faults stay unblocked: a program may serve its own page faults, whichever thread takes them.
Uninterrupted::Uninterrupted(Span span) {
  sigset_t blocked;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  for (int signal = 1; span == Span::open && signal < NSIG; ++signal) {
    if (sigismember(&blocked, signal) == 1 && !has_handler(signal)) sigdelset(&blocked, signal);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &mask_before_);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation_before_);
}

// A waiting handler runs in the last call, which may never return.
Uninterrupted::~Uninterrupted() {
  pthread_setcancelstate(cancellation_before_, nullptr);
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
}

pid_t thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

std::size_t address_space_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

}  // namespace fftlift
