#pragma once

#include <mpi.h>

#include <cstddef>

#include "engine/engine.hpp"
#include "layout/distribution.hpp"
#include "ways/own/fftw.hpp"

namespace fftlift::mpi {

// FFTW's own MPI library, of one precision. All calls but those for sizes need FFTW's lock.
class FftwMpi : FftwSymbols {
  using Size = std::ptrdiff_t;
  template <class... Rest>
  using PlanMany = FftwPlan (*const)(int, const Size*, Size, Size, Size, void*, void*, MPI_Comm,
                                     Rest...);

 public:
  // `handle` is its dlopen handle, and `its_own` the FFTW under it. Throws Error.
  FftwMpi(Precision precision, Engine& shared, Engine::Own& its_own, void* handle)
      : FftwSymbols(precision, handle), engine(shared), own(its_own), fftw(its_own.library) {}

  Engine& engine;
  Engine::Own& own;
  FftwLibrary& fftw;

  PlanMany<int, unsigned> plan_c2c = required("mpi_plan_many_dft");
  PlanMany<unsigned> plan_r2c = required("mpi_plan_many_dft_r2c");
  PlanMany<unsigned> plan_c2r = required("mpi_plan_many_dft_c2r");
  PlanMany<const int*, unsigned> plan_r2r = required("mpi_plan_many_r2r");
};

inline RankGroup group_of(MPI_Comm comm) {
  RankGroup group;
  MPI_Comm_size(comm, &group.size);
  MPI_Comm_rank(comm, &group.rank);
  return group;
}

// Whether it holds on every rank.
inline bool on_all_ranks(bool holds, MPI_Comm comm) {
  int all = holds ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, comm);
  return all != 0;
}

}  // namespace fftlift::mpi
