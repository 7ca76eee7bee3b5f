// The whole iteration, for the single solver and for a patch of a batch. `Steps` runs a body with
// `run<Body>()`, and an operator with `apply(which, in, out)`. The last body of a phase names the
// next one.
//
//   start, resume    the first pressures, or those of the round before
//   press            an iteration of the normal problem,
//   press_freely     or one that goes on with `level`, as often as it takes, and `clip`
//   begin_friction
//   slide            an iteration of the tangential problem,
//   aim              or one that goes on with `balance`, as often as it takes, and `slide_balanced`
//   evaluate         the check of the tractions
//   couple           their effect on the gap, if the materials differ
//   give_up          results from the last iterate
#pragma once

#include "solvers/contact/compliance.hpp"
#include "solvers/contact/normal/bounds.hpp"
#include "solvers/contact/normal/descent.hpp"
#include "solvers/contact/normal/start.hpp"
#include "solvers/contact/tangential/acceleration.hpp"
#include "solvers/contact/tangential/balance.hpp"
#include "solvers/contact/tangential/coefficients.hpp"
#include "solvers/contact/tangential/evaluation.hpp"
#include "solvers/contact/tangential/sliding.hpp"
#include "solvers/contact/tangential/start.hpp"

namespace fftlift::contact {

template <class... Others>
FFTLIFT_INLINE bool is_any(Phase phase, Others... others) {
  return ((phase == others) || ...);
}

// The product that an iteration begins with. It spoils nothing, so it can start before it is known
// to be wanted.
enum class LeadIn : std::uint8_t { none, normal, tangential };

FFTLIFT_INLINE LeadIn lead_in_of(Phase phase) {
  if (is_any(phase, Phase::press, Phase::press_freely)) return LeadIn::normal;
  return is_any(phase, Phase::slide, Phase::aim) ? LeadIn::tangential : LeadIn::none;
}

inline LeadIn likely_after(Phase phase) {
  if (is_any(phase, Phase::start, Phase::resume, Phase::press, Phase::clip)) return LeadIn::normal;
  const bool slides = is_any(phase, Phase::begin_friction, Phase::slide, Phase::slide_balanced);
  return slides ? LeadIn::tangential : LeadIn::none;
}

// Each body is named once, since a batch's kernel has a copy of it for each. There each jump over a
// body misses the cache of instructions, so the usual iterations pass the rare bodies in groups.
template <class Steps>
struct Phases {
  Steps& steps;
  const State& a;

  FFTLIFT_INLINE void lead_in(LeadIn which) const {
    if (which == LeadIn::normal)
      steps.apply(Operator::preconditioner, a.residual, a.preconditioned);
    if (which == LeadIn::tangential) displace();
  }

  FFTLIFT_INLINE void perform(Phase phase) const {
    if (is_any(phase, Phase::start, Phase::resume, Phase::couple)) begin_round(phase);
    is_any(phase, Phase::start, Phase::resume, Phase::press, Phase::press_freely, Phase::level,
           Phase::clip)
        ? perform_normal(phase)
        : perform_tangential(phase);
  }

 private:
  template <class Body>
  FFTLIFT_INLINE void run(int times = 1) const {
    FFTLIFT_NO_UNROLL
    for (; times > 0; --times) steps.template run<Body>();
  }
  FFTLIFT_INLINE void displace() const {
    steps.apply(Operator::tangential, a.traction.x, a.elastic.x);
  }
  FFTLIFT_INLINE void displace_by_pressures() const {
    steps.apply(Operator::from_pressure, a.pressure_pair.x, a.by_pressure().x);
  }

  FFTLIFT_INLINE void begin_round(Phase phase) const {
    if (phase == Phase::start) start();
    if (phase != Phase::couple) run<Begin>();
    const bool lifts_at_start = phase == Phase::start && a.variant.coupled && a.variant.warm;
    if (lifts_at_start) run<BoundWarmTraction>();
    if (lifts_at_start || phase == Phase::couple) couple();
  }

  FFTLIFT_INLINE void start() const {
    const Variant& variant = a.variant;
    if (variant.masked) run<ExcludeMissing>();
    if (variant.force_given && !variant.warm) run<NarrowDepth>(3);
    if (variant.has_friction()) run<ClearFriction>();
    if (variant.remembers || variant.yields) run<RecallLaws>();
    if (!variant.has_history) return;
    steps.apply(variant.motion == Motion::shift ? Operator::tangential : Operator::history,
                a.past_traction().x, a.carried.x);
    if (variant.long_step) steps.apply(Operator::tangential, a.past_traction().x, a.unshifted.x);
    if (!variant.coupled) return;
    displace_by_pressures();
    run<CarryPastPressure>();
    if (!variant.long_step) return;
    displace_by_pressures();
    run<AddPastPressure>();
  }

  FFTLIFT_INLINE void perform_normal(Phase phase) const {
    if (is_any(phase, Phase::press, Phase::press_freely)) {
      run<WeighDirection>();
      run<TurnDirection>();
      steps.apply(Operator::influence, a.direction, a.response());
      run<FindStep>();
      phase == Phase::press ? run<TakeStep>() : run<TakeFreeStep>();
    }
    if (is_any(phase, Phase::press_freely, Phase::level, Phase::clip))
      phase == Phase::clip ? run<Clip>() : run<Level>(3);
    const bool is_level = !a.variant.capped || !a.variant.force_given;
    if (is_any(phase, Phase::resume, Phase::press, Phase::clip) ||
        (phase == Phase::start && is_level)) {
      steps.apply(Operator::influence, a.pressure, a.displacement);
      if (a.variant.force_given) run<FindApproach>();
      run<UpdateGap>();
      if (a.variant.force_given) run<CentreResidual>();
    }
  }

  FFTLIFT_INLINE void perform_tangential(Phase phase) const {
    if (phase != Phase::slide || a.variant.falls) prepare_friction(phase);
    if (is_any(phase, Phase::slide, Phase::slide_balanced)) {
      slide(a.variant.steady() && phase == Phase::slide);
    } else if (is_any(phase, Phase::evaluate, Phase::give_up)) {
      run<Evaluate>();
    }
  }

  FFTLIFT_INLINE void prepare_friction(Phase phase) const {
    const Variant& variant = a.variant;
    const bool evaluates = is_any(phase, Phase::evaluate, Phase::give_up);
    if (phase == Phase::give_up) run<GiveUp>();
    if (is_any(phase, Phase::begin_friction, Phase::give_up)) begin_friction();
    if (evaluates) displace();
    if (variant.falls && (evaluates || is_any(phase, Phase::slide, Phase::aim))) {
      run<FindCoefficients>();
      if (variant.remembers && variant.steady()) run<CarryCoefficients>();
    }
    if (variant.yields && variant.steady() && (evaluates || phase == Phase::aim)) run<CarryYield>();
    if (is_any(phase, Phase::aim, Phase::balance)) run<Balance>(3);
  }

  FFTLIFT_INLINE void begin_friction() const {
    if (a.variant.coupled) {
      run<PairPressures>();
      displace_by_pressures();
    }
    run<BeginFriction>();
  }

  FFTLIFT_INLINE void slide(bool marches) const {
    run<Trial>();
    if (marches) a.variant.yields ? run<March<YieldingParticle>>() : run<March<SlidingParticle>>();
    run<KeepPair>();
    run<Accelerate>();
    run<Combine>();
  }

  FFTLIFT_INLINE void couple() const {
    steps.apply(Operator::to_gap, a.traction.x, a.fresh_lift());
    run<Lift>();
  }
};

// A body on this state. Each derives from it through classes that only add functions.
template <class Body>
FFTLIFT_INLINE Body body_on(const State& state) {
  if constexpr (std::is_base_of_v<HistoryBody, Body> || std::is_base_of_v<LevelledBody, Body>) {
    return Body{{{state}}};
  } else {
    return Body{{state}};
  }
}

}  // namespace fftlift::contact
