#include "mpi/real_library.hpp"

#include "api/status.hpp"

namespace fftlift::mpi {

const RealLibrary& RealLibrary::of(Precision precision) {
  if (precision == Precision::f64) {
    static const RealLibrary wide(precision, shared_engine());
    return wide;
  }
  static const RealLibrary narrow(precision, shared_engine());
  return narrow;
}

RealLibrary::RealLibrary(Precision precision, Engine& shared)
    : FftwSymbols(precision,
                  open_fftw_mpi(precision, open_fftw(precision, shared.settings().fftw_location))),
      engine(shared),
      planner(shared.planner(precision)) {}

Team team_of(MPI_Comm comm) {
  Team team;
  MPI_Comm_size(comm, &team.size);
  MPI_Comm_rank(comm, &team.rank);
  return team;
}

bool on_all_ranks(bool holds, MPI_Comm comm) {
  int all = holds ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, comm);
  return all != 0;
}

}  // namespace fftlift::mpi
