#include "solvers/contact/task.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/address_range.hpp"
#include "base/text.hpp"
#include "solvers/checks.hpp"

namespace fftlift::contact {
namespace {

constexpr std::array<const char*, field_count> field_names{"the gap",
                                                           "the mask `missing`",
                                                           "the field of coefficients",
                                                           "the field of creepages",
                                                           "the pressure of the warm start",
                                                           "the traction of the warm start",
                                                           "the previous pressure",
                                                           "the previous traction",
                                                           "the previous coefficient",
                                                           "the previous yield stress",
                                                           "the displacement",
                                                           "the slip",
                                                           "the state",
                                                           "the flow",
                                                           "the coefficient that is found",
                                                           "the yield stress that is found",
                                                           "the traction",
                                                           "the pressure"};

Error not_converged(const std::string& why) {
  return Error("the contact solver did not converge: " + why, Status::not_converged);
}

double length_of(Vector v) { return std::hypot(v.x, v.y); }

}  // namespace

Task::Task(const Model& model, const Request& request)
    : compliance{model.dx, model.dy, model.elastic, 0, {}, false},
      elements_(static_cast<std::size_t>(model.elements())),
      width_(model.mx),
      measured_(model.elements()),
      area_(model.element_area()),
      periodic_(model.periodic) {
  first.friction.rolled = 1;
  if (request.friction) take_friction(model, request);
  fields[found_pressure] = request.pressure;
  fields[found_displacement] = request.displacement;
  fields[found_traction] = request.traction;
  fields[found_slip] = request.slip;
  fields[found_states] = request.state;
  fields[given_gap] = const_cast<double*>(request.gap);
  fields[given_missing] = const_cast<int*>(request.load.missing);
  check_outputs();
  take_gap(model, request);
  take_load(model, request.load);
  if (request.load.warm_start != 0) take_starts(request);
  if (!touches_ && length_of(first.friction.target) > 0) first.end(Outcome::overloaded);
}

void Task::take_field(Field field, const double* values) {
  const auto count = static_cast<std::int64_t>(elements_);
  const char* const name = field_names.at(field);
  const bool is_vector = element_bytes(field) > sizeof(double);
  require_finite(values, count, width_, name);
  if (is_vector) require_finite(values + count, count, width_, name);
  fields.at(field) = const_cast<double*>(values);
  if (is_vector || field == given_gap || field == previous_pressure) return;
  const double* const negative =
      std::find_if(values, values + count, [](double value) { return value < 0; });
  if (negative != values + count)
    reject_element(std::string(name) + " is negative", negative - values, width_);
}

bool Task::overlap(int field, int other) const {
  const void* const a = fields.at(static_cast<std::size_t>(field));
  const void* const b = fields.at(static_cast<std::size_t>(other));
  return a != nullptr && b != nullptr &&
         AddressRange::of(a, bytes_of(field)).overlaps(AddressRange::of(b, bytes_of(other)));
}

// An output may replace only a warm start or the step before.
void Task::check_outputs() const {
  for (int f = input_count; f < field_count; ++f) {
    const void* const output = fields.at(static_cast<std::size_t>(f));
    if (output == nullptr) continue;
    const char* const name = field_names.at(static_cast<std::size_t>(f));
    require_on_host(output, name);
    if (!variant.has_friction() && f != found_pressure && f != found_displacement)
      reject_argument(std::string(name) + " is asked for, but there is no friction");
    for (int other = 0; other < f; ++other) {
      if ((other >= warm_pressure && other < input_count) || !overlap(f, other)) continue;
      reject_argument(std::string(field_names.at(static_cast<std::size_t>(other))) + " and " +
                      name + " must be separate arrays");
    }
  }
}

bool Task::settle_without_contact() const {
  if (touches_) return false;
  for (int f = input_count; f < field_count && first.outcome == Outcome::converged; ++f) {
    void* const output = fields.at(static_cast<std::size_t>(f));
    if (output != nullptr) std::memset(output, 0, bytes_of(f));
  }
  if (variant.has_laws && first.outcome == Outcome::converged) write_laws_at_rest();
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
          {f.shift.x / f.rolled, f.shift.y / f.rolled},
          static_cast<std::int64_t>(f.slipping),
          f.iterations,
          static_cast<std::int64_t>(f.flowing),
          static_cast<std::int64_t>(s.capped)};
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
                       " is beyond the " + number_text(s.friction.limit * area_) +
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
  const double mu = b.friction.limit / b.pressure_sum;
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
  return check_of_solve(error, std::max(300 * b.tolerance, 1e-11));
}

}  // namespace fftlift::contact
