// The normal problem's work between its convolutions. phases.hpp puts them in order, and has the
// recurrence. See device/kernel.hpp.
#pragma once

#include <cmath>
#include <cstdint>

#include "fftlift/contact.h"
#include "solvers/contact/state.hpp"

namespace fftlift::contact {

struct NormalBody : State {
  FFTLIFT_INLINE double mean(double sum, double elements) const {
    return variant.force_given && elements > 0 ? sum / elements : 0;
  }
  FFTLIFT_INLINE void set_scale(double pressure_sum) const {
    s->scale = variant.force_given ? s->load / pressure_sum : 1;
  }
};

// A step towards the depth at which Hertz's relations would give the force: the bodies touch where
// the gap is below half the depth. It tries seven depths, in a geometric series, at once.
struct NarrowDepth : NormalBody {
  using Totals = Sums<7>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double gap = h[i] - s->lowest_gap;
    double depth = s->least_depth;
    FFTLIFT_UNROLL
    for (int k = 0; k < Totals::size; ++k) {
      depth *= s->depth_ratio;
      sums[k] += gap < depth / 2 ? 1 : 0;
    }
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    const double ratio = s->depth_ratio;
    double least = s->least_depth;
    FFTLIFT_UNROLL
    for (int k = 0; k < Totals::size; ++k) {
      // Once a depth is too deep, it stays so with the larger sums that follow.
      if (s->hertz_factor * std::sqrt(sums[k]) * least * ratio < s->load) least *= ratio;
    }
    s->least_depth = least;
    s->depth = least * std::sqrt(ratio);
    s->depth_ratio = std::sqrt(std::sqrt(std::sqrt(ratio)));
  }
};

struct Begin : NormalBody {
  using Totals = Sums<1>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const bool inside = s->warm ? p[i] > 0 : h[i] - s->lowest_gap <= 0.6 * s->depth;
    if (!s->warm) p[i] = inside && variant.force_given ? 1 : 0;
    contact[i] = inside ? 1 : 0;
    v[i] = r_old[i] = 0;
    sums[0] += p[i];
  }
  FFTLIFT_INLINE void finish(Totals& sums) const { set_scale(sums[0]); }
};

// After z = M*r: how much of the old direction to keep.
//
// Near full contact on a periodic surface, a uniform pressure on the contact area costs only the
// energy of its opposite on the holes: about 3 A(0) holes^2 / their perimeter. M cannot know that,
// so with the approach given, z gains that pressure times sum(r) / the energy.
struct WeighDirection : NormalBody {
  enum { elements, z_sum, v_sum, old_sum, zr, zr_old, perimeter, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double inside = contact[i];
    sums[elements] += inside;
    sums[z_sum] += inside * z[i];
    sums[v_sum] += inside * v[i];
    sums[old_sum] += inside * r_old[i];
    sums[zr] += z[i] * r[i];
    sums[zr_old] += inside * z[i] * r_old[i];
    if (!s->floats) return;
    const auto differs = [&](std::int64_t j) {
      return contact[j < count ? j : j - count] != contact[i] ? 1 : 0;
    };
    sums[perimeter] += differs(i + 1) + differs(i + width);
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    s->z_mean = mean(sums[z_sum], sums[elements]);
    if (s->floats) {
      const double holes = static_cast<double>(count) - sums[elements];
      const double size = 3 * holes * holes / std::fmax(sums[perimeter], 1.0) * sums[elements] /
                          static_cast<double>(count);
      s->z_mean = -s->r_sum / (s->self_influence * std::fmax(size, 1.0));
      sums[zr] -= s->z_mean * s->r_sum;
    }
    const double gain = sums[zr] - (sums[zr_old] - s->z_mean * sums[old_sum]);
    s->beta = s->zr > 0 && gain > 0 ? gain / s->zr : 0;
    s->zr = sums[zr];
    s->v_mean = s->beta * mean(sums[v_sum], sums[elements]);
  }
};

struct TurnDirection : NormalBody {
  using Totals = Sums<2>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double direction = contact[i] * (z[i] - s->z_mean + s->beta * v[i] - s->v_mean);
    const double residual = r[i];
    v[i] = direction;
    r_old[i] = residual;
    sums[0] += residual * direction;
    sums[1] += direction * direction;
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    s->rv = sums[0];
    s->vv = sums[1];
  }
};

// After q = A*v.
struct FindStep : NormalBody {
  using Totals = Sums<1>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const { sums[0] += v[i] * w[i]; }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    s->vq = sums[0];
    s->alpha = s->vq > 0 ? s->rv / s->vq : 0;
  }
};

// Elements whose pressure would be negative leave the contact area.
struct TakeStep : NormalBody {
  using Totals = Sums<2>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double pressure = p[i] + s->alpha * v[i];
    const bool leaves = pressure < 0;
    p[i] = leaves ? 0 : pressure;
    if (leaves) contact[i] = 0;
    sums[0] += leaves ? 0 : pressure;
    sums[1] += leaves ? 1 : 0;
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    set_scale(sums[0]);
    s->changes = sums[1];
  }
};

// After A*p. The pressures are still to be scaled to the force, and their displacement with them.
struct FindApproach : NormalBody {
  using Totals = Sums<2>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    sums[0] += contact[i] * (h[i] + s->scale * w[i]);
    sums[1] += contact[i];
  }
  FFTLIFT_INLINE void finish(Totals& sums) const { s->approach = mean(sums[0], sums[1]); }
};

// Elements that penetrate join the contact area.
struct UpdateGap : NormalBody {
  enum { inside, loaded, joined, r_sum, p_sum, pp, rr, ww, x_edges, y_edges, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double pressure = p[i] * s->scale;
    const double displacement = w[i] * s->scale;
    const double gap = h[i] + displacement - s->approach;
    const bool may_join = s->may_join;
    const bool touched = contact[i] != 0;
    const bool joins = !touched && gap < 0 && may_join;
    const bool touches = joins || touched;
    if (variant.force_given) {
      p[i] = pressure;
      w[i] = displacement;
    }
    if (joins) contact[i] = 1;
    r[i] = touches ? -gap : 0;
    sums[inside] += touches ? 1 : 0;
    sums[loaded] += pressure > 0 ? 1 : 0;
    sums[joined] += joins ? 1 : 0;
    sums[r_sum] += touches ? -gap : 0;
    sums[p_sum] += pressure;
    sums[pp] += pressure * pressure;
    sums[rr] += touches ? gap * gap : 0;
    sums[ww] += touches ? displacement * displacement : 0;
    if (pressure == 0) return;
    const std::int64_t column = column_of(i);
    sums[x_edges] += column == 0 || column == width - 1 ? 1 : 0;
    sums[y_edges] += i < width || i >= count - width ? 1 : 0;
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    s->r_sum = sums[r_sum];
    s->r_mean = mean(sums[r_sum], sums[inside]);
    s->elements = sums[loaded];
    s->changes += sums[joined];
    s->pressure_sum = sums[p_sum];
    s->pp = sums[pp];
    s->rr = sums[rr];
    s->ww = sums[ww];
    s->edges = static_cast<std::uint8_t>((sums[x_edges] > 0 ? FFTLIFT_EDGE_X : 0) |
                                         (sums[y_edges] > 0 ? FFTLIFT_EDGE_Y : 0));
    s->may_join = true;
    if (s->next == Phase::press) return s->after_press();
    s->next = Phase::press;
  }
};

struct CentreResidual : NormalBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const { r[i] -= contact[i] * s->r_mean; }
};

}  // namespace fftlift::contact
