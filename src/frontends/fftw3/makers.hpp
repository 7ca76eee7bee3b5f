// Where a process has several FFT libraries, the return address of a call may not tell whose it
// is. So a plan or a block of memory always goes back to the library that has made it.
#pragma once

#include "frontends/fftw3/server.hpp"
#include "frontends/process.hpp"

namespace fftlift {

// For a block, or for a plan to which fftlift adds nothing. Null is ignored.
void remember_maker(void* made, const Target& target);
void forget_maker(void* made);

// The target of a call about this plan or block.
Target target_about(void* made, ExportedName& name, const void* caller, bool recheck = true);

}  // namespace fftlift
