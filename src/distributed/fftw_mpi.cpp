#include "distributed/fftw_mpi.hpp"

#include "frontends/native/status.hpp"

namespace fftlift::mpi {

const FftwMpi& FftwMpi::of(Precision precision) {
  if (precision == Precision::f64) {
    static const FftwMpi wide(precision, shared_engine());
    return wide;
  }
  static const FftwMpi narrow(precision, shared_engine());
  return narrow;
}

FftwMpi::FftwMpi(Precision precision, Engine& shared)
    : FftwSymbols(precision,
                  open_fftw_mpi(precision, open_fftw(precision, shared.settings().fftw_location))),
      engine(shared),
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
