// The contact solver's work between its convolutions. iteration.cpp puts them in order, and has
// the recurrence. See device/kernel.hpp.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/complex.hpp"
#include "solvers/kernels.hpp"

namespace fftlift::contact {

constexpr double pi = 3.14159265358979323846;

// An array of width x height offsets, with offset 0 at half of each.
struct Centred {
  std::int64_t count, width, height;
  double* values;

  FFTLIFT_INLINE std::int64_t x_at(std::int64_t i) const { return i % width - width / 2; }
  FFTLIFT_INLINE std::int64_t y_at(std::int64_t i) const { return i / width - height / 2; }
};

// The displacement at (x, y) elements from one with unit pressure, times pi and the modulus.
FFTLIFT_INLINE double half_space_influence(double x, double y, double dx, double dy) {
  const auto corner = [](double a, double b) {
    return a * std::asinh(b / std::fabs(a)) + b * std::asinh(a / std::fabs(b));
  };
  const double right = (std::fabs(x) + 0.5) * dx;
  const double left = (std::fabs(x) - 0.5) * dx;
  const double top = (std::fabs(y) + 0.5) * dy;
  const double bottom = (std::fabs(y) - 0.5) * dy;
  return corner(right, top) - corner(left, top) - corner(right, bottom) + corner(left, bottom);
}

// Computes the offsets that are not positive, and mirrors them.
struct HalfSpaceKernel : Centred {
  double dx, dy, modulus;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const std::int64_t x = x_at(i);
    const std::int64_t y = y_at(i);
    if (x > 0 || y > 0) return;
    const double value =
        half_space_influence(static_cast<double>(x), static_cast<double>(y), dx, dy) /
        (pi * modulus);
    const std::int64_t across = width / 2 - x < width ? -2 * x : 0;
    const std::int64_t down = height / 2 - y < height ? -2 * y * width : 0;
    values[i] = values[i + across] = values[i + down] = values[i + across + down] = value;
  }
};

// The caller's kernel, with offsets up to these reaches, and its edge repeated beyond them.
struct ExtendKernel : Centred {
  const double* given;
  std::int64_t reach_x, reach_y;

  FFTLIFT_INLINE static std::int64_t index_of(std::int64_t offset, std::int64_t reach) {
    if (offset < -reach) return 0;
    return offset > reach ? 2 * reach : offset + reach;
  }
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    values[i] = given[index_of(y_at(i), reach_y) * (2 * reach_x + 1) + index_of(x_at(i), reach_x)];
  }
};

struct Impulse : Centred {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    values[i] = x_at(i) == 0 && y_at(i) == 0 ? 1 : 0;
  }
};

// Turns the spectrum of a symmetric kernel into that of a positive definite inverse. Both have
// `scale` folded in.
struct InvertSpectrum {
  std::int64_t count;
  Complex<double>* spectrum;
  double scale;
  double least;  // Smaller magnitudes count as this.

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    spectrum[i] = {scale / std::fmax(std::fabs(spectrum[i].re) / scale, least), 0};
  }
};

// The numbers that pass from kernel to kernel. They stay where the arrays are.
struct Scalars {
  double load;  // The sum of the pressures, if the force is given.
  double lowest_gap;
  double self_influence;  // Not 0 if the approach is given, and the model floats.
  double hertz_factor;    // Pressure sum per depth and square root of the elements in contact.
  double depth, least_depth, depth_ratio;  // Of the approach below the lowest gap.
  bool warm;
  bool may_join;

  double approach;
  double z_mean, v_mean, r_mean, r_sum;
  double beta, alpha, scale;
  double zr, rv, vv, vq, pp, rr, ww;
  double pressure_sum;
  double elements;  // With a pressure.
  double changes;   // Of the contact area in this iteration.
};

// With the force given, r, z and v have zero mean over the contact area, so that it cannot change.
// A body loads all it may need before it branches or stores: on a small grid, its time is latency.
struct State {
  std::int64_t count, width;
  Partials* partials;
  Scalars* s;
  bool force_given;
  const double* h;
  double* p;
  double* r;
  double* r_old;
  double* v;
  double* z;  // M*r.
  double* w;  // By turns A*v and the displacement A*p.
  std::uint8_t* contact;

  FFTLIFT_INLINE double mean(double sum, double elements) const {
    return force_given && elements > 0 ? sum / elements : 0;
  }
  FFTLIFT_INLINE void set_scale(double pressure_sum) const {
    s->scale = force_given ? s->load / pressure_sum : 1;
  }
};

// A step towards the depth at which Hertz's relations would give the force: the bodies touch where
// the gap is below half the depth. It tries seven depths, in a geometric series, at once.
struct NarrowDepth : State {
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

struct Begin : State {
  using Totals = Sums<1>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const bool inside = s->warm ? p[i] > 0 : h[i] - s->lowest_gap <= 0.6 * s->depth;
    if (!s->warm) p[i] = inside && force_given ? 1 : 0;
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
struct WeighDirection : State {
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
    if (s->self_influence == 0) return;
    const auto differs = [&](std::int64_t j) {
      return contact[j < count ? j : j - count] != contact[i] ? 1 : 0;
    };
    sums[perimeter] += differs(i + 1) + differs(i + width);
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    s->z_mean = mean(sums[z_sum], sums[elements]);
    if (s->self_influence != 0) {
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

struct TurnDirection : State {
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
struct FindStep : State {
  using Totals = Sums<1>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const { sums[0] += v[i] * w[i]; }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    s->vq = sums[0];
    s->alpha = s->vq > 0 ? s->rv / s->vq : 0;
  }
};

// Elements whose pressure would be negative leave the contact area.
struct TakeStep : State {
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
struct FindApproach : State {
  using Totals = Sums<2>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    sums[0] += contact[i] * (h[i] + s->scale * w[i]);
    sums[1] += contact[i];
  }
  FFTLIFT_INLINE void finish(Totals& sums) const { s->approach = mean(sums[0], sums[1]); }
};

// Elements that penetrate join the contact area.
struct UpdateGap : State {
  enum { inside, loaded, joined, r_sum, p_sum, pp, rr, ww, terms };
  using Totals = Sums<terms>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double pressure = p[i] * s->scale;
    const double displacement = w[i] * s->scale;
    const double gap = h[i] + displacement - s->approach;
    const bool may_join = s->may_join;
    const bool touched = contact[i] != 0;
    const bool joins = !touched && gap < 0 && may_join;
    const bool touches = joins || touched;
    if (force_given) {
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
    s->may_join = true;
  }
};

struct CentreResidual : State {
  FFTLIFT_INLINE void operator()(std::int64_t i) const { r[i] -= contact[i] * s->r_mean; }
};

using Kernels = KernelList<solver_module, Clear<double>, HalfSpaceKernel, ExtendKernel, Impulse,
                           InvertSpectrum, NarrowDepth, Begin, WeighDirection, TurnDirection,
                           FindStep, TakeStep, FindApproach, UpdateGap, CentreResidual>;

}  // namespace fftlift::contact
