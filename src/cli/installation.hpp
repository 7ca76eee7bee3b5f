// Where the command finds the libraries that belong to it.
#pragma once

#include <string>

#include "base/shared_object.hpp"

// A public function of an opened library, with the type that its header gives it.
#define FFTLIFT_FIND(library, name) ::fftlift::find_symbol<decltype(&(name))>(library, #name)

namespace fftlift::cli {

constexpr const char* library_name = "libfftlift.so.0";
constexpr const char* solvers_library_name = "libfftlift_solvers.so.0";
constexpr const char* dfti_library_name = "libfftlift_dfti.so.0";
constexpr const char* fftw2_library_name = "libfftlift_fftw2.so.0";
constexpr const char* sfftw2_library_name = "libfftlift_sfftw2.so.0";
constexpr const char* mpi_library_name = "libfftlift_mpi.so.0";

// Returns an absolute path. Throws Error if libfftlift.so is not there.
std::string library_folder();

// Privately, so that it does not come between this program and the real FFTW. Throws Error.
void* open_library(const std::string& name);

}  // namespace fftlift::cli
