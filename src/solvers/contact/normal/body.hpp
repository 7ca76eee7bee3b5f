#pragma once

#include "solvers/contact/state.hpp"

namespace fftlift::contact {

// No approach closes this. It is finite, so that 0 times it is 0.
constexpr double missing_gap = 1e300;

// What the kernels of the normal problem share. See device/kernel.hpp.
struct NormalBody : State {
  FFTLIFT_INLINE double lifted_gap(std::int64_t i) const {
    return variant.coupled ? gap[i] + lift[i] : gap[i];
  }
  FFTLIFT_INLINE double mean(double sum, double elements) const {
    return variant.force_given && elements > 0 ? sum / elements : 0;
  }
  // UpdateGap multiplies the pressures by this. Under a hardness they have been levelled instead.
  FFTLIFT_INLINE void set_scale(double pressure_sum) const {
    s->scale = variant.force_given && !variant.capped ? s->load / pressure_sum : 1;
  }
  FFTLIFT_INLINE void begin_levelling() const {
    searches->level.begin();
    s->next = Phase::level;
  }
};

}  // namespace fftlift::contact
