#pragma once

#include <cstddef>

#include "distributed/fftw_mpi.hpp"

namespace fftlift::mpi {

// The arguments of FFTW-MPI's advanced planners, to which all others reduce.
struct SlabCall {
  Precision precision;
  Kind kind;
  int rank;
  const std::ptrdiff_t* n;
  std::ptrdiff_t howmany, in_block, out_block;
  Arrays arrays;
  MPI_Comm comm;
  int sign;
  const int* r2r_kinds;
  unsigned flags;
};

struct SlabPlan {
  FftwPlan handle = nullptr;    // A real FFTW-MPI plan, or null where that library gives none.
  PlanPointer steps = nullptr;  // If it is set, it runs in that plan's place and owns it.
};

// Throws Error.
SlabPlan plan_slabs(const FftwMpi& library, const SlabCall& call);

}  // namespace fftlift::mpi
