// Finds the real FFTW at run time.
#pragma once

#include <string>

#include "problem/problem.hpp"

namespace fftlift {

inline std::string symbol_prefix(Precision precision) {
  return precision == Precision::f64 ? "fftw_" : "fftwf_";
}

// What stands in for a caller with no library of its own. Returns a dlopen handle: of the FFTW that
// the program has loaded, else of the FFTW or MKL at `location` (a folder, or a library in it),
// else of the loader's choice, else of the program's MKL. Throws Error if there is none.
void* open_fftw(Precision precision, const std::string& location);

// Whether a dlopen handle is of MKL, which has all of FFTW's public names.
bool is_mkl(void* library);

// The library with the thread functions for that FFTW, or null.
void* open_fftw_threads(Precision precision, void* fftw);

// Throws Error.
void* open_fftw_mpi(Precision precision, void* fftw);

}  // namespace fftlift
