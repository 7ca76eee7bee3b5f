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
  // Loads it on first use, or throws Error.
  static const FftwMpi& of(Engine& engine, Precision precision) {
    if (precision == Precision::f64) {
      static const FftwMpi wide(precision, engine);
      return wide;
    }
    static const FftwMpi narrow(precision, engine);
    return narrow;
  }

  Engine& engine;
  FftwLibrary& fftw;
  Planner& planner;

  // Such as "mpi_init".
  template <class Function>
  Function* function(const char* name) const {
    return required(name);
  }

  PlanMany<int, unsigned> plan_c2c = required("mpi_plan_many_dft");
  PlanMany<unsigned> plan_r2c = required("mpi_plan_many_dft_r2c");
  PlanMany<unsigned> plan_c2r = required("mpi_plan_many_dft_c2r");
  PlanMany<const int*, unsigned> plan_r2r = required("mpi_plan_many_r2r");
  FftwPlan (*const plan_transpose)(Size, Size, Size, Size, Size, void*, void*, MPI_Comm,
                                   unsigned) = required("mpi_plan_many_transpose");

 private:
  FftwMpi(Precision precision, Engine& shared)
      : FftwSymbols(precision, shared.fftw(precision).open_mpi()),
        engine(shared),
        fftw(shared.fftw(precision)),
        planner(shared.planner(precision)) {}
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
