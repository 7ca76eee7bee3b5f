// The kernels of tangential/anderson.hpp, and its safeguards. Where a force is given, the shift is
// one more element of the iterate.
#pragma once

#include "solvers/contact/tangential/body.hpp"

namespace fftlift::contact {

struct HistoryBody : FrictionBody {
  bool any_touches(std::int64_t first, std::int64_t end) const {
    return std::any_of(pressure + first, pressure + end, [](double p) { return p != 0; });
  }
  FFTLIFT_INLINE Anderson::Tile& tile_of(std::int64_t i) const {
    return history[static_cast<unsigned>(i) / Anderson::Tile::elements];
  }
  FFTLIFT_INLINE static unsigned lane_of(std::int64_t i) {
    return static_cast<unsigned>(i) % Anderson::Tile::elements;
  }
};

// Keeps the pair (t, t'). Outside the contact both stay 0.
struct KeepPair : HistoryBody {
  enum { squares = Anderson::depth, sum_x, sum_y, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const int place = trial_place(i);
    if (bounds[place] == 0) return;
    const int kept = searches->anderson.kept;
    const int slot = searches->anderson.slot;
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
    const int slot = searches->anderson.slot;
    const int filled = searches->anderson.kept > slot ? searches->anderson.kept : slot + 1;
    Totals sums = totals;
    for (; first < end; first += Anderson::Tile::elements) {
      Anderson::Tile& tile = tile_of(first);
      const std::int64_t last = std::min(end, first + Anderson::Tile::elements);
      if (!any_touches(first, last)) continue;
      tile.clear(slot);
      for_each_place(first, last, [&](std::int64_t i, int place, bool /*leads*/) {
        if (pressure[i] != 0) keep(i, pair_at(i, place), slot, sums);
      });
      tile.add_products(slot, filled, totals.at);
    }
    for (const int term : {squares, sum_x, sum_y}) totals[term] = sums[term];
  }

  FFTLIFT_INLINE void finish(Totals& sums) const {
    FrictionScalars& f = s->friction;
    Anderson& a = searches->anderson;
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
    return {found, Anderson::Entry::of(scale * (found - traction[i])),
            Anderson::Entry::of(scale * (found - improved[i]))};
  }
  FFTLIFT_INLINE void keep(std::int64_t i, const Pair& pair, int slot, Totals& sums) const {
    tile_of(i).residuals[slot][lane_of(i)] = pair.residual;
    tile_of(i).advances[slot][lane_of(i)] = pair.advance;
    improved.set(i, pair.found);
    sums[squares] += dot(pair.found, pair.found);
    sums[sum_x] += pair.found.x;
    sums[sum_y] += pair.found.y;
  }

  // Unless it has been balanced, shift' = shift + gain (sum(t') - target) / sqrt(elements). A
  // balanced t' depends on the shift before it only through friction that falls.
  FFTLIFT_INLINE void keep_shift(Totals& sums) const {
    const FrictionScalars& f = s->friction;
    Anderson& a = searches->anderson;
    const Vector excess = !s->balances()  ? f.excess(s->elements)
                          : variant.falls ? 1 / f.gain * (f.shift - searches->balance.first)
                                          : Vector{};
    const Vector shift = s->balances() ? f.shift : f.shift + f.gain * excess;
    const Vector scaled = f.per_unit * excess;
    a.shift_residuals[a.slot] = scaled;
    a.shift_advances[a.slot] = shift - a.shift_image;
    a.shift_image = shift;
    FFTLIFT_UNROLL
    for (int j = 0; j < Anderson::depth; ++j)
      sums[j] += j <= a.kept ? dot(scaled, a.shift_residuals[j]) : 0;
  }
};

// Decides how to go on, and with which weights.
struct Accelerate : HistoryBody {
  std::int64_t count = 1;

  FFTLIFT_INLINE void operator()(std::int64_t /*only*/) const {
    FrictionScalars& f = s->friction;
    Anderson& a = searches->anderson;
    ++s->iterations;
    ++f.iterations;
    searches->balance.passes = 0;
    if (!std::isfinite(s->residual)) {
      s->end(Outcome::out_of_range);
    } else if (s->residual <= f.goal && !f.is_static) {
      s->next = Phase::evaluate;
    } else {
      s->go_on(s->sliding);
    }
    s->next == s->sliding && !begins_to_fall() && !restarts() ? a.weigh() : a.hold_still();
    f.shift = a.shift_image - extrapolated_shift();
  }

 private:
  // Near full slip the force hardly depends on the shift, and a secant would throw that far away.
  FFTLIFT_INLINE Vector extrapolated_shift() const {
    const FrictionScalars& f = s->friction;
    Anderson& a = searches->anderson;
    Vector change{};
    if (!f.seeks_shift() || (s->balances() && !variant.falls)) return change;
    for (int j = 0; j < a.kept; ++j) change = change + a.weights[j] * a.shift_advances[j];
    const double reach =
        std::sqrt(dot(a.shift_image, a.shift_image)) / 2 + f.gain * f.unit * std::sqrt(s->elements);
    const double share = std::fmin(1.0, reach / std::sqrt(dot(change, change)));
    for (float& weight : a.weights) weight *= static_cast<float>(share);
    return share * change;
  }

  // Friction that falls can have several answers. This leads to the one with the least slip.
  FFTLIFT_INLINE bool begins_to_fall() const {
    if (!s->friction.is_static || s->residual > std::fmax(s->friction.goal, 0.01)) return false;
    s->friction.is_static = false;
    searches->anderson.best = HUGE_VAL;
    searches->anderson.forget();
    return true;
  }

  // No proof of convergence is known. If the residual stops halving, it goes on with a larger L,
  // and a shift that is sought and still far off starts again from 0. Steady rolling with a given
  // force then takes turns with the balanced step, which is slower but suits a few elements.
  FFTLIFT_INLINE bool restarts() const {
    Anderson& a = searches->anderson;
    if (s->residual < a.best / 2) {
      a.best = s->residual;
      a.since_best = 0;
    }
    if (++a.since_best < a.patience) return false;
    FrictionScalars& f = s->friction;
    const double factor = f.caution < 8 ? 2 : 1 / f.caution;
    f.caution *= factor;
    f.stiffness /= factor;
    if (s->residual > 0.01 && !s->balances())
      a.shift_image = {a.shift_image.x * (1 - f.is_given.x), a.shift_image.y * (1 - f.is_given.y)};
    if (variant.steady() && f.seeks_shift())
      s->next = s->sliding = s->balances() ? Phase::slide : Phase::aim;
    a.best = HUGE_VAL;
    a.patience += a.patience / 2;
    a.forget();
    return true;
  }
};

struct Combine : HistoryBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    if (bounds[trial_place(i)] == 0) return;
    const int kept = searches->anderson.kept;
    const Vector found = improved[i];
    Anderson::Entry sum{};
    FFTLIFT_UNROLL
    for (int j = 0; j < Anderson::depth; ++j) {
      const Anderson::Entry advance =
          j < kept ? tile_of(i).advances[j][lane_of(i)] : Anderson::Entry{};
      sum = {sum.x + searches->anderson.weights[j] * advance.x,
             sum.y + searches->anderson.weights[j] * advance.y};
    }
    traction.set(i, found - s->friction.unit * sum.value());
  }

  void on_cpu(std::int64_t first, std::int64_t end) const {
    const double unit = s->friction.unit;
    for (; first < end; first += Anderson::Tile::elements) {
      const std::int64_t last = std::min(end, first + Anderson::Tile::elements);
      if (!any_touches(first, last)) continue;
      const auto sums =
          tile_of(first).combined(searches->anderson.weights, searches->anderson.kept);
      for (std::int64_t i = first; i < last; ++i)
        traction.set(i, improved[i] - unit * sums[lane_of(i)].value());
    }
  }
};

}  // namespace fftlift::contact
