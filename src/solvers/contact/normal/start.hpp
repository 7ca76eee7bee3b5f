// The first pressures of the normal problem.
#pragma once

#include "solvers/contact/normal/body.hpp"

namespace fftlift::contact {

struct ExcludeMissing : NormalBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    if (missing()[i] != 0) gap[i] = missing_gap;
  }
};

// A step towards the depth at which Hertz's relations would give the force: the bodies touch where
// the gap is below half the depth. It tries seven depths, in a geometric series, at once.
struct NarrowDepth : NormalBody {
  using Totals = Sums<7>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const double above = gap[i] - s->lowest_gap;
    double depth = s->least_depth;
    FFTLIFT_UNROLL
    for (int k = 0; k < Totals::size; ++k) {
      depth *= s->depth_ratio;
      sums[k] += above < depth / 2 ? 1 : 0;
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

// From the caller's pressures, from those of the round before, or from the depth.
struct Begin : NormalBody {
  using Totals = Sums<1>;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const bool is_measured = gap[i] < missing_gap;
    const double overlap = 0.6 * s->depth - (gap[i] - s->lowest_gap);
    double first = variant.force_given && overlap >= 0 ? 1 : 0;
    if (s->warm) {
      first = std::fmin(pressure[i], ceiling());
    } else if (must_level()) {
      // The bodies are taken for springs, which carry Hertz's mean pressure at the depth.
      first = overlap * s->hertz_factor * (s->hertz_factor * s->depth / s->load);
    }
    const bool inside = s->warm ? first > 0 && first < s->hardness : overlap >= 0;
    pressure[i] = is_measured ? first : 0;
    is_free[i] = is_measured && (inside || must_level()) ? 1 : 0;
    direction[i] = last_residual[i] = 0;
    sums[0] += pressure[i];
  }
  FFTLIFT_INLINE void finish(Totals& sums) const {
    set_scale(sums[0]);
    s->energy = HUGE_VAL;
    if (must_level()) begin_levelling();
  }

 private:
  FFTLIFT_INLINE bool must_level() const {
    return variant.capped && variant.force_given && s->rounds == 0;
  }
  // No answer comes near this, so a wild start loses nothing by it.
  FFTLIFT_INLINE double ceiling() const {
    return std::fmin(s->hardness,
                     variant.force_given ? s->load : 100 * s->depth / s->self_influence);
  }
};

}  // namespace fftlift::contact
