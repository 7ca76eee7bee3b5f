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
  static const FftwMpi& of(Engine& engine, Precision precision);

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
  FftwMpi(Precision precision, Engine& shared);
};

RankGroup group_of(MPI_Comm comm);

// Whether it holds on every rank.
bool on_all_ranks(bool holds, MPI_Comm comm);

}  // namespace fftlift::mpi
