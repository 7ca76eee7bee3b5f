// Our own threads, in a process that knows nothing of them.
#pragma once

#include <pthread.h>

#include <functional>

#include "base/function_ref.hpp"
#include "base/guest.hpp"
#include "base/numbers.hpp"

namespace fftlift {

// It takes none of the program's signals, has the default floating-point mode and the process's
// CPU affinity, and has a stack that does not follow `ulimit -s`.
class QuietThread {
 public:
  // The name begins with "fftlift-". Throws std::system_error.
  QuietThread(const char* name, std::function<void()> body);
  // Waits for its end, unless it is detached.
  ~QuietThread();
  QuietThread(const QuietThread&) = delete;
  QuietThread& operator=(const QuietThread&) = delete;

  void detach();

 private:
  pthread_t handle_{};
  bool detached_ = false;
};

// Does work that is not the own library's: uninterrupted, and on another thread if this one's stack
// is short. Returns false, having done nothing, if there can be no such thread.
bool run_shielded(Span span, FunctionRef<void()> work);

// If the process's CPU affinity has changed, moves all our threads onto it. Returns how many cores
// a call from this thread may use.
int follow_affinity();

// The addresses that a thread takes: its stack, and the arena that malloc reserves for it.
constexpr std::size_t thread_address_bytes = 72 * mebibyte;

// A process whose `main` calls pthread_exit ends with its last thread, and CUDA's never end. So
// this starts one more, which exits once none of the program's is left.
void exit_with_programs_last_thread();

}  // namespace fftlift
