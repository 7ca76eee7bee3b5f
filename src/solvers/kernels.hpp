// What the kernels of all solvers share. See device/kernel.hpp.
#pragma once

#include "device/kernel.hpp"

namespace fftlift {

// They have a module of their own, so that the drop-in never loads them.
inline constexpr char solver_module[] = FFTLIFT_SOLVER_MODULE;  // NOLINT(*-avoid-c-arrays)

template <class Real>
struct Clear {
  std::int64_t count;
  Real* values;

  FFTLIFT_INLINE void operator()(std::int64_t i) const { values[i] = 0; }
};

}  // namespace fftlift
