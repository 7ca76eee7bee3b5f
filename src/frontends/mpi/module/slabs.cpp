#include "distributed/slabs.hpp"

#include <cstring>

#include "frontends/mpi/module.hpp"
#include "frontends/shared.hpp"

void* fftlift_private_plan_slabs(fftlift::Engine::Own& own, void* fftw_mpi,
                                 fftlift::mpi::SlabCall call, fftlift::mpi::AnyComm comm) {
  using namespace fftlift;
  std::memcpy(&call.comm, &comm.word, sizeof(MPI_Comm));  // NOLINT(bugprone-sizeof-expression)
  if (comm.is_fortrans) call.comm = MPI_Comm_f2c(static_cast<MPI_Fint>(comm.word));
  mpi::SlabPlan plan =
      plan_slabs(mpi::FftwMpi(call.precision, shared().engine, own, fftw_mpi), call);
  if (plan.steps) fftlift_private_adopt(plan.steps.release());
  return plan.handle;
}
