// Vollebregt's bound-constrained conjugate gradients. They lower the energy p.A p / 2 + h.p, with A
// the compliance and h the gap. Each iteration moves only the free elements:
//
//   r = approach - h - w, with w = A p     the residual
//   z = M r                                M is about the inverse of A
//   v = z + beta v                         beta = max(0, z.(r - last r) / last z.r)
//   p = p + alpha v                        alpha = r.v / v.q, with q = A v
//
// normal/bounds.hpp then holds the elements that have passed a bound. One is freed again when its
// deformed gap has the wrong sign.
#pragma once

#include "fftlift/contact.h"
#include "solvers/contact/normal/body.hpp"

namespace fftlift::contact {

// After z = M*r: how much of the old direction to keep.
//
// Near full contact on a periodic surface, a uniform pressure on the contact area costs only the
// energy of its opposite on the holes: about 3 A(0) holes^2 / their perimeter. M cannot know that,
// so with the approach given, z gains that pressure times sum(r) / the energy.
struct WeighDirection : NormalBody {
  enum { elements, z_sum, v_sum, old_sum, zr, zr_old, perimeter, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double inside = is_free[i];
    sums[elements] += inside;
    sums[z_sum] += inside * preconditioned[i];
    sums[v_sum] += inside * direction[i];
    sums[old_sum] += inside * last_residual[i];
    sums[zr] += preconditioned[i] * residual[i];
    sums[zr_old] += inside * preconditioned[i] * last_residual[i];
    if (!s->floats) return;
    const auto differs = [&](std::int64_t j) {
      return is_free[j < count ? j : j - count] != is_free[i] ? 1 : 0;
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
    const double turned =
        is_free[i] * (preconditioned[i] - s->z_mean + s->beta * direction[i] - s->v_mean);
    const double now = residual[i];
    direction[i] = turned;
    last_residual[i] = now;
    sums[0] += now * turned;
    sums[1] += turned * turned;
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    s->rv = sums[0];
    s->vv = sums[1];
  }
};

// This runs after q = A*v.
struct FindStep : NormalBody {
  using Totals = Sums<1>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    sums[0] += direction[i] * response()[i];
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    s->vq = sums[0];
    s->alpha = s->vq > 0 ? s->rv / s->vq : 0;
    s->has_stepped = true;
  }
};

// After A*p. The pressures are still to be scaled to the force, and their displacement with them.
struct FindApproach : NormalBody {
  using Totals = Sums<2>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    sums[0] += is_free[i] * (lifted_gap(i) + s->scale * displacement[i]);
    sums[1] += is_free[i];
  }
  FFTLIFT_INLINE void finish(Totals& sums) const { s->approach = mean(sums[0], sums[1]); }
};

// Frees the elements that penetrate, and those at the hardness that no longer touch.
struct UpdateGap : NormalBody {
  enum { unheld, loaded, capped, freed, r_sum, p_sum, pp, rr, ww, energy, x_edges, y_edges, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double p = pressure[i] * s->scale;
    const double w = displacement[i] * s->scale;
    const double h = lifted_gap(i);
    const double deformed = h + w - s->approach;
    const bool may_join = s->may_join;
    const bool was_free = is_free[i] != 0;
    const bool joins = !was_free && (p > 0 ? deformed > 0 : deformed < 0) && may_join;
    const bool moves = joins || was_free;
    if (variant.force_given) {
      pressure[i] = p;
      displacement[i] = w;
    }
    if (joins) is_free[i] = 1;
    residual[i] = moves ? -deformed : 0;
    if (!moves && p == 0) return;
    sums[unheld] += moves ? 1 : 0;
    sums[freed] += joins ? 1 : 0;
    sums[r_sum] += moves ? -deformed : 0;
    sums[rr] += moves ? deformed * deformed : 0;
    sums[ww] += w * w;
    if (p != 0) add_loaded(i, p, h - s->lowest_gap + w / 2, sums);
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    s->r_sum = sums[r_sum];
    s->r_mean = mean(sums[r_sum], sums[unheld]);
    s->elements = sums[loaded];
    s->capped = sums[capped];
    s->changes += sums[freed];
    s->pressure_sum = sums[p_sum];
    s->pp = sums[pp];
    s->rr = sums[rr];
    s->ww = sums[ww];
    s->edges = static_cast<std::uint8_t>((sums[x_edges] > 0 ? FFTLIFT_EDGE_X : 0) |
                                         (sums[y_edges] > 0 ? FFTLIFT_EDGE_Y : 0));
    s->may_join = true;
    if (variant.force_given && sums[energy] - s->energy > 1e-9 * std::fabs(sums[energy]))
      s->pressing = Phase::press_freely;
    s->energy = sums[energy];
    s->next = variant.holds_pressure ? Phase::begin_friction : s->pressing;
    if (s->has_stepped) s->after_press();
    s->has_stepped = false;
  }

 private:
  FFTLIFT_INLINE void add_loaded(std::int64_t i, double p, double energy_of_a_unit,
                                 Totals& sums) const {
    const std::int64_t column = column_of(i);
    sums[loaded] += 1;
    sums[capped] += p >= s->hardness ? 1 : 0;
    sums[p_sum] += p;
    sums[pp] += p * p;
    sums[energy] += p * energy_of_a_unit;
    sums[x_edges] += column == 0 || column == width - 1 ? 1 : 0;
    sums[y_edges] += i < width || i >= count - width ? 1 : 0;
  }
};

struct CentreResidual : NormalBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const { residual[i] -= is_free[i] * s->r_mean; }
};

}  // namespace fftlift::contact
