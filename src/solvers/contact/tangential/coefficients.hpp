// Brings the laws of tangential/law.hpp up to date with the iterate. In steady rolling, a
// particle's past is the element ahead of it, so it is carried along each row.
#pragma once

#include "solvers/contact/tangential/body.hpp"

namespace fftlift::contact {

// After the displacement by t. With memory in steady rolling, it leaves out the particle's past.
struct FindCoefficients : FrictionBody {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    // A bound of 0 stands for an element outside the contact.
    constexpr double least_excess = 1e-30;
    const FrictionScalars& f = s->friction;
    const bool moves = pressure[i] > 0 && !f.is_static;
    const double distance = moves ? length(motion_at(i)) : 0;
    const double steady = moves ? f.falling.steady_excess(distance) : f.falling.excess_at_rest();
    const double kept = f.falling.theta(distance);
    double excess = (1 - kept) * steady + least_excess;
    if (variant.remembers && variant.steady()) {
      theta()[i] = kept;
      coefficient[i] = excess;
      return;
    }
    if (variant.remembers) excess += kept * past_excess[i];
    coefficient[i] = own_coefficient_at(i) + excess;
  }
};

struct CarryCoefficients : FrictionBody {
  std::int64_t count = height;

  FFTLIFT_INLINE void operator()(std::int64_t row) const {
    constexpr int at_once = 8;
    double excess = s->friction.falling.excess_at_rest();
    std::int64_t i = leading_element(row);
    std::int64_t left = width;
    for (; left >= at_once; left -= at_once) advance<at_once>(i, excess);
    for (; left > 0; --left) advance<1>(i, excess);
  }

 private:
  // The loads of all steps wait for memory together.
  template <int Steps>
  FFTLIFT_INLINE void advance(std::int64_t& i, double& excess) const {
    double kept[Steps], added[Steps], own[Steps];  // NOLINT(*-avoid-c-arrays, *-isolate-*)
    FFTLIFT_UNROLL
    for (int k = 0; k < Steps; ++k) {
      const int behind = k * heading();
      kept[k] = theta()[i - behind];
      added[k] = coefficient[i - behind];
      own[k] = own_coefficient_at(i - behind);
    }
    FFTLIFT_UNROLL
    for (int k = 0; k < Steps; ++k, i -= heading()) {
      excess = kept[k] * excess + added[k];
      coefficient[i] = own[k] + excess;
    }
  }
};

struct CarryYield : FrictionBody {
  std::int64_t count = height;

  FFTLIFT_INLINE void operator()(std::int64_t row) const {
    const YieldingLayer layer = s->friction.layer;
    double stress = layer.first_yield;
    for (std::int64_t i = leading_element(row), left = width; left > 0; --left, i -= heading()) {
      past_yield[i] = stress;
      if (layer.hardening > 0) stress = std::fmax(stress, length(traction[i]));
    }
  }
};

}  // namespace fftlift::contact
