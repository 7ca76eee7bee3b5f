// Keeps the pressures between 0 and the hardness H, after a step along the direction.
//
// With the approach given, clipping them is enough. With the force given, the nearest pressures
// that carry it are clip(p - level, 0, H) for one constant, which takes a few sums to find. Without
// a hardness it is cheaper to clip them and scale them to the force. That can cycle, as on a
// surface with spikes, so it is used only for as long as the energy falls.
#pragma once

#include "solvers/contact/normal/body.hpp"

namespace fftlift::contact {

// p = clip(p + alpha v). Elements that reach a bound are held there.
struct TakeStep : NormalBody {
  using Totals = Sums<2>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double moved = pressure[i] + s->alpha * direction[i];
    const double hardness = s->hardness;
    const bool is_held = moved < 0 || moved > hardness;
    const double clipped = moved < 0 ? 0 : moved > hardness ? hardness : moved;
    pressure[i] = clipped;
    if (is_held) is_free[i] = 0;
    sums[0] += clipped;
    sums[1] += is_held ? 1 : 0;
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    set_scale(sums[0]);
    s->changes = sums[1];
  }
};

struct TakeFreeStep : NormalBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    pressure[i] += s->alpha * direction[i];
    if (i == 0) begin_levelling();
  }
};

struct LevelledBody : NormalBody {
  FFTLIFT_INLINE double levelled(std::int64_t i) const {
    const double lowered = pressure[i] - is_free[i] * searches->level.level;
    return std::fmin(std::fmax(lowered, 0.0), s->hardness);
  }
  FFTLIFT_INLINE bool is_within_bounds(double value) const {
    return value > 0 && value < s->hardness;
  }
};

// One pass of Newton's method for the level. The sum is piecewise linear in it, and falls by one
// for each element within its bounds. A step that would leave the bracket halves that instead.
struct Level : LevelledBody {
  enum { total, within, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double value = levelled(i);
    sums[total] += value;
    sums[within] += is_within_bounds(value) ? 1 : 0;
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    constexpr int most_passes = 400;
    if (s->next != Phase::level) return;
    LevelSearch& search = searches->level;
    const double excess = sums[total] - s->load;
    (excess > 0 ? search.too_low : search.too_high) = search.level;
    const double stride = 4 * std::fmax(std::fabs(search.level), std::fmin(s->hardness, s->load));
    double next =
        search.level + (sums[within] > 0 ? excess / sums[within] : std::copysign(stride, excess));
    if (next <= search.too_low || next >= search.too_high)
      next = (search.too_low + search.too_high) / 2;
    const bool goes_on = std::fabs(excess) > 1e-13 * s->load && next > search.too_low &&
                         next < search.too_high && ++search.passes < most_passes;
    goes_on ? void(search.level = next) : void(s->next = Phase::clip);
  }
};

struct Clip : LevelledBody {
  using Totals = Sums<2>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double value = levelled(i);
    const bool is_held = is_free[i] != 0 && !is_within_bounds(value);
    pressure[i] = value;
    if (is_held) is_free[i] = 0;
    sums[0] += value;
    sums[1] += is_held ? 1 : 0;
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    set_scale(sums[0]);
    s->changes = sums[1];
  }
};

}  // namespace fftlift::contact
