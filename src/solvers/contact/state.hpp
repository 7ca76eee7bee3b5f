// What a solve keeps on its executor.
#pragma once

#include "device/kernel.hpp"
#include "solvers/contact/normal/arrays.hpp"
#include "solvers/contact/scalars.hpp"
#include "solvers/contact/tangential/arrays.hpp"
#include "solvers/contact/variant.hpp"

namespace fftlift::contact {

// Numbers that need no value at the start, and that the host never reads.
struct Searches {
  Anderson anderson;
  LevelSearch level;
  BalanceSearch balance;
};

// A body loads all it may need before it branches or stores: on a small grid, its time is latency.
struct State : NormalArrays, TangentialArrays, LawArrays {
  std::int64_t count, width, height;
  double per_width;
  Partials* partials;
  Scalars* s;
  Searches* searches;
  Variant variant;

  FFTLIFT_INLINE void set_grid(std::int64_t mx, std::int64_t my) {
    count = mx * my;
    width = mx;
    height = my;
    per_width = 1 / static_cast<double>(mx);
  }

  FFTLIFT_INLINE static std::int64_t trial_numbers(std::int64_t mx, std::int64_t my) {
    return 3 * mx * (my | 1);
  }
  FFTLIFT_INLINE void place_trial(double* first) {
    trial = {first, first + width * column_pitch()};
    bounds = trial.y + width * column_pitch();
  }

  // Where the caller's array goes, or comes from.
  FFTLIFT_INLINE void* place_of(int field) const {
    switch (field) {
      case given_gap:
        return gap;
      case given_missing:
        return missing();
      case given_coefficients:
        return own_coefficient;
      case given_creepages:
        return creepages.x;
      case warm_traction:
      case found_traction:
        return traction.x;
      case previous_pressure:
        return past_pressure();
      case previous_traction:
        return past_traction().x;
      case previous_coefficient:
      case found_coefficient:
        return coefficient;
      case previous_yield:
      case found_yield:
        return yield;
      case found_displacement:
        return displacement;
      case found_slip:
        return slip().x;
      case found_states:
        return states;
      case found_flow:
        return flow.x;
      default:
        return pressure;
    }
  }

  // Odd, or a row would fall into one set of a cache.
  FFTLIFT_INLINE std::int64_t column_pitch() const { return height | 1; }
  // A GPU divides integers slowly.
  FFTLIFT_INLINE std::int64_t row_of(std::int64_t i) const {
    return static_cast<std::int64_t>((static_cast<double>(i) + 0.5) * per_width);
  }
  FFTLIFT_INLINE std::int64_t column_of(std::int64_t i) const { return i - row_of(i) * width; }
};

}  // namespace fftlift::contact
