#pragma once

#include "solvers/contact/tangential/law.hpp"

namespace fftlift::contact {

// The numbers of the tangential problem. L is the flexibility of its local step.
struct FrictionScalars {
  double coefficient;
  FallingFriction falling;
  YieldingLayer layer;

  Vector spacing;
  Vector first_centre;
  Vector lead;         // Where along the step the spin is sampled.
  Vector recall;       // In elements, from a particle to its place in the previous step's laws.
  double rolled;       // Turns a creepage into a shift.
  double turn;         // The spin of one step.
  double compliance;   // The mean of A_xx(0) and A_yy(0).
  double flexibility;  // This is the layer's flexibility.

  Vector shift;      // The rigid slip of one step at the origin.
  Vector is_given;   // 1 for a component whose force is given, and whose shift is sought.
  Vector target;     // Its sum of tractions,
  Vector share;      // or that as a share of the static friction.
  double shortfall;  // The share of the target that this round leaves out.
  double limit;      // The greatest sum that the bounds allow.

  double stiffness;  // This is 1 / L.
  double caution;    // What the safeguard has multiplied L by.
  double gain;       // The shift that answers a unit of `excess`.
  double unit;       // A typical bound.
  double per_unit;
  double least_squares;  // A residual is relative to the root of this if the tractions vanish.
  double goal;           // For the update.

  Vector sum;  // This is the sum of the tractions.
  double moment, work, slipping, flowing;
  int iterations;
  bool is_static;  // Friction that falls is first solved as if it did not.

  FFTLIFT_INLINE bool seeks_shift() const { return is_given.x + is_given.y > 0; }
  FFTLIFT_INLINE Vector beyond_target(Vector total) const {
    return each_times(is_given, total - (1 - shortfall) * target);
  }
  // The force's share in a residual, as of equal tractions on so many elements.
  FFTLIFT_INLINE Vector excess(double elements) const {
    return 1 / std::sqrt(elements) * beyond_target(sum);
  }
};

}  // namespace fftlift::contact
