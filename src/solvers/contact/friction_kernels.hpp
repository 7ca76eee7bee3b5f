// The tangential problem's work between its convolutions. phases.hpp puts them in order, and has
// the recurrence. See device/kernel.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "fftlift/contact.h"
#include "solvers/contact/state.hpp"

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

struct FrictionBody : State {
  FFTLIFT_INLINE double bound_at(std::int64_t i) const { return s->friction.coefficient * p[i]; }
  FFTLIFT_INLINE Vector slip_at(std::int64_t i) const {
    return s->friction.shift + offset[i] + u[i];
  }
  FFTLIFT_INLINE Vector centre_of(std::int64_t i) const {
    const FrictionScalars& f = s->friction;
    return f.first_centre + Vector{static_cast<double>(column_of(i)) * f.spacing.x,
                                   static_cast<double>(row_of(i)) * f.spacing.y};
  }
  FFTLIFT_INLINE int trial_place(std::int64_t i) const {
    const auto row = static_cast<int>(row_of(i));
    const int column = static_cast<int>(i) - row * static_cast<int>(width);
    return variant.steady() ? column * static_cast<int>(column_pitch()) + row : static_cast<int>(i);
  }
  bool any_touches(std::int64_t first, std::int64_t end) const {
    return std::any_of(p + first, p + end, [](double pressure) { return pressure != 0; });
  }
  // Calls visit(i, trial_place(i), whether i ends its row), with no division for each.
  template <class Visit>
  void for_each_place(std::int64_t first, std::int64_t end, Visit visit) const {
    const int step = variant.steady() ? static_cast<int>(column_pitch()) : 1;
    for (std::int64_t i = first; i < end;) {
      const std::int64_t row_end = (row_of(i) + 1) * width;
      for (int place = trial_place(i); i < std::min(end, row_end); ++i, place += step)
        visit(i, place, i + 1 == row_end);
    }
  }
  FFTLIFT_INLINE Anderson::Tile& tile_of(std::int64_t i) const {
    return history[static_cast<unsigned>(i) / Anderson::Tile::elements];
  }
  FFTLIFT_INLINE static unsigned lane_of(std::int64_t i) {
    return static_cast<unsigned>(i) % Anderson::Tile::elements;
  }
};

// Clears what the caller has not given.
struct ClearFriction : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    if (!variant.warm) t.set(i, {});
    if (!variant.has_history) before.set(i, {});
    if (!variant.has_history) pressures.y[i] = 0;
    lift[i] = 0;
  }
};

// The host may have cancelled.
struct GiveUp : FrictionBody {
  std::int64_t count = 1;

  FFTLIFT_INLINE void operator()(std::int64_t /*only*/) const {
    s->outcome = Outcome::out_of_iterations;
  }
};

struct PairPressures : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    pressures.x[i] = p[i];
    if (variant.steady()) pressures.y[i] = p[i];
  }
};

// After the normal problem, and u = the displacement by the pressures.
struct BeginFriction : FrictionBody {
  enum { leading, pw, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const FrictionScalars& f = s->friction;
    const Vector centre = centre_of(i);
    const Vector by_pressure = variant.coupled ? u[i] : Vector{};
    const Vector start = project(t[i], bound_at(i));
    const bool is_last = column_of(i) == width - 1 || p[i + 1] == 0;
    sums[leading] += p[i] > 0 && is_last ? 1 : 0;
    sums[pw] += p[i] * w[i];
    const Vector by_spin = f.turn * Vector{-centre.y, centre.x + f.lead};
    offset.set(i, by_spin + by_pressure - before[i]);
    t.set(i, start);
    image.set(i, start);
  }

  // The spectrum of A reaches from about A(0) / 2 to about p.A p / p.p. L lies between them, by a
  // rule that is fitted to random cases.
  FFTLIFT_INLINE void finish(Totals& sums) const {
    FrictionScalars& f = s->friction;
    const double spread = std::fmax(sums[pw] / (s->pp * s->self_influence), 1.0);
    const double run = s->elements / sums[leading];  // The mean length of contact along x.
    f.unit = f.coefficient > 0 ? f.coefficient * std::sqrt(s->pp / s->elements) : 1;
    f.per_unit = 1 / f.unit;
    f.least_squares = 1e-16 * f.unit * f.unit * s->elements;
    // In full adhesion this would correct the force at once.
    f.gain =
        spread * f.compliance / (variant.steady() ? (run + 1) / 2 : 1) / std::sqrt(s->elements);
    const double multiple = variant.steady() ? std::pow(spread, 0.4) : 0.6 * std::pow(spread, 0.72);
    f.stiffness = 1 / (f.caution * multiple * f.compliance);
    f.goal = s->goal;
    anderson->forget();
    anderson->shift_image = f.shift;
    anderson->best = HUGE_VAL;
    anderson->patience = 30 + static_cast<int>(2 * std::sqrt(spread));
    if (s->outcome == Outcome::out_of_iterations) return;
    s->go_on(Phase::slide);
    // If the materials differ, later rounds may still raise the normal force a little.
    const double use = std::sqrt(dot(f.target, f.target)) / (f.coefficient * s->pressure_sum);
    f.shortfall = use > 1 + 1e-12 ? 1 - 0.9999 / use : 0;
    if (f.shortfall > (variant.coupled ? 0.1 : 0)) s->end(Outcome::overloaded);
  }
};

// After u = A*t. In steady rolling it leaves what t' adds to that of the element ahead.
struct Trial : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    at(i, trial_place(i), column_of(i) + 1 == width);
  }

  // The CPU's march needs only the bound of an element outside the contact.
  void on_cpu(std::int64_t first, std::int64_t end) const {
    for_each_place(first, end, [&](std::int64_t i, int place, bool is_last) {
      p[i] != 0 ? at(i, place, is_last) : void(bounds[place] = 0);
    });
  }

 private:
  FFTLIFT_INLINE void at(std::int64_t i, int place, bool is_last) const {
    const Vector moved = t[i] - s->friction.stiffness * slip_at(i);
    const double bound = bound_at(i);
    const Vector ahead = variant.steady() && !is_last ? t[i + 1] : Vector{};
    trial.set(place, variant.steady() ? moved - ahead : project(moved, bound));
    bounds[place] = bound;
  }
};

// Along each row from the leading edge, as in Kalker's FASTSIM.
struct March : FrictionBody {
  std::int64_t count = height;

  FFTLIFT_INLINE void operator()(std::int64_t row) const {
    const auto pitch = static_cast<int>(column_pitch());
    Vector traction{};
    int place = static_cast<int>(width - 1) * pitch + static_cast<int>(row);
    for (; place >= 9 * pitch; place -= 10 * pitch) traction = advance<10>(traction, place, pitch);
    for (; place >= 0; place -= pitch) traction = advance<1>(traction, place, pitch);
  }

  // All rows go on together, so that none waits for its own square roots.
  void on_cpu(std::int64_t first, std::int64_t end) const {
    const std::int64_t pitch = column_pitch();
    for (std::int64_t column = width - 1; column >= 0; --column) {
      for (std::int64_t place = column * pitch + first; place < column * pitch + end; ++place) {
        const Vector ahead = column + 1 < width ? trial[place + pitch] : Vector{};
        trial.set(place,
                  bounds[place] == 0 ? Vector{} : project(ahead + trial[place], bounds[place]));
      }
    }
  }

 private:
  // The loads of all steps wait for memory together.
  template <int Steps>
  FFTLIFT_INLINE Vector advance(Vector traction, int place, int pitch) const {
    Vector added[Steps];  // NOLINT(*-avoid-c-arrays)
    double bound[Steps];  // NOLINT(*-avoid-c-arrays)
    FFTLIFT_UNROLL
    for (int k = 0; k < Steps; ++k) {
      added[k] = trial[place - k * pitch];
      bound[k] = bounds[place - k * pitch];
    }
    FFTLIFT_UNROLL
    for (int k = 0; k < Steps; ++k) {
      traction = project(traction + added[k], bound[k]);
      trial.set(place - k * pitch, traction);
    }
    return traction;
  }
};

// Keeps the pair (t, t'). Outside the contact both stay 0.
struct KeepPair : FrictionBody {
  enum { squares = Anderson::depth, sum_x, sum_y, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const int place = trial_place(i);
    if (bounds[place] == 0) return;
    const int kept = anderson->kept;
    const int slot = anderson->slot;
    Anderson::Tile& tile = tile_of(i);
    const unsigned lane = lane_of(i);
    const Pair pair = pair_at(i, place);
    FFTLIFT_UNROLL
    for (int j = 0; j < Anderson::depth; ++j) {
      const Anderson::Entry other = j < kept && j != slot ? tile.residuals[j][lane] : pair.residual;
      sums[j] += dot(pair.residual.value(), other.value());
    }
    keep(i, pair, slot, sums);
  }

  // A tile at a time. If it touches at all, its other elements keep zeros.
  void on_cpu(std::int64_t first, std::int64_t end, Totals& totals) const {
    const int slot = anderson->slot;
    const int filled = anderson->kept > slot ? anderson->kept : slot + 1;
    Totals sums = totals;
    for (; first < end; first += Anderson::Tile::elements) {
      Anderson::Tile& tile = tile_of(first);
      const std::int64_t last = std::min(end, first + Anderson::Tile::elements);
      if (!any_touches(first, last)) continue;
      tile.clear(slot);
      for_each_place(first, last, [&](std::int64_t i, int place, bool /*is_last*/) {
        if (p[i] != 0) keep(i, pair_at(i, place), slot, sums);
      });
      tile.add_products(slot, filled, totals.at);
    }
    for (const int term : {squares, sum_x, sum_y}) totals[term] = sums[term];
  }

  FFTLIFT_INLINE void finish(Totals& sums) const {
    FrictionScalars& f = s->friction;
    Anderson& a = *anderson;
    const int slot = a.slot;
    f.sum = {sums[sum_x], sums[sum_y]};
    if (f.seeks_shift()) keep_shift(sums);
    a.kept += a.kept < Anderson::depth ? 1 : 0;
    a.slot = slot + 1 < Anderson::depth ? slot + 1 : 0;
    FFTLIFT_UNROLL
    for (int j = 0; j < Anderson::depth; ++j) a.gram[slot][j] = a.gram[j][slot] = sums[j];
    s->residual = f.caution * f.unit *
                  std::sqrt(a.gram[slot][slot] / std::fmax(sums[squares], f.least_squares));
  }

 private:
  struct Pair {
    Vector found;
    Anderson::Entry residual, advance;
  };

  FFTLIFT_INLINE Pair pair_at(std::int64_t i, int place) const {
    const double scale = s->friction.per_unit;
    const Vector found = trial[place];
    return {found, Anderson::Entry::of(scale * (found - t[i])),
            Anderson::Entry::of(scale * (found - image[i]))};
  }
  FFTLIFT_INLINE void keep(std::int64_t i, const Pair& pair, int slot, Totals& sums) const {
    tile_of(i).residuals[slot][lane_of(i)] = pair.residual;
    tile_of(i).advances[slot][lane_of(i)] = pair.advance;
    image.set(i, pair.found);
    sums[squares] += dot(pair.found, pair.found);
    sums[sum_x] += pair.found.x;
    sums[sum_y] += pair.found.y;
  }

  FFTLIFT_INLINE void keep_shift(Totals& sums) const {
    const FrictionScalars& f = s->friction;
    Anderson& a = *anderson;
    const Vector excess = f.excess(s->elements);
    const Vector shift = f.shift + f.gain * excess;
    const Vector residual = f.per_unit * excess;
    a.shift_residuals[a.slot] = residual;
    a.shift_advances[a.slot] = shift - a.shift_image;
    a.shift_image = shift;
    FFTLIFT_UNROLL
    for (int j = 0; j < Anderson::depth; ++j)
      sums[j] += j <= a.kept ? dot(residual, a.shift_residuals[j]) : 0;
  }
};

// Decides how to go on, and with which weights.
struct Accelerate : FrictionBody {
  std::int64_t count = 1;

  FFTLIFT_INLINE void operator()(std::int64_t /*only*/) const {
    FrictionScalars& f = s->friction;
    Anderson& a = *anderson;
    ++s->iterations;
    ++f.iterations;
    if (!std::isfinite(s->residual)) {
      s->end(Outcome::out_of_range);
    } else if (s->residual <= f.goal) {
      s->next = Phase::evaluate;
    } else {
      s->go_on(Phase::slide);
    }
    s->next == Phase::slide && !restarts() ? a.weigh() : a.hold_still();
    f.shift = a.shift_image - extrapolated_shift();
  }

 private:
  // Near full slip the force hardly depends on the shift, and a secant would throw that far away.
  FFTLIFT_INLINE Vector extrapolated_shift() const {
    const FrictionScalars& f = s->friction;
    Anderson& a = *anderson;
    Vector change{};
    if (!f.seeks_shift()) return change;
    for (int j = 0; j < a.kept; ++j) change = change + a.weights[j] * a.shift_advances[j];
    const double reach =
        std::sqrt(dot(a.shift_image, a.shift_image)) / 2 + f.gain * f.unit * std::sqrt(s->elements);
    const double share = std::fmin(1.0, reach / std::sqrt(dot(change, change)));
    for (float& weight : a.weights) weight *= static_cast<float>(share);
    return share * change;
  }

  // No proof of convergence is known. If the residual stops halving, it goes on with a larger L,
  // and a shift that is sought and still far off starts again from 0.
  FFTLIFT_INLINE bool restarts() const {
    Anderson& a = *anderson;
    if (s->residual < a.best / 2) {
      a.best = s->residual;
      a.since_best = 0;
    }
    if (++a.since_best < a.patience) return false;
    FrictionScalars& f = s->friction;
    const double factor = f.caution < 8 ? 2 : 1 / f.caution;
    f.caution *= factor;
    f.stiffness /= factor;
    if (s->residual > 0.01)
      a.shift_image = {a.shift_image.x * (1 - f.is_given.x), a.shift_image.y * (1 - f.is_given.y)};
    a.best = HUGE_VAL;
    a.patience += a.patience / 2;
    a.forget();
    return true;
  }
};

struct Combine : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    if (bounds[trial_place(i)] == 0) return;
    const int kept = anderson->kept;
    const Vector found = image[i];
    Anderson::Entry sum{};
    FFTLIFT_UNROLL
    for (int j = 0; j < Anderson::depth; ++j) {
      const Anderson::Entry advance =
          j < kept ? tile_of(i).advances[j][lane_of(i)] : Anderson::Entry{};
      sum = {sum.x + anderson->weights[j] * advance.x, sum.y + anderson->weights[j] * advance.y};
    }
    t.set(i, found - s->friction.unit * sum.value());
  }

  void on_cpu(std::int64_t first, std::int64_t end) const {
    const double unit = s->friction.unit;
    for (; first < end; first += Anderson::Tile::elements) {
      const std::int64_t last = std::min(end, first + Anderson::Tile::elements);
      if (!any_touches(first, last)) continue;
      const auto sums = tile_of(first).combined(anderson->weights, anderson->kept);
      for (std::int64_t i = first; i < last; ++i)
        t.set(i, image[i] - unit * sums[lane_of(i)].value());
    }
  }
};

// After u = A*t afresh: the conditions of contact, t = project(t - S / L), and the results.
struct Evaluate : FrictionBody {
  enum { misfit, squares, sum_x, sum_y, moment, work, slipping, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const FrictionScalars& f = s->friction;
    const Vector traction = t[i];
    const Vector slip = slip_at(i);
    const Vector centre = centre_of(i);
    const double bound = bound_at(i);
    const Vector moved = traction - f.caution * f.stiffness * slip;
    const Vector error = traction - project(moved, bound);
    const bool touches = p[i] > 0;
    const bool slips = touches && dot(moved, moved) > bound * bound;
    u.set(i, slips ? slip : Vector{});
    states[i] = slips ? FFTLIFT_SLIP : touches ? FFTLIFT_ADHESION : FFTLIFT_OUTSIDE;
    sums[misfit] += std::isfinite(dot(moved, moved)) ? dot(error, error) : HUGE_VAL;
    sums[squares] += dot(traction, traction);
    sums[sum_x] += traction.x;
    sums[sum_y] += traction.y;
    sums[moment] += centre.x * traction.y - centre.y * traction.x;
    sums[work] -= slips ? dot(traction, slip) : 0;
    sums[slipping] += slips ? 1 : 0;
  }

  FFTLIFT_INLINE void finish(Totals& sums) const {
    FrictionScalars& f = s->friction;
    f.sum = {sums[sum_x], sums[sum_y]};
    f.moment = sums[moment];
    f.work = sums[work];
    f.slipping = sums[slipping];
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
      s->go_on(Phase::slide);
    }
  }
};

// After offset = the normal displacement by t.
struct Lift : FrictionBody {
  using Totals = Sums<1>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double change = offset.x[i] - lift[i];
    sums[0] += change * change;
    lift[i] += s->relaxation * change;
    h[i] += s->relaxation * change;
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    if (s->next == Phase::couple) s->after_round(std::sqrt(sums[0]));
  }
};

}  // namespace fftlift::contact
