#pragma once

#include "solvers/contact/arena.hpp"

namespace fftlift::contact {

// With the force given, the residual and the direction have zero mean over the free elements, so
// that a step along them keeps the force.
struct NormalArrays {
  double* gap;  // This is the caller's gap, which no iteration changes.
  double* pressure;
  double* displacement;  // The pressure causes it.
  double* residual;      // Minus the deformed gap, on the free elements.
  double* last_residual;
  double* preconditioned;
  double* direction;
  std::uint8_t* is_free;  // 1 where the pressure is not held at 0 or at the hardness.

  // These take the memory of an array that is not in use at the time.
  // This is the displacement that the search direction causes.
  FFTLIFT_INLINE double* response() const { return displacement; }
  FFTLIFT_INLINE int* missing() const { return reinterpret_cast<int*>(residual); }

  FFTLIFT_INLINE void place_normal(Arena& arena, std::int64_t count) {
    gap = arena.take<double>(count);
    pressure = arena.take<double>(count);
    residual = arena.take<double>(count);
    last_residual = arena.take<double>(count);
    direction = arena.take<double>(count);
    preconditioned = arena.take<double>(count);
    displacement = arena.take<double>(count);
    is_free = arena.take<std::uint8_t>(count);
  }
};

// The search of normal/bounds.hpp, for the constant by which the free pressures are lowered.
struct LevelSearch {
  double level;
  double too_low, too_high;
  int passes;

  FFTLIFT_INLINE void begin() { *this = {0, -HUGE_VAL, HUGE_VAL, 0}; }
};

}  // namespace fftlift::contact
