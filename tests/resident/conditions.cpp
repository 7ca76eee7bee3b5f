// Checks an answer against the conditions of contact and the laws of friction, by direct sums.
#include <algorithm>
#include <cmath>
#include <complex>

#include "resident/friction_case.hpp"
#include "resident/half_space.hpp"

namespace fftlift::test {
namespace {

using Planar = std::complex<double>;

class Conditions {
 public:
  Conditions(const FrictionCase& checked, double tolerance)
      : c_(checked), f_(checked.friction), o_(checked.options), tolerance_(tolerance) {
    const auto& pressure = steady_ ? c_.pressure : c_.previous_pressure;
    now_ = displacements(o_, c_.pressure, c_.traction, 0);
    before_ = displacements(o_, pressure, past_traction(), step_ * heading_);
    if (step_ > o_.dx) unshifted_ = displacements(o_, pressure, past_traction(), 0);
    double lowest = INFINITY;
    for (std::size_t k = 0; k < c_.elements(); ++k) {
      lowest = is_missing(k) ? lowest : std::min(lowest, c_.gap[k]);
      friction_ += (own_coefficient(k) + excess_at(0)) * c_.pressure[k];
    }
    const double typical = friction_ / static_cast<double>(c_.result.elements);
    reach_ = tolerance * (std::abs(c_.result.approach - lowest) + flexibility() * typical);
  }

  std::string faults() {
    for (std::int64_t y = 0; y < o_.my; ++y) {
      Past ahead{excess_at(0), f_.layer_yield};
      for (std::int64_t n = 0; n < o_.mx; ++n) {
        const std::int64_t x = forwards_ > 0 ? o_.mx - 1 - n : n;
        check_gap(index_of(x, y));
        ahead = check_friction(x, y, steady_ ? ahead : past_of(x, y));
      }
    }
    check_totals();
    return found_;
  }

 private:
  struct Past {
    double excess, yield;
  };

  void require(bool holds, const std::string& what) {
    if (!holds && found_.size() < 200) found_ += what + "; ";
  }
  std::size_t index_of(std::int64_t x, std::int64_t y) const {
    return static_cast<std::size_t>(y * o_.mx + x);
  }
  Planar vector_at(const std::vector<double>& field, std::size_t k) const {
    return field.empty() ? 0 : Planar(field[k], field[c_.elements() + k]);
  }
  const std::vector<double>& past_traction() const {
    return steady_ ? c_.traction : c_.previous_traction;
  }
  bool is_missing(std::size_t k) const { return !c_.missing.empty() && c_.missing[k] != 0; }
  double own_coefficient(std::size_t k) const {
    return c_.coefficients.empty() ? f_.coefficient : c_.coefficients[k];
  }
  double flexibility() const {
    return f_.layer_thickness > 0 ? f_.layer_thickness / f_.layer_modulus : 0;
  }
  double duration() const { return rolls_ ? step_ / f_.speed : f_.duration; }

  double excess_at(double speed) const {
    double sum = 0;
    for (const int term : {0, 1}) {
      if (f_.fall[term] == 0) continue;
      const double s = speed / f_.half_speed[term];
      const std::array shapes{0.0, std::pow(0.5, s), std::max(0.0, 1 - s / 2),
                              1 / (1 + std::pow(s, term + 1))};
      sum += f_.fall[term] * shapes.at(static_cast<std::size_t>(f_.law));
    }
    return sum;
  }

  // Returns the field where the particle was a step earlier, and 0 beyond the grid.
  template <class Field>
  auto a_step_ahead(std::int64_t x, std::int64_t y, Field field) const -> decltype(field(0)) {
    const double at_x = static_cast<double>(x) + step_ * heading_.real() / o_.dx;
    const double at_y = static_cast<double>(y) + step_ * heading_.imag() / o_.dy;
    const auto near = [](double at, std::int64_t index) {
      return std::max(0.0, 1 - std::abs(at - static_cast<double>(index)));
    };
    decltype(field(0)) sum = 0;
    for (std::int64_t j = 0; j < o_.my; ++j) {
      for (std::int64_t i = 0; i < o_.mx && near(at_y, j) > 0; ++i)
        sum += near(at_x, i) * near(at_y, j) * field(index_of(i, j));
    }
    return sum;
  }

  Past past_of(std::int64_t x, std::int64_t y) const {
    Past past{excess_at(0), f_.layer_yield};
    if (!c_.previous_coefficient.empty()) {
      past.excess += a_step_ahead(x, y, [&](std::size_t k) {
        return c_.previous_coefficient[k] - own_coefficient(k) - excess_at(0);
      });
    }
    if (!c_.previous_yield.empty()) {
      past.yield +=
          a_step_ahead(x, y, [&](std::size_t k) { return c_.previous_yield[k] - f_.layer_yield; });
    }
    return past;
  }

  Planar centre_at(std::int64_t x, std::int64_t y) const {
    return {f_.centre[0] + centre_of(x, o_.mx, o_.dx), f_.centre[1] + centre_of(y, o_.my, o_.dy)};
  }

  Planar motion_of(std::int64_t x, std::int64_t y) const {
    const std::size_t k = index_of(x, y);
    const Planar rigid =
        (rolls_ ? step_ : 1) *
        (Planar(c_.result.creepage[0], c_.result.creepage[1]) + vector_at(c_.creepages, k) +
         Planar(0, f_.spin) * (centre_at(x, y) + step_ / 6 * heading_));
    const Planar u = Planar(now_[k][0], now_[k][1]) + flexibility() * vector_at(c_.traction, k);
    const auto inside = [&](std::int64_t column) { return column >= 0 && column < o_.mx; };
    std::int64_t edge = x;
    while (inside(edge) && c_.pressure[index_of(edge, y)] > 0) edge += forwards_;
    const double distance = static_cast<double>(std::abs(edge - x)) * o_.dx;
    if (edge != x && inside(edge) && inside(x + 2 * forwards_) && distance < 0.9999 * step_) {
      const std::size_t e = index_of(edge, y);
      return distance / step_ * rigid + u - Planar(unshifted_[e][0], unshifted_[e][1]) -
             flexibility() * vector_at(past_traction(), e);
    }
    const Planar in_layer = flexibility() == 0 ? 0 : a_step_ahead(x, y, [&](std::size_t j) {
      return vector_at(past_traction(), j);
    });
    return rigid + u - Planar(before_[k][0], before_[k][1]) - flexibility() * in_layer;
  }

  void check_gap(std::size_t k) {
    const double p = c_.pressure[k];
    const double hardness = c_.load.hardness > 0 ? c_.load.hardness : INFINITY;
    const double deformed = c_.gap[k] - c_.result.approach + now_[k][2];
    require(p >= 0 && p <= hardness, "the pressure");
    require(is_missing(k)
                ? p == 0
                : (p == 0 || deformed <= reach_) && (p == hardness || deformed >= -reach_),
            "the gap");
    require((p > 0) == (c_.state[k] != FFTLIFT_OUTSIDE), "the state");
    normal_ += p;
    capped_ += p == hardness ? 1 : 0;
  }

  double check_coefficient(std::size_t k, double distance, double past_excess) {
    if (f_.law == FFTLIFT_COULOMB) return 0;
    const double faded = std::max(distance, f_.least_speed * duration());
    const double kept = f_.memory > 0 ? f_.memory / (f_.memory + faded) : 0;
    const double excess = kept * past_excess + (1 - kept) * excess_at(distance / duration());
    require(std::abs(c_.coefficient[k] - own_coefficient(k) - excess) < 1e-7, "the coefficient");
    return excess;
  }

  Past check_friction(std::int64_t x, std::int64_t y, Past past) {
    const std::size_t k = index_of(x, y);
    const int state = c_.state[k];
    const Planar t = vector_at(c_.traction, k);
    const Planar motion = state == FFTLIFT_OUTSIDE ? 0 : motion_of(x, y);
    const double distance = std::abs(motion);
    const double excess = check_coefficient(k, distance, past.excess);
    const double by_friction = (own_coefficient(k) + excess) * c_.pressure[k];
    const bool yields = f_.layer_yield > 0;
    const double by_layer = yields ? past.yield + f_.layer_hardening * distance : INFINITY;
    const double bound = std::min(by_friction, by_layer);
    const double slack = tolerance_ * friction_ + f_.layer_hardening * reach_;
    const bool is_fixed = f_.law == FFTLIFT_COULOMB && !yields;
    require(std::abs(t) <= bound * (1 + 1e-14) + (is_fixed ? 0 : slack), "the bound");
    require(state != FFTLIFT_ADHESION || distance <= reach_, "adhesion");
    require(state < FFTLIFT_SLIP ||
                std::abs(bound * motion + distance * t) <= bound * reach_ + distance * slack,
            "the direction");
    require(state != FFTLIFT_SLIP || by_friction <= by_layer + slack, "slip");
    require(state != FFTLIFT_FLOW || by_layer <= by_friction + slack, "flow");

    const Planar slip = vector_at(c_.slip, k);
    const Planar flow = yields ? vector_at(c_.flow, k) : 0;
    require(std::abs(slip - flow - (state >= FFTLIFT_SLIP ? motion : 0.0)) <=
                    1e-4 * reach_ + 1e-12 * distance &&
                (state == FFTLIFT_SLIP || slip == 0.0),
            "the slip");
    const double yield = past.yield + f_.layer_hardening * std::abs(flow);
    require(!yields || (std::abs(c_.yield[k] - yield) <= slack && std::abs(t) <= yield + slack),
            "the yield stress");
    force_ += t;
    moment_ += (std::conj(centre_at(x, y)) * t).imag();
    work_ -= (std::conj(slip) * t).real();
    longest_ = std::max({longest_, std::abs(centre_at(x, y)), distance});
    return {excess, yields ? c_.yield[k] : 0};
  }

  void check_totals() {
    const fftlift_contact_result& r = c_.result;
    const double area = o_.dx * o_.dy;
    const double limit = area * friction_;
    const auto count = [&](int state) {
      return std::count(c_.state.begin(), c_.state.end(), state);
    };
    require(std::abs(area * normal_ - r.force) <= 1e-12 * r.force, "the normal force");
    require(std::abs((c_.load.given == FFTLIFT_GIVEN_FORCE ? r.force : r.approach) -
                     c_.load.value) <= 1e-10 * std::abs(c_.load.value),
            "the load");
    require(std::abs(area * force_ - Planar(r.tangential_force[0], r.tangential_force[1])) <=
                1e-12 * limit,
            "the force");
    require(std::hypot(area * moment_ - r.moment, area * work_ - r.work) <=
                1e-12 * limit * (longest_ + 1),
            "the moment or the work");
    require(r.slipping == count(FFTLIFT_SLIP) && r.flowing == count(FFTLIFT_FLOW) &&
                r.capped == capped_,
            "a count");
    for (const int axis : {0, 1}) {
      const double force = f_.force[axis] * (f_.force_is_share != 0 ? limit : 1);
      require(f_.force_given[axis] != 0
                  ? std::abs(r.tangential_force[axis] - force) <= tolerance_ * limit
                  : std::abs(r.creepage[axis] - f_.creepage[axis]) <=
                        1e-15 * std::abs(f_.creepage[axis]),
              "what was given");
    }
  }

  const FrictionCase& c_;
  const fftlift_contact_friction& f_;
  const fftlift_contact_options& o_;
  const double tolerance_;
  const bool rolls_ = f_.motion != FFTLIFT_SHIFT;
  const bool steady_ = f_.motion == FFTLIFT_STEADY_ROLLING;
  const double step_ = !rolls_ ? 0 : f_.step != 0 ? f_.step : o_.dx;
  const Planar heading_ = f_.direction == M_PI ? -1 : std::polar(1.0, f_.direction);
  const std::int64_t forwards_ = heading_.real() < -1e-9 ? -1 : 1;
  std::vector<Triple> now_, before_, unshifted_;
  double reach_ = 0;     // The error that a length may have.
  double friction_ = 0;  // The sum of the static bounds.

  std::string found_;
  Planar force_;
  double normal_ = 0, moment_ = 0, work_ = 0, longest_ = 0;
  std::int64_t capped_ = 0;
};

}  // namespace

std::string FrictionCase::faults(double tolerance) const {
  return Conditions(*this, tolerance).faults();
}

}  // namespace fftlift::test
