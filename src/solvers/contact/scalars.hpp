// The numbers that pass from kernel to kernel, and the decisions that follow from them. They stay
// where the arrays are, so that a block of GPU threads can solve a patch with no help from the
// host.
#pragma once

#include <cmath>
#include <cstdint>

#include "solvers/contact/tangential/scalars.hpp"

namespace fftlift::contact {

// phases.hpp says what each phase does.
enum class Phase : std::uint8_t {
  start,
  resume,
  press,
  press_freely,
  level,
  clip,
  begin_friction,
  slide,
  aim,
  balance,
  slide_balanced,
  evaluate,
  couple,
  give_up,
  done
};

enum class Outcome : std::uint8_t {
  converged,
  out_of_iterations,
  indefinite,
  out_of_range,
  overloaded
};

struct Scalars {
  Phase next;
  Phase pressing, sliding;  // The phases with which an iteration of each problem begins.
  Outcome outcome;
  bool has_friction;
  bool floats;  // It is set if the model floats and the approach is given.
  bool warm;
  bool may_join;
  bool has_stepped;  // It says whether the pressure has changed since the gap was last evaluated.
  std::uint8_t edges;
  int iterations, most_iterations;
  double tolerance;
  double residual;

  // Panagiotopoulos's rounds, if the materials differ. Early ones need not be exact.
  int rounds;
  double goal;
  double change, relaxation;

  double load;      // The sum of the pressures, if the force is given.
  double hardness;  // It is infinite if there is no hardness.
  double lowest_gap;
  double self_influence;  // This is A(0).
  double hertz_factor;    // Pressure sum per depth and square root of the elements in contact.
  // The depth is how far the approach lies below the lowest gap.
  double depth, least_depth, depth_ratio;

  // Two letters are a product of two arrays, with the letters of normal/descent.hpp.
  double approach;
  double z_mean, v_mean, r_mean, r_sum;
  double beta, alpha, scale;
  double zr, rv, vv, vq, pp, rr, ww;
  double energy;
  double pressure_sum;
  double elements;  // So many have a pressure.
  double capped;    // Those of them at the hardness.
  double changes;   // Of the free elements in this iteration.

  FrictionScalars friction;

  FFTLIFT_INLINE bool balances() const { return sliding == Phase::aim; }

  // Whether the arrays hold an answer, or at least an iterate.
  FFTLIFT_INLINE bool has_iterate() const {
    return outcome != Outcome::out_of_range && outcome != Outcome::overloaded;
  }

  FFTLIFT_INLINE void end(Outcome why) {
    outcome = why;
    next = has_friction && why == Outcome::out_of_iterations ? Phase::give_up : Phase::done;
  }
  FFTLIFT_INLINE void go_on(Phase with) {
    next = with;
    if (iterations >= most_iterations) end(Outcome::out_of_iterations);
  }

  // A deformed gap is measured against this L2 norm.
  FFTLIFT_INLINE double displacement() const {
    return std::fmax(std::sqrt(ww), self_influence * std::sqrt(pp));
  }

  // A small update alone could be a stall, so the gap in the contact area, from A p afresh, must be
  // as small. The approach sets its rounding.
  FFTLIFT_INLINE void after_press() {
    ++iterations;
    if (!std::isfinite(pp + vv + std::fabs(vq) + std::fabs(approach)) || (pp == 0 && elements > 0))
      return end(Outcome::out_of_range);
    residual = pp > 0 ? std::fabs(alpha) * std::sqrt(vv / pp) : 1;
    if (vv > 0 && vq <= 0) return end(Outcome::indefinite);
    const double rounding = 1e-14 * (displacement() + std::fabs(approach) * std::sqrt(elements));
    if (changes > 0 || residual > goal || std::sqrt(rr) > goal * displacement() + rounding)
      return go_on(pressing);
    next = has_friction ? Phase::begin_friction : Phase::done;
  }

  // With the norm of what the tractions have changed in the gap since the last normal solve.
  FFTLIFT_INLINE void after_round(double lift) {
    const double relative = lift / displacement();
    if (goal == tolerance && relative <= tolerance)
      return end(friction.shortfall > 0 ? Outcome::overloaded : Outcome::converged);
    if (++rounds > 1 && relative > 0.8 * change) relaxation = std::fmax(0.7 * relaxation, 0.1);
    residual = change = relative;
    goal = std::fmax(tolerance, std::fmin(goal, 0.01 * change));
    warm = true;
    zr = 0;
    go_on(Phase::resume);
  }
};

}  // namespace fftlift::contact
