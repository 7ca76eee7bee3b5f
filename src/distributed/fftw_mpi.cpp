#include "distributed/fftw_mpi.hpp"

namespace fftlift::mpi {

const FftwMpi& FftwMpi::of(Engine& engine, Precision precision) {
  if (precision == Precision::f64) {
    static const FftwMpi wide(precision, engine);
    return wide;
  }
  static const FftwMpi narrow(precision, engine);
  return narrow;
}

FftwMpi::FftwMpi(Precision precision, Engine& shared)
    : FftwSymbols(precision, shared.fftw(precision).open_mpi()),
      engine(shared),
      fftw(shared.fftw(precision)),
      planner(shared.planner(precision)) {}

RankGroup group_of(MPI_Comm comm) {
  RankGroup group;
  MPI_Comm_size(comm, &group.size);
  MPI_Comm_rank(comm, &group.rank);
  return group;
}

bool on_all_ranks(bool holds, MPI_Comm comm) {
  int all = holds ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, comm);
  return all != 0;
}

}  // namespace fftlift::mpi
