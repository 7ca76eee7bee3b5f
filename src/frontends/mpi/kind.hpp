// The MPI that fftlift is built for.
#pragma once

#if !defined(FFTLIFT_HAS_MPI) || FFTLIFT_HAS_MPI
#include <mpi.h>
#endif

#include <string>
#include <vector>

namespace fftlift::mpi {

#ifdef OPEN_MPI
constexpr bool built_for_open_mpi = true;
inline std::string built_for() { return "Open MPI v" + std::to_string(OMPI_MAJOR_VERSION); }
#else
constexpr bool built_for_open_mpi = false;
inline std::string built_for() { return "MPICH"; }
#endif

// Such a library has one of these in its version. MPICH's relatives share one binary interface.
inline std::vector<std::string> marks_of_our_kind() {
  if (built_for_open_mpi) return {built_for().substr(std::string("Open MPI ").size()) + "."};
  return {"MPICH", "MVAPICH", "Intel(R) MPI"};
}

}  // namespace fftlift::mpi
