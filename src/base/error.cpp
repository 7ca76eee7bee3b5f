#include "base/error.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "base/guest.hpp"

namespace fftlift {

void warn(const std::string& message) {
  const NoCancellation writing;
  std::fprintf(stderr, "fftlift: warning: %s\n", message.c_str());
}

void stop(const char* message) {
  const NoCancellation writing;
  static std::atomic<pid_t> stopping_thread{0};
  pid_t earlier = 0;
  if (stopping_thread.compare_exchange_strong(earlier, thread_id())) {
    std::fprintf(stderr, "fftlift: error: %s\n", message);
    std::exit(EXIT_FAILURE);  // _Exit would lose the output that is still in Fortran's buffers.
  }
  // An exit handler or another thread met an error too. Let the first finish if it can.
  if (earlier != thread_id()) sleep(2);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace fftlift
