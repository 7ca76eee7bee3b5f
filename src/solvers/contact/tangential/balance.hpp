// Meets a given tangential force, for the local step without a march.
//
// Before each projection it finds the shift for which the projected tractions sum to the force. The
// projection is then onto all tractions that are within their bounds and carry the force, and the
// iteration converges as it does with the shift given. The sum is the gradient of a convex function
// of the shift, so Newton's method with a search along each line finds it. A pass takes no
// convolution.
#pragma once

#include "solvers/contact/tangential/body.hpp"

namespace fftlift::contact {

struct Balance : FrictionBody {
  // The Jacobian of the sum is -stiffness (xx, xy; xy, yy). `secant` is what xx and yy would be if
  // each traction were proportional to its trial.
  enum { sum_x, sum_y, xx, xy, yy, secant, sizes, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    if (pressure[i] == 0) return;
    const FrictionScalars& f = s->friction;
    const Vector moved = traction[i] - f.stiffness * motion_at(i);
    const double bound = bound_on(moved, i, f.stiffness);
    const double size = length(moved);
    const double weight = variant.long_step ? time_inside[i] : 1;
    const bool is_bound = size > bound;
    const double across = is_bound ? bound / size : 1;
    const double along = bound < friction_bound_at(i) ? f.layer.slope(f.stiffness) : 0;
    const double less = is_bound ? weight * (across - along) / (size * size) : 0;
    sums[sum_x] += across * moved.x;
    sums[sum_y] += across * moved.y;
    sums[xx] += weight * across - less * moved.x * moved.x;
    sums[xy] -= less * moved.x * moved.y;
    sums[yy] += weight * across - less * moved.y * moved.y;
    sums[secant] += weight * across;
    sums[sizes] += across * size;
  }

  FFTLIFT_INLINE void finish(Totals& sums) const {
    constexpr int most_passes = 100;
    if (s->next == Phase::slide_balanced) return;
    FrictionScalars& f = s->friction;
    BalanceSearch& search = searches->balance;
    if (search.passes == 0) search.first = f.shift;
    const Vector excess = f.beyond_target({sums[sum_x], sums[sum_y]});
    const double allowed = std::fmax(1e-3 * f.goal, 1e-14) * sums[sizes];
    const bool goes_on = length(excess) > allowed && search.passes < most_passes;
    s->next = goes_on ? Phase::balance : Phase::slide_balanced;
    if (!goes_on) return;
    if (search.passes++ == 0 || !searches_on(dot(excess, search.line))) begin_line(excess, sums);
    f.shift = search.from + search.step * search.line;
  }

 private:
  // The search goes on until the slope along the line has halved.
  FFTLIFT_INLINE bool searches_on(double slope) const {
    BalanceSearch& search = searches->balance;
    if (std::fabs(slope) <= search.first_slope / 2) return false;
    (slope > 0 ? search.too_short : search.too_long) = search.step;
    search.step = std::fmin(4 * search.step, (search.too_short + search.too_long) / 2);
    return true;
  }

  // In full slip the Jacobian is singular, so some of the secant is added, as in Levenberg's
  // method.
  FFTLIFT_INLINE void begin_line(Vector excess, Totals& sums) const {
    const FrictionScalars& f = s->friction;
    const double added = sums[secant] * std::fmin(1.0, length(excess) / f.limit + 1e-12);
    const double a = sums[xx] + added;
    const double b = sums[xy] * f.is_given.x * f.is_given.y;
    const double c = sums[yy] + added;
    BalanceSearch& search = searches->balance;
    search.from = f.shift;
    search.line = 1 / (f.stiffness * (a * c - b * b)) *
                  Vector{c * excess.x - b * excess.y, a * excess.y - b * excess.x};
    search.first_slope = dot(excess, search.line);
    search.step = 1;
    search.too_short = 0;
    search.too_long = HUGE_VAL;
  }
};

}  // namespace fftlift::contact
