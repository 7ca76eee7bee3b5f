// Sets up the tangential problem: once from the step before, and then after each normal solve.
#pragma once

#include "solvers/contact/tangential/body.hpp"

namespace fftlift::contact {

// Clears what the caller has not given.
struct ClearFriction : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    if (!variant.warm) traction.set(i, {});
    if (!variant.has_history) carried.set(i, {});
    if (!variant.has_history && variant.long_step) unshifted.set(i, {});
    pressure_pair.x[i] = lift[i] = 0;
  }
};

// After the displacement by the pair (0, p'), which is minus that of p' a step ahead.
struct CarryPastPressure : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    carried.set(i, carried[i] - by_pressure()[i]);
    pressure_pair.set(i, {past_pressure()[i], 0});
  }
};

// This runs after the displacement by the pair (p', 0) has been computed.
struct AddPastPressure : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    unshifted.set(i, unshifted[i] + by_pressure()[i]);
  }
};

// What the laws kept of each particle, from between the four centres where it was a step earlier.
// A particle from beyond the grid is new.
struct RecallLaws : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const FrictionScalars& f = s->friction;
    const Vector fresh{f.falling.excess_at_rest(), f.layer.first_yield};
    const Vector whole{std::floor(f.recall.x), std::floor(f.recall.y)};
    const Vector part = f.recall - whole;
    Vector kept = fresh;
    for (int corner = 0; corner < 4 && variant.has_history; ++corner) {
      const int right = corner % 2;
      const int up = corner / 2;
      const double x = static_cast<double>(column_of(i) + right) + whole.x;
      const double y = static_cast<double>(row_of(i) + up) + whole.y;
      if (x < 0 || y < 0 || x >= static_cast<double>(width) || y >= static_cast<double>(height))
        continue;
      const std::int64_t j = static_cast<std::int64_t>(y) * width + static_cast<std::int64_t>(x);
      const Vector stored{
          variant.remembers ? stored_coefficient()[j] - own_coefficient_at(j) : fresh.x,
          variant.yields && f.layer.hardening > 0 ? stored_yield()[j] : fresh.y};
      kept = kept + (right != 0 ? part.x : 1 - part.x) * (up != 0 ? part.y : 1 - part.y) *
                        (stored - fresh);
    }
    past_excess[i] = std::fmax(kept.x, 0.0);
    past_yield[i] = std::fmax(kept.y, fresh.y);
  }
};

// A wild warm start must not lift the gap.
struct BoundWarmTraction : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    traction.set(i, project(traction[i], static_coefficient_at(i) * pressure[i]));
  }
};

struct PairPressures : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    pressure_pair.set(i, {pressure[i], variant.steady() ? pressure[i] : 0});
  }
};

// This runs after the normal problem, and the tangential displacement by its pressures.
struct BeginFriction : FrictionBody {
  enum { leading, pw, static_sum, limit, squares, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const FrictionScalars& f = s->friction;
    const double at_rest = static_coefficient_at(i);
    const double bound = at_rest * pressure[i];
    const double most =
        variant.yields && f.layer.hardening == 0 ? std::fmin(bound, f.layer.first_yield) : bound;
    const Vector start = project(traction[i], most);
    const bool leads = ahead_of(column_of(i)) == 0 || pressure[i + heading()] == 0;
    sums[leading] += pressure[i] > 0 && leads ? 1 : 0;
    sums[pw] += pressure[i] * displacement[i];
    sums[static_sum] += bound;
    sums[limit] += most;
    sums[squares] += most * most;
    set_fixed_slip(i);
    traction.set(i, start);
    improved.set(i, start);
    if (variant.has_laws) coefficient[i] = at_rest;
  }

  // The spectrum of A reaches from about A(0) / 2 to about p.A p / p.p. L lies between them, by a
  // rule that is fitted to random cases.
  FFTLIFT_INLINE void finish(Totals& sums) const {
    FrictionScalars& f = s->friction;
    const double spread = std::fmax(sums[pw] / (s->pp * s->self_influence), 1.0);
    const double run = s->elements / sums[leading];  // The mean length of contact along x.
    f.unit = sums[squares] > 0 ? std::sqrt(sums[squares] / s->elements) : 1;
    f.per_unit = 1 / f.unit;
    f.least_squares = 1e-16 * f.unit * f.unit * s->elements;
    // In full adhesion this would correct the force at once.
    f.gain = (spread * f.compliance + f.flexibility) / (variant.steady() ? (run + 1) / 2 : 1) /
             std::sqrt(s->elements);
    const double multiple = variant.steady() ? std::pow(spread, 0.4) : 0.6 * std::pow(spread, 0.72);
    f.stiffness = 1 / (f.caution * (multiple * f.compliance + f.flexibility));
    f.goal = s->goal;
    Anderson& anderson = searches->anderson;
    anderson.forget();
    anderson.shift_image = f.shift;
    anderson.best = HUGE_VAL;
    anderson.patience = 30 + static_cast<int>(2 * std::sqrt(spread));
    searches->balance.passes = 0;
    if (s->outcome == Outcome::out_of_iterations) return;
    s->go_on(s->sliding);
    check_force(sums);
  }

 private:
  // A particle that entered during a long step has been in the contact for only part of it, and
  // began with the displacement at the leading edge. That edge is the centre of the first element
  // outside. As in CONTACT, the last two columns are left as they are.
  FFTLIFT_INLINE void set_fixed_slip(std::int64_t i) const {
    const FrictionScalars& f = s->friction;
    const Vector arm = centre_of(i) + f.lead;
    Vector rigid = f.turn * Vector{-arm.y, arm.x};
    if (variant.has_creepages) rigid = rigid + f.rolled * creepages[i];
    Vector before = carried[i];
    if (variant.long_step) {
      time_inside[i] = 1;
      const std::int64_t room = pressure[i] > 0 ? ahead_of(column_of(i)) : 0;
      for (std::int64_t k = 1; k <= room && room >= 2; ++k) {
        const double share = static_cast<double>(k) * f.spacing.x / f.rolled;
        if (share >= 0.9999) break;
        if (pressure[i + k * heading()] > 0) continue;
        time_inside[i] = share;
        rigid = share * rigid;
        before = unshifted[i + k * heading()];
        break;
      }
    }
    fixed_slip.set(i, rigid + (variant.coupled ? by_pressure()[i] : Vector{}) - before);
  }

  // If the materials differ, later rounds may still raise the normal force a little.
  FFTLIFT_INLINE void check_force(Totals& sums) const {
    FrictionScalars& f = s->friction;
    if (dot(f.share, f.share) > 0) f.target = sums[static_sum] * f.share;
    f.limit = sums[limit];
    const double use = length(f.target) / f.limit;
    f.shortfall = use > 1 + 1e-12 ? 1 - 0.9999 / use : 0;
    if (f.shortfall > (variant.coupled ? 0.1 : 0)) s->end(Outcome::overloaded);
  }
};

}  // namespace fftlift::contact
