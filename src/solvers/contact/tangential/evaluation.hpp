// Checks the tractions against the conditions of friction, with a fresh product, and gives the
// results.
#pragma once

#include "fftlift/contact.h"
#include "solvers/contact/tangential/body.hpp"

namespace fftlift::contact {

// The host may have cancelled.
struct GiveUp : FrictionBody {
  std::int64_t count = 1;

  FFTLIFT_INLINE void operator()(std::int64_t /*only*/) const {
    s->outcome = Outcome::out_of_iterations;
  }
};

// After the displacement by t. The conditions are t = project(t - S / L).
struct Evaluate : FrictionBody {
  enum { misfit, squares, sum_x, sum_y, moment, work, slipping, flowing, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const FrictionScalars& f = s->friction;
    const double stiffness = f.caution * f.stiffness;
    const Vector t = traction[i];
    const Vector motion = motion_at(i);
    const Vector centre = centre_of(i);
    const Vector moved = t - stiffness * motion;
    const double bound = bound_on(moved, i, stiffness);
    const Vector error = t - project(moved, bound);
    const bool touches = pressure[i] > 0;
    const bool moves = touches && dot(moved, moved) > bound * bound;
    const bool flows = moves && variant.yields && bound < friction_bound_at(i);
    const bool slips = moves && !flows;
    const Vector flowed =
        variant.yields ? record_flow(i, moves ? motion : Vector{}, flows) : Vector{};
    const Vector slipped = slips ? motion + flowed : Vector{};
    slip().set(i, slipped);
    states[i] = !touches ? FFTLIFT_OUTSIDE
                : !moves ? FFTLIFT_ADHESION
                : slips  ? FFTLIFT_SLIP
                         : FFTLIFT_FLOW;
    sums[misfit] += std::isfinite(dot(moved, moved)) ? dot(error, error) : HUGE_VAL;
    sums[squares] += dot(t, t);
    sums[sum_x] += t.x;
    sums[sum_y] += t.y;
    sums[moment] += centre.x * t.y - centre.y * t.x;
    sums[work] -= dot(t, slipped);
    sums[slipping] += slips ? 1 : 0;
    sums[flowing] += flows ? 1 : 0;
  }

  FFTLIFT_INLINE void finish(Totals& sums) const {
    FrictionScalars& f = s->friction;
    f.sum = {sums[sum_x], sums[sum_y]};
    f.moment = sums[moment];
    f.work = sums[work];
    f.slipping = sums[slipping];
    f.flowing = sums[flowing];
    if (s->outcome == Outcome::out_of_iterations) {
      s->next = Phase::done;
      return;
    }
    const Vector excess = f.excess(s->elements);
    s->residual =
        std::sqrt((sums[misfit] + dot(excess, excess)) / std::fmax(sums[squares], f.least_squares));
    if (!std::isfinite(s->residual + f.moment + f.work)) {
      s->end(Outcome::out_of_range);
    } else if (s->residual <= s->goal) {
      s->next = variant.coupled ? Phase::couple : Phase::done;
    } else {
      f.goal /= 2;
      s->go_on(s->sliding);
    }
  }

 private:
  // The layer flows along the traction, so against the motion. An element that slips has flowed
  // only as far as it took to harden up to its traction.
  FFTLIFT_INLINE Vector record_flow(std::int64_t i, Vector motion, bool only_flows) const {
    const double hardening = s->friction.layer.hardening;
    const double rise = hardening > 0 ? std::fmax(length(traction[i]) - past_yield[i], 0.0) : 0;
    const double share = only_flows ? 1
                         : rise > 0 ? std::fmin(1.0, rise / (hardening * length(motion)))
                                    : 0;
    yield[i] = past_yield[i] + rise;
    flow.set(i, Vector{} - share * motion);
    return flow[i];
  }
};

// This runs after the normal displacement by t has been computed.
struct Lift : FrictionBody {
  using Totals = Sums<1>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double change = fresh_lift()[i] - lift[i];
    sums[0] += change * change;
    lift[i] += s->relaxation * change;
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    if (s->next == Phase::couple) s->after_round(std::sqrt(sums[0]));
  }
};

}  // namespace fftlift::contact
