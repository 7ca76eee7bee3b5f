// The whole iteration, for the single solver and for a patch of a batch. `Steps` runs a body with
// `run<Body>()`, and an operator with `apply(which, in, out)`. The last body of a phase names the
// next one.
#pragma once

#include "solvers/contact/friction_kernels.hpp"
#include "solvers/contact/influence.hpp"
#include "solvers/contact/normal_kernels.hpp"

namespace fftlift::contact {

// Whether a solve needs this operator. A shift's history takes the tangential one.
FFTLIFT_INLINE bool needs(const Variant& variant, Operator which) {
  if (which < Operator::tangential) return true;
  if (which == Operator::history) return variant.motion == Motion::transient && variant.has_history;
  return which == Operator::tangential ? variant.has_friction() : variant.coupled;
}

template <class Steps>
struct Phases {
  Steps& steps;
  const State& a;

  // The product that an iteration begins with. It spoils nothing, so it can start before it is
  // known to be wanted.
  FFTLIFT_INLINE void lead_in(Phase phase) const {
    if (phase == Phase::press) steps.apply(Operator::preconditioner, a.r, a.z);
    if (phase == Phase::slide) steps.apply(Operator::tangential, a.t.x, a.u.x);
  }

  FFTLIFT_INLINE void perform(Phase phase) const {
    if (phase == Phase::start) start();
    if (phase == Phase::start || phase == Phase::resume) run<Begin>();
    if (phase == Phase::press) press();
    if (phase <= Phase::press) evaluate_gap();
    if (phase == Phase::give_up) run<GiveUp>();
    if (phase == Phase::begin_friction || phase == Phase::give_up) begin_friction();
    if (phase == Phase::slide) slide();
    if (phase == Phase::evaluate || phase == Phase::give_up) evaluate();
    if (phase == Phase::couple) couple();
  }

 private:
  template <class Body>
  FFTLIFT_INLINE void run() const {
    steps.template run<Body>();
  }

  FFTLIFT_INLINE void start() const {
    const Variant& variant = a.variant;
    if (variant.has_friction()) run<ClearFriction>();
    if (variant.has_history) {
      steps.apply(variant.motion == Motion::shift ? Operator::tangential : Operator::history,
                  a.image.x, a.before.x);
    }
    if (variant.coupled && variant.warm) couple();
    for (int i = 0; variant.force_given && !variant.warm && i < 3; ++i) run<NarrowDepth>();
  }

  // Vollebregt's bound-constrained conjugate gradients. On the contact area, with A the influence,
  // M its preconditioner, h the gap and z = M r:
  FFTLIFT_INLINE void press() const {
    run<WeighDirection>();                       // beta = max(0, z.(r - r_old) / z_old.r_old)
    run<TurnDirection>();                        // v = z + beta v
    steps.apply(Operator::influence, a.v, a.w);  // q = A v
    run<FindStep>();                             // alpha = r.v / v.q
    run<TakeStep>();                             // p = max(0, p + alpha v)
  }

  // r = approach - h - A p
  FFTLIFT_INLINE void evaluate_gap() const {
    steps.apply(Operator::influence, a.p, a.w);
    if (a.variant.force_given) run<FindApproach>();
    run<UpdateGap>();
    if (a.variant.force_given) run<CentreResidual>();
  }

  FFTLIFT_INLINE void begin_friction() const {
    if (a.variant.coupled) {
      run<PairPressures>();
      steps.apply(Operator::from_pressure, a.pressures.x, a.u.x);
    }
    run<BeginFriction>();
  }

  // With the slip S = shift + offset + u, and a flexibility L:
  FFTLIFT_INLINE void slide() const {
    run<Trial>();                          // t'(i) = project(t(i) - S(i) / L), or in steady rolling
    if (a.variant.steady()) run<March>();  // project(t(i) - S(i) / L + t'(i+1) - t(i+1))
    run<KeepPair>();  // shift' = shift + gain (sum(t') - target) / sqrt(elements)
    run<Accelerate>();
    run<Combine>();
  }

  FFTLIFT_INLINE void evaluate() const {
    steps.apply(Operator::tangential, a.t.x, a.u.x);
    run<Evaluate>();
  }

  FFTLIFT_INLINE void couple() const {
    steps.apply(Operator::to_gap, a.t.x, a.offset.x);
    run<Lift>();
  }
};

// A body on this state. Each derives from it through one class of helpers.
template <class Body>
FFTLIFT_INLINE Body body_on(const State& state) {
  return Body{{state}};
}

}  // namespace fftlift::contact
