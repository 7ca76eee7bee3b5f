// The laws that bound a traction. Each is given the distance that the two surfaces move past each
// other in one step, and what it has kept of the same particle from the step before.
#pragma once

#include "fftlift/contact.h"
#include "solvers/contact/vector.hpp"

namespace fftlift::contact {

// Scales a traction back into the disc of its bound.
FFTLIFT_INLINE Vector project(Vector traction, double bound) {
  const double square = dot(traction, traction);
#ifdef __CUDA_ARCH__
  return fmin(1.0, bound * rsqrt(square)) * traction;
#else
  return square <= bound * bound ? traction : bound / std::sqrt(square) * traction;
#endif
}

// Friction that falls with the speed of sliding. The coefficient is the element's own plus an
// excess, which is theta times its value a step earlier plus (1 - theta) times `steady_excess`.
struct FallingFriction {
  int shape;        // FFTLIFT_EXPONENTIAL, FFTLIFT_LINEAR or FFTLIFT_RATIONAL.
  Vector size;      // Of the two terms at rest.
  Vector per_half;  // 1 / the distance in a step at which each is halved.
  double memory;
  double least_distance;

  FFTLIFT_INLINE double excess_at_rest() const { return size.x + size.y; }
  FFTLIFT_INLINE double steady_excess(double distance) const {
    const Vector s = distance * per_half;
    if (shape == FFTLIFT_LINEAR)
      return dot(size, {std::fmax(0.0, 1 - s.x / 2), std::fmax(0.0, 1 - s.y / 2)});
    if (shape == FFTLIFT_RATIONAL) return size.x / (1 + s.x) + size.y / (1 + s.y * s.y);
    return size.x * std::exp2(-s.x) + (size.y > 0 ? size.y * std::exp2(-s.y) : 0);
  }
  FFTLIFT_INLINE double theta(double distance) const {
    return memory > 0 ? memory / (memory + std::fmax(distance, least_distance)) : 0;
  }
};

// A layer that flows at its yield stress, which rises by `hardening` times the distance flowed. So
// a particle's yield stress is the greatest traction that it has had, if that is above the first.
struct YieldingLayer {
  double first_yield;
  double hardening;

  // A trial traction of this size stands for a flow of (trial - traction) / stiffness. Together
  // with traction = yield + hardening flow, that gives traction = yield + slope (trial - yield).
  FFTLIFT_INLINE double slope(double stiffness) const {
    return hardening / (hardening + stiffness);
  }
  FFTLIFT_INLINE static double bound(double trial, double yield, double slope) {
    return yield + slope * std::fmax(trial - yield, 0.0);
  }
};

}  // namespace fftlift::contact
