// Checks what a caller gives for the normal problem, and takes it into a Task.
#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "solvers/checks.hpp"
#include "solvers/contact/normal/body.hpp"
#include "solvers/contact/task.hpp"

namespace fftlift::contact {
namespace {

constexpr double default_tolerance = 1e-7;
constexpr int default_iterations = 1000;
constexpr int default_iterations_with_friction = 10000;

// With several running minima, no comparison waits for the one before it.
double lowest_of(const double* values, std::size_t count) {
  std::array<double, 8> lowest{};
  lowest.fill(values[0]);
  std::size_t i = 0;
  for (; i + lowest.size() <= count; i += lowest.size()) {
    for (std::size_t k = 0; k < lowest.size(); ++k) lowest[k] = std::min(lowest[k], values[i + k]);
  }
  for (; i < count; ++i) lowest[0] = std::min(lowest[0], values[i]);
  return *std::min_element(lowest.begin(), lowest.end());
}

}  // namespace

void check_limits(const fftlift_contact_load& load) {
  if (load.tolerance != 0) positive(load.tolerance, "the tolerance");
  if (load.iterations < 0) reject_argument("the limit on iterations is negative");
}

void Task::take_gap(const Model& model, const Request& request) {
  const int* const missing = request.load.missing;
  const double* const gap = request.gap;
  variant.masked = missing != nullptr;
  if (request.curvature) {
    if (variant.masked) reject_argument("the mask `missing` needs a gap, and not curvatures");
    curvature = {not_negative(request.curvature->x, "a curvature"),
                 not_negative(request.curvature->y, "a curvature")};
    const HertzGap hertz{model.elements(), model.mx,    model.my,    model.dx,
                         model.dy,         curvature.x, curvature.y, nullptr};
    finite(hertz.at(0, 0), "the gap");
    first.lowest_gap = hertz.at(model.mx / 2, model.my / 2);
  } else if (variant.masked) {
    require_on_host(missing, "the mask `missing`");
    require_on_host(gap, "the gap");
    first.lowest_gap = HUGE_VAL;
    for (std::int64_t i = 0; i < model.elements(); ++i) {
      measured_ -= missing[i] != 0 ? 1 : 0;
      if (missing[i] != 0) continue;
      if (!std::isfinite(gap[i])) reject_element("the gap is not finite", i, model.mx);
      first.lowest_gap = std::min(first.lowest_gap, gap[i]);
    }
    if (measured_ == 0) reject_argument("the mask `missing` leaves no element");
  } else {
    take_field(given_gap, gap);
    first.lowest_gap = lowest_of(gap, elements_);
  }
  const double approach = request.load.value;
  if (model.floats && measured_ == model.elements() &&
      request.load.given == FFTLIFT_GIVEN_APPROACH && std::isfinite(approach) &&
      approach > first.lowest_gap &&
      approach >= std::accumulate(gap, gap + elements_, 0.0) / static_cast<double>(elements_)) {
    reject_argument(
        "on a periodic surface the approach must stay below the mean gap, beyond which the "
        "elastic displacement no longer sets the pressure; give the force instead");
  }
}

void Task::take_load(const Model& model, const fftlift_contact_load& load) {
  variant.holds_pressure = load.given == given_pressure && variant.has_friction() &&
                           !variant.coupled && load.warm_start != 0;
  if (load.given != FFTLIFT_GIVEN_APPROACH && load.given != FFTLIFT_GIVEN_FORCE &&
      !variant.holds_pressure) {
    reject_argument("the load's `given` is neither FFTLIFT_GIVEN_APPROACH nor FFTLIFT_GIVEN_FORCE");
  }
  finite(load.value, "the load");
  check_limits(load);
  variant.force_given = load.given == FFTLIFT_GIVEN_FORCE;
  first.tolerance = load.tolerance != 0 ? load.tolerance : default_tolerance;
  first.goal = variant.coupled ? std::max(first.tolerance, 1e-3) : first.tolerance;
  first.relaxation = 1;
  first.most_iterations =
      variant.has_friction() ? default_iterations_with_friction : default_iterations;
  if (load.iterations != 0)
    first.most_iterations = static_cast<int>(std::min<std::int64_t>(load.iterations, INT_MAX - 1));
  first.self_influence = model.self_influence;
  variant.capped = not_negative(load.hardness, "the hardness") > 0;
  first.hardness = variant.capped ? load.hardness : HUGE_VAL;
  first.pressing = variant.capped && variant.force_given ? Phase::press_freely : Phase::press;
  if (variant.force_given) return take_force(model, not_negative(load.value, "a force"));
  first.approach =
      variant.holds_pressure ? first.lowest_gap + load.value * model.self_influence : load.value;
  first.depth = first.approach - first.lowest_gap;
  first.floats = model.floats;
  touches_ = first.depth > 0;
}

void Task::take_force(const Model& model, double force) {
  touches_ = force > 0;
  const double side = std::sqrt(area_);
  const double on_one_element = force / (model.modulus * side);
  first.load = force / area_;
  first.hertz_factor = 4 * model.modulus / (3 * std::sqrt(pi) * side);
  first.least_depth = on_one_element / std::sqrt(static_cast<double>(elements_));
  first.depth_ratio = std::pow(2 * on_one_element / first.least_depth, 1.0 / 8);
  if (!touches_) first.approach = first.lowest_gap;
  if (!touches_ || !variant.capped) return;

  // So many elements would carry the load at the hardness.
  const double at_hardness = first.load / first.hardness;
  if (at_hardness > static_cast<double>(measured_) * (1 - 1e-10)) {
    reject_argument("a force of " + number_text(force) + " is not below the " +
                    number_text(first.hardness * area_ * static_cast<double>(measured_)) +
                    " that the whole grid carries at its hardness");
  }
  // The approach follows from the elements below the hardness, so there must be one.
  if (std::abs(at_hardness - std::round(at_hardness)) < 1e-12 * at_hardness)
    first.load *= 1 - 2e-12;
}

// Pressures that are next to nothing say no more than none do.
void Task::take_starts(const Request& request) {
  const double* const pressure = request.pressure;
  const int* const missing = request.load.missing;
  take_field(warm_pressure, pressure);
  const double least =
      1e-30 * (variant.force_given ? first.load : std::abs(first.depth) / first.self_influence);
  for (std::size_t i = 0; i < elements_ && !variant.warm; ++i) {
    variant.warm = pressure[i] > least && (missing == nullptr || missing[i] == 0) &&
                   (request.gap == nullptr || request.gap[i] < missing_gap);
  }
  first.warm = first.may_join = variant.warm;
  if (!variant.warm) fields[warm_pressure] = nullptr;
  if (variant.warm && variant.has_friction()) take_field(warm_traction, request.traction);
}

}  // namespace fftlift::contact
