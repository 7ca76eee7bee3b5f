#include "solvers/contact/task.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/address_range.hpp"
#include "base/text.hpp"
#include "solvers/checks.hpp"

namespace fftlift::contact {
namespace {

constexpr double default_tolerance = 1e-7;
constexpr int default_iterations = 1000;
constexpr int default_iterations_with_friction = 10000;

constexpr std::array<const char*, field_count> field_names{"the gap",
                                                           "the pressure of the warm start",
                                                           "the traction of the warm start",
                                                           "the previous pressure",
                                                           "the previous traction",
                                                           "the displacement",
                                                           "the slip",
                                                           "the state",
                                                           "the traction",
                                                           "the pressure"};

double finite(double value, const char* name) {
  if (!std::isfinite(value)) reject_argument(std::string(name) + " is not finite");
  return value;
}

double not_negative(double value, const char* name) {
  if (finite(value, name) < 0) reject_argument(std::string(name) + " cannot be negative");
  return value;
}

// The field as an input, each of whose grids must be finite.
void* finite_input(const Model& model, Field field, const double* values) {
  for (std::size_t grid = 0; grid < element_bytes(field) / sizeof(double); ++grid) {
    require_finite(values + static_cast<std::int64_t>(grid) * model.elements(), model.elements(),
                   model.mx, field_names.at(field));
  }
  return const_cast<double*>(values);
}

Motion motion_of(int motion) {
  if (motion == FFTLIFT_SHIFT) return Motion::shift;
  if (motion == FFTLIFT_TRANSIENT_ROLLING) return Motion::transient;
  if (motion == FFTLIFT_STEADY_ROLLING) return Motion::steady;
  reject_argument(
      "the motion is not FFTLIFT_SHIFT, FFTLIFT_TRANSIENT_ROLLING or FFTLIFT_STEADY_ROLLING");
}

Error not_converged(const std::string& why) {
  return Error("the contact solver did not converge: " + why, Status::not_converged);
}

double length_of(Vector v) { return std::hypot(v.x, v.y); }

}  // namespace

void check_limits(const fftlift_contact_load& load) {
  if (load.tolerance != 0) positive(load.tolerance, "the tolerance");
  if (load.iterations < 0) reject_argument("the limit on iterations is negative");
}

Task::Task(const Model& model, const Request& request)
    : elements_(static_cast<std::size_t>(model.elements())),
      area_(model.element_area()),
      periodic_(model.periodic) {
  if (request.friction) take_friction(model, *request.friction);
  fields[found_pressure] = request.pressure;
  fields[found_displacement] = request.displacement;
  fields[found_traction] = request.traction;
  fields[found_slip] = request.slip;
  fields[found_states] = request.state;
  fields[given_gap] = const_cast<double*>(request.gap);
  check_outputs();
  take_gap(model, request);
  take_load(model, request.load);
  if (request.load.warm_start != 0) take_starts(model, request);
  if (!touches_ && length_of(first.friction.target) > 0) first.end(Outcome::overloaded);
}

void Task::check_outputs() const {
  const auto range_of = [&](std::size_t f) {
    return AddressRange::of(fields.at(f), bytes_of(static_cast<int>(f)));
  };
  for (std::size_t f = input_count; f < field_count; ++f) {
    if (fields.at(f) == nullptr) continue;
    require_on_host(fields.at(f), field_names.at(f));
    if (!variant.has_friction() && f != found_pressure && f != found_displacement)
      reject_argument(std::string(field_names.at(f)) + " is asked for, but there is no friction");
    for (std::size_t other = given_gap; other < f;
         other = std::max<std::size_t>(other + 1, input_count)) {
      if (fields.at(other) == nullptr || !range_of(f).overlaps(range_of(other))) continue;
      reject_argument(std::string(field_names.at(other)) + " and " + field_names.at(f) +
                      " must be separate arrays");
    }
  }
}

void Task::take_gap(const Model& model, const Request& request) {
  if (request.curvature) {
    curvature = {not_negative(request.curvature->x, "a curvature"),
                 not_negative(request.curvature->y, "a curvature")};
    const HertzGap gap{model.elements(), model.mx,    model.my,    model.dx,
                       model.dy,         curvature.x, curvature.y, nullptr};
    finite(gap.at(0, 0), "the gap");
    first.lowest_gap = gap.at(model.mx / 2, model.my / 2);
    return;
  }
  const double* const gap = request.gap;
  finite_input(model, given_gap, gap);
  first.lowest_gap = *std::min_element(gap, gap + elements_);
  const double approach = request.load.value;
  if (model.floats && request.load.given == FFTLIFT_GIVEN_APPROACH && std::isfinite(approach) &&
      approach > first.lowest_gap &&
      approach >= std::accumulate(gap, gap + elements_, 0.0) / static_cast<double>(elements_)) {
    reject_argument(
        "on a periodic surface the approach must stay below the mean gap, where the "
        "contact is complete and no longer sets the pressure; give the force instead");
  }
}

void Task::take_load(const Model& model, const fftlift_contact_load& load) {
  if (load.given != FFTLIFT_GIVEN_APPROACH && load.given != FFTLIFT_GIVEN_FORCE) {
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
  first.approach = variant.force_given ? 0 : load.value;
  if (variant.force_given) {
    touches_ = not_negative(load.value, "a force") > 0;
    const double side = std::sqrt(area_);
    const double on_one_element = load.value / (model.modulus * side);
    first.load = load.value / area_;
    first.hertz_factor = 4 * model.modulus / (3 * std::sqrt(pi) * side);
    first.least_depth = on_one_element / std::sqrt(static_cast<double>(elements_));
    first.depth_ratio = std::pow(2 * on_one_element / first.least_depth, 1.0 / 8);
    if (!touches_) first.approach = first.lowest_gap;
  } else {
    touches_ = load.value > first.lowest_gap;
    first.floats = model.floats;
    first.depth = load.value - first.lowest_gap;
  }
}

void Task::take_friction(const Model& model, const fftlift_contact_friction& friction) {
  if (!model.kernel.empty())
    reject_argument("friction needs two half-spaces: a solver with materials, and not periodic");
  if (model.elements() >= 1 << 30)
    throw Error("friction is limited to fewer than 2^30 elements", Status::out_of_memory);
  if (friction.reserved != 0) reject_argument("the friction's `reserved` is not 0");
  variant.motion = motion_of(friction.motion);
  variant.coupled = model.elastic.difference != 0;
  first.has_friction = true;
  if (variant.motion != Motion::shift) {
    rolled_ = friction.step == 0 ? model.dx : positive(friction.step, "the step");
    if (variant.steady() && std::abs(rolled_ / model.dx - 1) > 1e-6) {
      reject_argument("in steady rolling the step must be dx, " + number_text(model.dx) + ", not " +
                      number_text(rolled_));
    }
    if (variant.steady()) rolled_ = model.dx;
    step = rolled_ / model.dx;
  } else if (friction.step != 0) {
    reject_argument("a shift has no step of rolling, but it is " + number_text(friction.step));
  }

  FrictionScalars& f = first.friction;
  const auto vector = [](const double* pair, const char* name) {
    return Vector{finite(pair[0], name), finite(pair[1], name)};
  };
  f.coefficient = not_negative(friction.coefficient, "the coefficient of friction");
  f.spacing = {model.dx, model.dy};
  f.first_centre = vector(friction.centre, "the centre") -
                   0.5 * Vector{static_cast<double>(model.mx - 1) * model.dx,
                                static_cast<double>(model.my - 1) * model.dy};
  f.lead = step * model.dx / 6;
  f.turn = rolled_ * finite(friction.spin, "the spin");
  f.shift = rolled_ * vector(friction.creepage, "the creepage");
  f.is_given = {friction.force_given[0] != 0 ? 1.0 : 0.0, friction.force_given[1] != 0 ? 1.0 : 0.0};
  const Vector force = vector(friction.force, "the tangential force");
  f.target = {f.is_given.x * force.x / area_, f.is_given.y * force.y / area_};
  const double nu = model.elastic.poisson_ratio;
  f.compliance = model.self_influence * (1 - nu / 2) / (1 - nu);
  f.caution = 1;

  variant.has_history = friction.previous_traction != nullptr;
  if (variant.has_history != (friction.previous_pressure != nullptr))
    reject_argument("give both the previous pressure and the previous traction, or neither");
  if (!variant.has_history) return;
  if (variant.steady()) reject_argument("steady rolling has no previous step");
  fields[previous_traction] = finite_input(model, previous_traction, friction.previous_traction);
  void* const pressure = finite_input(model, previous_pressure, friction.previous_pressure);
  if (variant.coupled) fields[previous_pressure] = pressure;
}

void Task::take_starts(const Model& model, const Request& request) {
  const double* const pressure = request.pressure;
  finite_input(model, warm_pressure, pressure);
  const double* const end = pressure + elements_;
  const double* const negative = std::find_if(pressure, end, [](double p) { return p < 0; });
  if (negative != end)
    reject_element("the pressure of the warm start is negative", negative - pressure, model.mx);
  if (std::all_of(pressure, end, [](double p) { return p == 0; })) return;
  variant.warm = first.warm = first.may_join = true;
  fields[warm_pressure] = request.pressure;
  if (variant.has_friction())
    fields[warm_traction] = finite_input(model, warm_traction, request.traction);
}

bool Task::settle_without_contact() const {
  if (touches_) return false;
  for (int f = input_count; f < field_count && first.outcome == Outcome::converged; ++f) {
    void* const output = fields.at(static_cast<std::size_t>(f));
    if (output != nullptr) std::memset(output, 0, bytes_of(f));
  }
  return true;
}

fftlift_contact_result Task::result_of(const Scalars& s, bool on_gpu) const {
  const FrictionScalars& f = s.friction;
  return {sizeof(fftlift_contact_result),
          s.approach,
          s.pressure_sum * area_,
          s.residual,
          static_cast<std::int64_t>(s.elements),
          s.iterations,
          on_gpu ? 1 : 0,
          FFTLIFT_OK,
          periodic_ ? 0 : s.edges,
          {f.sum.x * area_, f.sum.y * area_},
          f.moment * area_,
          f.work * area_,
          {f.shift.x / rolled_, f.shift.y / rolled_},
          static_cast<std::int64_t>(f.slipping),
          f.iterations};
}

std::optional<Error> Task::failure_of(const Scalars& s) const {
  switch (s.outcome) {
    case Outcome::converged:
      return std::nullopt;
    case Outcome::indefinite:
      return not_converged("the kernel is not positive definite");
    case Outcome::out_of_range:
      return Error(std::string(s.friction.iterations > 0 ? "the tractions" : "the pressures") +
                       " leave the range of double precision; check the units",
                   Status::bad_argument);
    case Outcome::overloaded:
      return Error("a tangential force of " + number_text(length_of(s.friction.target) * area_) +
                       " is beyond the " +
                       number_text(s.friction.coefficient * s.pressure_sum * area_) +
                       " that friction can carry",
                   Status::bad_argument);
    default:
      return not_converged("after " + std::to_string(s.iterations) +
                           " iterations the residual is " + number_text(s.residual) +
                           ", for a tolerance of " + number_text(s.tolerance) + ", and " +
                           number_text(s.changes) + " elements entered or left the contact");
  }
}

std::optional<Check> Task::compare(const Answer& found, const Answer& expected) const {
  const Scalars& a = found.scalars;
  const Scalars& b = expected.scalars;
  if (b.outcome != Outcome::converged) return std::nullopt;
  const double mu = b.friction.coefficient;
  double error = 0;
  const auto count = [&](double difference, double size) {
    if (difference != 0)
      error = std::isnan(difference) ? HUGE_VAL : std::max(error, difference / size);
  };
  count(std::abs(a.pressure_sum - b.pressure_sum), b.pressure_sum);
  count(length_of(a.friction.sum - b.friction.sum), mu * b.pressure_sum);
  for (const Field field : {found_pressure, found_traction}) {
    const auto* const x = static_cast<const double*>(found.fields.at(field));
    const auto* const y = static_cast<const double*>(expected.fields.at(field));
    if (x == nullptr) continue;
    const double squares =
        std::inner_product(x, x + bytes_of(field) / sizeof(double), y, 0.0, std::plus<>(),
                           [](double u, double v) { return (u - v) * (u - v); });
    count(std::sqrt(squares), (field == found_traction ? mu : 1) * std::sqrt(b.pp));
  }
  const double allowed = std::max(300 * b.tolerance, 1e-11);
  if (error <= allowed) return Check{error, std::nullopt};
  return Check{error, "differs from the CPU's by " + number_text(error) +
                          ", above the tolerance of " + number_text(allowed) +
                          "; the program gets the CPU's result"};
}

}  // namespace fftlift::contact
