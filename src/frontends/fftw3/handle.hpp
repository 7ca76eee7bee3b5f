#pragma once

#include <cstring>

#include "ways/own/fftw.hpp"

namespace fftlift {

inline void require_plan(FftwPlan handle) {
  if (handle != nullptr) return;
  throw Error(
      "the program used a null plan. Either the plan was never made, or the planner refused it: a "
      "size below 1, FFTW_WISDOM_ONLY without wisdom, FFTW_PRESERVE_INPUT on a multi-dimensional "
      "c2r, or Fortran sizes that are not 4-byte integers");
}

// A Fortran plan variable is read and written as eight bytes, as FFTW does, even if the program
// declared an integer*4, which need not be aligned for them.
inline FftwPlan load(const void* variable) {
  FftwPlan handle = nullptr;
  std::memcpy(&handle, variable, sizeof handle);
  return handle;
}

inline void store(void* variable, FftwPlan handle) {
  std::memcpy(variable, &handle, sizeof handle);
}

}  // namespace fftlift
