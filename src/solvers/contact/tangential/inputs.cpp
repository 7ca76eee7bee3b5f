// Checks what a caller gives for the tangential problem, and takes it into a Task.
#include <algorithm>
#include <cmath>

#include "solvers/checks.hpp"
#include "solvers/contact/task.hpp"

namespace fftlift::contact {
namespace {

Motion motion_of(int motion) {
  if (motion == FFTLIFT_SHIFT) return Motion::shift;
  if (motion == FFTLIFT_TRANSIENT_ROLLING) return Motion::transient;
  if (motion == FFTLIFT_STEADY_ROLLING) return Motion::steady;
  reject_argument(
      "the motion is not FFTLIFT_SHIFT, FFTLIFT_TRANSIENT_ROLLING or FFTLIFT_STEADY_ROLLING");
}

Vector finite_pair(const double* pair, const char* name) {
  return {finite(pair[0], name), finite(pair[1], name)};
}

// Steady rolling is along x, and a user may well write pi as 3.1416.
Vector heading_of(double direction, bool steady) {
  const Vector heading{std::cos(finite(direction, "the direction")), std::sin(direction)};
  if (std::abs(heading.y) < (steady ? 1e-3 : 1e-9)) return {std::round(heading.x), 0};
  if (!steady) return heading;
  reject_argument("in steady rolling the direction must be 0 or pi, not " + number_text(direction));
}

}  // namespace

void Task::take_friction(const Model& model, const Request& request) {
  const fftlift_contact_friction& friction = *request.friction;
  if (!model.kernel.empty())
    reject_argument("friction needs two half-spaces: a solver with materials, and not periodic");
  if (model.elements() >= 1 << 30)
    throw Error("friction is limited to fewer than 2^30 elements", Status::out_of_memory);
  if (friction.reserved != 0) reject_argument("the friction's `reserved` is not 0");
  FrictionScalars& f = first.friction;
  first.has_friction = true;
  variant.coupled = model.elastic.difference != 0;
  f.coefficient = not_negative(friction.coefficient, "the coefficient of friction");
  const double nu = model.elastic.poisson_ratio;
  f.compliance = model.self_influence * (1 - nu / 2) / (1 - nu);
  f.caution = 1;
  variant.has_coefficients = friction.coefficients != nullptr;
  variant.has_creepages = friction.creepages != nullptr;
  if (variant.has_coefficients) take_field(given_coefficients, friction.coefficients);
  if (variant.has_creepages) take_field(given_creepages, friction.creepages);
  fields[found_coefficient] = friction.found_coefficient;

  take_motion(model, friction);
  take_tangential_force(friction);
  take_layer(friction);
  take_falling(friction);
  take_history(friction);
  f.recall = compliance.step;
  f.is_static = variant.falls && request.load.warm_start == 0;
  variant.has_laws = variant.has_coefficients || variant.has_creepages || variant.falls ||
                     variant.yields || variant.long_step || friction.found_coefficient != nullptr;
}

void Task::take_motion(const Model& model, const fftlift_contact_friction& friction) {
  FrictionScalars& f = first.friction;
  variant.motion = motion_of(friction.motion);
  if (variant.motion != Motion::shift) {
    f.rolled = friction.step == 0 ? model.dx : positive(friction.step, "the step");
    if (variant.steady() && std::abs(f.rolled / model.dx - 1) > 1e-6) {
      reject_argument("in steady rolling the step must be dx, " + number_text(model.dx) + ", not " +
                      number_text(f.rolled));
    }
    if (variant.steady()) f.rolled = model.dx;
    if (f.rolled > 1e6 * model.dx) reject_argument("the step is more than a million times dx");
    const Vector heading = heading_of(friction.direction, variant.steady());
    variant.backwards = heading.x < -1e-9;
    variant.long_step = model.dx / f.rolled < 0.9999;
    compliance.step = each_times(heading, {f.rolled / model.dx, f.rolled / model.dy});
    compliance.steady = variant.steady();
    f.lead = f.rolled / 6 * heading;
  } else if (friction.step != 0 || friction.direction != 0) {
    reject_argument(friction.step != 0
                        ? "a shift has no step of rolling, but it is " + number_text(friction.step)
                        : "a shift has no direction of rolling, but it is " +
                              number_text(friction.direction));
  }
  f.spacing = {model.dx, model.dy};
  f.first_centre = finite_pair(friction.centre, "the centre") -
                   0.5 * Vector{static_cast<double>(model.mx - 1) * model.dx,
                                static_cast<double>(model.my - 1) * model.dy};
  f.turn = f.rolled * finite(friction.spin, "the spin");
  f.shift = f.rolled * finite_pair(friction.creepage, "the creepage");
}

void Task::take_tangential_force(const fftlift_contact_friction& friction) {
  FrictionScalars& f = first.friction;
  f.is_given = {friction.force_given[0] != 0 ? 1.0 : 0.0, friction.force_given[1] != 0 ? 1.0 : 0.0};
  const Vector force = each_times(f.is_given, finite_pair(friction.force, "the tangential force"));
  if (friction.force_is_share == 0) {
    f.target = {force.x / area_, force.y / area_};
  } else if (length(f.share = force) > 1 + 1e-12) {
    reject_argument("the tangential force is a share of " + number_text(length(force)) +
                    ", but friction carries at most 1");
  }
  first.sliding = f.seeks_shift() && !variant.steady() ? Phase::aim : Phase::slide;
}

void Task::take_layer(const fftlift_contact_friction& friction) {
  FrictionScalars& f = first.friction;
  not_negative(friction.layer_modulus, "the layer's modulus");
  if (not_negative(friction.layer_thickness, "the layer's thickness") > 0) {
    f.flexibility = compliance.flexibility =
        finite(friction.layer_thickness / positive(friction.layer_modulus, "the layer's modulus"),
               "the layer's thickness over its modulus");
  }
  f.layer = {not_negative(friction.layer_yield, "the layer's yield stress"),
             not_negative(friction.layer_hardening, "the layer's hardening")};
  variant.yields = f.layer.first_yield > 0;
  fields[found_yield] = friction.found_yield;
  fields[found_flow] = friction.flow;
  if (variant.yields) return;
  if (f.layer.hardening > 0) reject_argument("the layer has a hardening, but no yield stress");
  if (friction.found_yield != nullptr || friction.flow != nullptr)
    reject_argument("the yield stress or the flow is asked for, but no layer yields");
}

void Task::take_falling(const fftlift_contact_friction& friction) {
  FrictionScalars& f = first.friction;
  const Vector size{not_negative(friction.fall[0], "the fall of friction"),
                    not_negative(friction.fall[1], "the fall of friction")};
  const double memory = not_negative(friction.memory, "the memory");
  const double least_speed = not_negative(friction.least_speed, "the least speed");
  not_negative(friction.speed, "the speed of rolling");
  not_negative(friction.duration, "the duration");
  if (friction.law == FFTLIFT_COULOMB) {
    if (size.x + size.y + memory > 0)
      reject_argument("friction has a fall or a memory, but its law is FFTLIFT_COULOMB");
    return;
  }
  if (friction.law < FFTLIFT_EXPONENTIAL || friction.law > FFTLIFT_RATIONAL) {
    reject_argument(
        "the law is not FFTLIFT_COULOMB, FFTLIFT_EXPONENTIAL, FFTLIFT_LINEAR or FFTLIFT_RATIONAL");
  }
  const double duration = variant.motion == Motion::shift
                              ? positive(friction.duration, "the duration of the shift")
                              : f.rolled / positive(friction.speed, "the speed of rolling");
  const auto per_half = [&](double fall, double speed) {
    not_negative(speed, "a half speed");
    return fall > 0 ? finite(1 / (positive(speed, "a half speed") * duration),
                             "1 / (a half speed times a step's duration)")
                    : 0;
  };
  f.falling = {friction.law,
               size,
               {per_half(size.x, friction.half_speed[0]), per_half(size.y, friction.half_speed[1])},
               memory,
               least_speed * duration};
  variant.falls = true;
  variant.remembers = memory > 0;
}

// A law that has a past needs its own field of the step before. Others ignore that.
void Task::take_history(const fftlift_contact_friction& friction) {
  variant.has_history = friction.previous_traction != nullptr;
  if (variant.has_history != (friction.previous_pressure != nullptr))
    reject_argument("give both the previous pressure and the previous traction, or neither");
  const bool has_past_laws =
      friction.previous_coefficient != nullptr || friction.previous_yield != nullptr;
  if (variant.steady() && (variant.has_history || has_past_laws))
    reject_argument("steady rolling has no previous step");
  if (!variant.has_history) {
    if (has_past_laws)
      reject_argument("a previous coefficient or yield stress needs the previous traction too");
    return;
  }
  take_field(previous_traction, friction.previous_traction);
  take_field(previous_pressure, friction.previous_pressure);
  if (!variant.coupled) fields[previous_pressure] = nullptr;
  if (variant.remembers) {
    if (friction.previous_coefficient == nullptr)
      reject_argument("friction with a memory needs the previous coefficient");
    take_field(previous_coefficient, friction.previous_coefficient);
  }
  if (first.friction.layer.hardening > 0) {
    if (friction.previous_yield == nullptr)
      reject_argument("a layer that hardens needs the previous yield stress");
    take_field(previous_yield, friction.previous_yield);
  }
}

// Bodies that have parted begin anew.
void Task::write_laws_at_rest() const {
  const FrictionScalars& f = first.friction;
  const auto* const own = static_cast<const double*>(fields[given_coefficients]);
  auto* const coefficient = static_cast<double*>(fields[found_coefficient]);
  for (std::size_t i = 0; i < elements_ && coefficient != nullptr; ++i)
    coefficient[i] = (own != nullptr ? own[i] : f.coefficient) + f.falling.excess_at_rest();
  if (auto* const yield = static_cast<double*>(fields[found_yield]))
    std::fill_n(yield, elements_, f.layer.first_yield);
}

}  // namespace fftlift::contact
