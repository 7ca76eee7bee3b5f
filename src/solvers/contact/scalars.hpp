// The numbers that pass from kernel to kernel, and the decisions that follow from them. They stay
// where the arrays are, so that a block of GPU threads can solve a patch with no help from the
// host.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/host_device.hpp"

namespace fftlift::contact {

// phases.hpp says what each does.
enum class Phase : std::uint8_t {
  start,
  resume,
  press,
  begin_friction,
  slide,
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

// A tangential vector.
struct Vector {
  double x, y;
};

FFTLIFT_INLINE Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y}; }
FFTLIFT_INLINE Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y}; }
FFTLIFT_INLINE Vector operator*(double factor, Vector a) { return {factor * a.x, factor * a.y}; }
FFTLIFT_INLINE double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y; }

struct FrictionScalars {
  double coefficient;
  Vector spacing;
  Vector first_centre;
  double lead;        // Where along the step the spin is sampled.
  double turn;        // The spin of one step.
  double compliance;  // The mean of A_xx(0) and A_yy(0).
  Vector shift;       // The rigid slip of one step at the origin.
  Vector is_given;    // 1 for a component whose force is given, and whose shift is sought.
  Vector target;      // Its sum of tractions.
  double shortfall;   // The share of that which this round leaves out.

  double stiffness;  // 1 / L.
  double caution;    // What the safeguard has multiplied L by.
  double gain;       // The shift that answers a unit of `excess`.
  double unit;       // A typical bound.
  double per_unit;
  double least_squares;  // A residual is relative to the tractions, or to the root of this if they
                         // vanish.
  double goal;           // For the update.
  Vector sum;            // Of the tractions.
  double moment, work, slipping;
  int iterations;

  FFTLIFT_INLINE bool seeks_shift() const { return is_given.x + is_given.y > 0; }
  // The force's share in a residual, as of equal tractions on so many elements.
  FFTLIFT_INLINE Vector excess(double elements) const {
    const Vector all = 1 / std::sqrt(elements) * (sum - (1 - shortfall) * target);
    return {is_given.x * all.x, is_given.y * all.y};
  }
};

struct Scalars {
  Phase next;
  Outcome outcome;
  bool has_friction;
  int iterations, most_iterations;
  double tolerance;
  double residual;

  // Panagiotopoulos's rounds, if the materials differ. Early ones need not be exact.
  int rounds;
  double goal;
  double change, relaxation;

  double load;  // The sum of the pressures, if the force is given.
  double lowest_gap;
  double self_influence;  // A(0).
  double hertz_factor;    // Pressure sum per depth and square root of the elements in contact.
  double depth, least_depth, depth_ratio;  // Of the approach below the lowest gap.
  bool floats;                             // The model does, and the approach is given.
  bool warm;
  bool may_join;
  std::uint8_t edges;

  double approach;
  double z_mean, v_mean, r_mean, r_sum;
  double beta, alpha, scale;
  double zr, rv, vv, vq, pp, rr, ww;
  double pressure_sum;
  double elements;  // With a pressure.
  double changes;   // Of the contact area in this iteration.

  FrictionScalars friction;

  // Whether the arrays hold an answer, or at least an iterate.
  FFTLIFT_INLINE bool has_iterate() const { return outcome < Outcome::out_of_range; }

  FFTLIFT_INLINE void end(Outcome why) {
    outcome = why;
    next = has_friction && why == Outcome::out_of_iterations ? Phase::give_up : Phase::done;
  }
  FFTLIFT_INLINE void go_on(Phase with) {
    next = with;
    if (iterations >= most_iterations) end(Outcome::out_of_iterations);
  }

  // What a deformed gap is relative to, in the L2 norm.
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
      return go_on(Phase::press);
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
