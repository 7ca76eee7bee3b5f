#pragma once

#include <algorithm>

#include "solvers/contact/state.hpp"

namespace fftlift::contact {

// What the kernels of the tangential problem share. See device/kernel.hpp.
struct FrictionBody : State {
  FFTLIFT_INLINE double own_coefficient_at(std::int64_t i) const {
    return variant.has_coefficients ? own_coefficient[i] : s->friction.coefficient;
  }
  FFTLIFT_INLINE double static_coefficient_at(std::int64_t i) const {
    return own_coefficient_at(i) + s->friction.falling.excess_at_rest();
  }
  FFTLIFT_INLINE double friction_bound_at(std::int64_t i) const {
    return (variant.has_laws ? coefficient[i] : s->friction.coefficient) * pressure[i];
  }
  // The bound on this trial traction: that of friction, or less if the layer flows first.
  FFTLIFT_INLINE double bound_on(Vector moved, std::int64_t i, double stiffness) const {
    if (!variant.yields) return friction_bound_at(i);
    return std::fmin(
        friction_bound_at(i),
        YieldingLayer::bound(length(moved), past_yield[i], s->friction.layer.slope(stiffness)));
  }
  // How far the surfaces move past each other in this step, by slip and by the layer's flow.
  FFTLIFT_INLINE Vector motion_at(std::int64_t i) const {
    const Vector shift = s->friction.shift;
    return (variant.long_step ? time_inside[i] * shift : shift) + fixed_slip[i] + elastic[i];
  }

  FFTLIFT_INLINE Vector centre_of(std::int64_t i) const {
    const FrictionScalars& f = s->friction;
    return f.first_centre + Vector{static_cast<double>(column_of(i)) * f.spacing.x,
                                   static_cast<double>(row_of(i)) * f.spacing.y};
  }
  // The step in a row towards the leading edge, and the elements that a column has on that side.
  FFTLIFT_INLINE int heading() const { return variant.backwards ? -1 : 1; }
  FFTLIFT_INLINE std::int64_t ahead_of(std::int64_t column) const {
    return variant.backwards ? column : width - 1 - column;
  }
  FFTLIFT_INLINE std::int64_t leading_element(std::int64_t row) const {
    return row * width + ahead_of(0);
  }

  FFTLIFT_INLINE int trial_place(std::int64_t i) const {
    const auto row = static_cast<int>(row_of(i));
    const int column = static_cast<int>(i) - row * static_cast<int>(width);
    const int from_behind = variant.backwards ? static_cast<int>(width) - 1 - column : column;
    return variant.steady() ? from_behind * static_cast<int>(column_pitch()) + row
                            : static_cast<int>(i);
  }
  // Calls visit(i, trial_place(i), whether i leads its row), with no division for each.
  template <class Visit>
  void for_each_place(std::int64_t first, std::int64_t end, Visit visit) const {
    const int step = variant.steady() ? heading() * static_cast<int>(column_pitch()) : 1;
    for (std::int64_t i = first; i < end;) {
      const std::int64_t row = row_of(i);
      const std::int64_t leader = leading_element(row);
      for (int place = trial_place(i); i < std::min(end, (row + 1) * width); ++i, place += step)
        visit(i, place, i == leader);
    }
  }
};

}  // namespace fftlift::contact
