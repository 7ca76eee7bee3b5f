// A thread's floating-point mode, flags and traps, for arithmetic that other threads do for it.
//
// On x86-64 all of that arithmetic follows the register MXCSR. Compilers' run-time libraries set it
// directly, and <cfenv> sees neither those traps nor its flag for a subnormal operand.
#pragma once

#include <atomic>
#include <cfenv>

#include "base/function_ref.hpp"

namespace fftlift {

// The exceptions that would stop this thread, as FE_* bits and any others of the processor.
int floating_point_traps();

// Made on the calling thread, whose rounding and flush-to-zero modes it takes.
class CallersArithmetic {
 public:
  CallersArithmetic();

  // Does work in that mode, without traps, and keeps the flags that it raises. Any thread may call.
  void run(FunctionRef<void()> work);

  // Raises those flags on this thread, with any traps that it has for them.
  void raise_flags() const;

 private:
  std::fenv_t mode_{};
  std::atomic<int> flags_{0};
};

}  // namespace fftlift
