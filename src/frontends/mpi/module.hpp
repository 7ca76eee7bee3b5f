// libfftlift_mpi.so needs no MPI, so that preloading it brings none. All that calls MPI is in a
// module, which takes its functions from the program's MPI if that is of the kind it was built for.
#pragma once

#include <cstdint>

#include "distributed/slabs.hpp"
#include "frontends/export.hpp"

namespace fftlift::mpi {

// A communicator is a pointer in one MPI and an int in another. Either fits a register.
using CommWord = std::uintptr_t;
struct AnyComm {
  CommWord word;
  bool is_fortrans;
};

// A dlopen handle, for the MPI that the code at `caller` uses. Throws Error with the reason.
void* open_module(const void* caller, bool relinked);

}  // namespace fftlift::mpi

// Returns FFTW-MPI's plan, or null. Throws Error.
FFTLIFT_PUBLIC void* fftlift_private_plan_slabs(fftlift::Engine::Own& own, void* fftw_mpi,
                                                fftlift::mpi::SlabCall call,
                                                fftlift::mpi::AnyComm comm);
