// A Fortran plan variable is read and written as eight bytes, as FFTW does, even if the program
// declared an integer*4, which need not be aligned for them.
#pragma once

#include <cstring>

#include "ways/own/fftw.hpp"

namespace fftlift {

inline FftwPlan load(const void* variable) {
  FftwPlan handle = nullptr;
  std::memcpy(&handle, variable, sizeof handle);
  return handle;
}

inline void store(void* variable, FftwPlan handle) {
  std::memcpy(variable, &handle, sizeof handle);
}

}  // namespace fftlift
