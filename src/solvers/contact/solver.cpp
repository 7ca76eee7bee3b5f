#include "solvers/contact/solver.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "solvers/checks.hpp"

namespace fftlift::contact {
namespace {

constexpr double default_tolerance = 1e-7;
constexpr std::int64_t default_iterations = 1000;

void check_and_complete(fftlift_contact_load& load) {
  if (load.given != FFTLIFT_GIVEN_APPROACH && load.given != FFTLIFT_GIVEN_FORCE) {
    reject_argument("the load's `given` is neither FFTLIFT_GIVEN_APPROACH nor FFTLIFT_GIVEN_FORCE");
  }
  if (!std::isfinite(load.value)) reject_argument("the load is not finite");
  if (load.given == FFTLIFT_GIVEN_FORCE && load.value < 0)
    reject_argument("a force cannot be negative");
  if (load.tolerance != 0) positive(load.tolerance, "the tolerance");
  if (load.iterations < 0) reject_argument("the limit on iterations is negative");
  if (load.tolerance == 0) load.tolerance = default_tolerance;
  load.iterations =
      load.iterations == 0 ? default_iterations : std::min<std::int64_t>(load.iterations, INT_MAX);
}

void check_outputs(const double* gap, double* pressure, double* displacement, std::size_t bytes) {
  const auto overlap = [&](const double* a, const double* b) {
    return b != nullptr && AddressRange::of(a, bytes).overlaps(AddressRange::of(b, bytes));
  };
  require_on_host(pressure, "the pressure");
  if (displacement != nullptr) require_on_host(displacement, "the displacement");
  if (overlap(gap, pressure) || overlap(gap, displacement) || overlap(pressure, displacement)) {
    reject_argument("the gap, the pressure and the displacement must be separate arrays");
  }
}

// The deformed gap in the contact area, from A p afresh, against the displacement there. A small
// update alone could be a stall. The approach sets the gap's rounding.
bool gap_is_closed(const Scalars& s, double self_influence, double tolerance) {
  const double displacement = std::max(std::sqrt(s.ww), self_influence * std::sqrt(s.pp));
  const double rounding = 1e-14 * (displacement + std::abs(s.approach) * std::sqrt(s.elements));
  return std::sqrt(s.rr) <= tolerance * displacement + rounding;
}

Error not_converged(const std::string& why) {
  return Error("the contact solver did not converge: " + why, Status::not_converged);
}

}  // namespace

Solver::Solver(SolverContext& context, const fftlift_contact_options& options,
               std::optional<RouteMode> wish)
    : context_(context),
      model_(options, context.engine),
      driver_(context,
              {"fftlift contact", Operation::contact, Precision::f64, model_.mx, model_.my, wish},
              [this](Executor& executor) {
                return std::make_unique<Iteration>(model_, executor, context_);
              }) {
  driver_.prepare(model_.elements());
}

Iteration::Start Solver::checked_start(const double* gap, const fftlift_contact_load& load,
                                       const double* pressure) const {
  const std::int64_t count = model_.elements();
  require_finite(gap, count, model_.mx, "the gap");
  Iteration::Start start{gap, *std::min_element(gap, gap + count),
                         load.given == FFTLIFT_GIVEN_FORCE, load.value, nullptr};
  if (model_.floats && !start.force_given && load.value > start.lowest_gap &&
      load.value >= std::accumulate(gap, gap + count, 0.0) / static_cast<double>(count)) {
    reject_argument(
        "on a periodic surface the approach must stay below the mean gap, where the "
        "contact is complete and no longer sets the pressure; give the force instead");
  }
  if (load.warm_start != 0) {
    require_finite(pressure, count, model_.mx, "the pressure of the warm start");
    const auto [least, most] = std::minmax_element(pressure, pressure + count);
    if (*least < 0)
      reject_element("the pressure of the warm start is negative", least - pressure, model_.mx);
    if (*most > 0) start.pressure = pressure;
  }
  return start;
}

void Solver::solve(const double* gap, fftlift_contact_load load, double* pressure,
                   double* displacement, fftlift_contact_result& result) {
  const double began = now();
  CallerStateGuard guard;
  check_and_complete(load);
  check_outputs(gap, pressure, displacement, model_.grid_bytes());
  std::vector<double> own_displacement(
      driver_.verifies() && displacement == nullptr ? model_.grid_bytes() / sizeof(double) : 0);
  if (!own_displacement.empty()) displacement = own_displacement.data();
  Task task{checked_start(gap, load, pressure), load, pressure, displacement, result, guard};

  const double lowest = task.start.lowest_gap;
  if (task.start.force_given ? load.value == 0 : load.value <= lowest) {
    std::fill_n(pressure, model_.elements(), 0);
    if (displacement != nullptr) std::fill_n(displacement, model_.elements(), 0);
    result = {sizeof result, task.start.force_given ? lowest : load.value, 0, 0, 0, 0, 0};
    return driver_.count({Processor::cpu, Reason::no_arithmetic}, 0, began);
  }

  std::optional<Error> failure;
  driver_.solve(
      model_.elements(), began, task.start.pressure,
      [&](std::size_t way) { failure = iterate(way, task); }, [&] { return verify(task); });
  if (failure) throw Error(*failure);
}

// The conditions of contact were met with the GPU's displacement, so it is enough to check that.
std::optional<Check> Solver::verify(const Task& task) {
  const std::size_t bytes = model_.grid_bytes();
  const Memory expected = allocate_on_host(bytes);
  context_.engine.ways()[own_way]->with_executor("", [&](Executor& executor) {
    Operators(model_, executor, context_)
        .influence(task.pressure, reinterpret_cast<double*>(expected.get()));
  });
  return compare(Precision::f64, task.displacement, expected.get(), bytes,
                 model_.self_influence * norm_of(Precision::f64, task.pressure, bytes));
}

std::optional<Error> Solver::iterate(std::size_t way, const Task& task) {
  const fftlift_contact_load& load = task.load;
  driver_.with_state<Iteration>(way, [&](Iteration& iteration) { iteration.begin(task.start); });
  fftlift_contact_result now{sizeof now, 0, 0, 0, 0, 0, driver_.is_gpu(way) ? 1 : 0};
  std::optional<Error> failure;
  for (bool converged = false; !converged && !failure;) {
    Scalars s{};
    driver_.with_state<Iteration>(way, [&](Iteration& iteration) { s = iteration.step(); });
    if (!std::isfinite(s.pp) || !std::isfinite(s.vv) || !std::isfinite(s.vq) ||
        !std::isfinite(s.approach) || (s.pp == 0 && s.elements > 0)) {
      reject_argument("the pressures leave the range of double precision; check the units");
    }
    ++now.iterations;
    now.approach = s.approach;
    now.force = s.pressure_sum * model_.element_area();
    now.elements = static_cast<std::int64_t>(s.elements);
    now.residual = s.pp > 0 ? std::abs(s.alpha) * std::sqrt(s.vv / s.pp) : 1;

    const bool broke_down = s.vv > 0 && s.vq <= 0;
    converged = !broke_down && s.changes == 0 && now.residual <= load.tolerance &&
                gap_is_closed(s, model_.self_influence, load.tolerance);
    const bool cancelled = load.progress != nullptr &&
                           task.guard.call_back(load.progress, &now, load.progress_data) != 0;
    if (broke_down) {
      failure = not_converged("the kernel is not positive definite");
    } else if (!converged && cancelled) {
      failure = cancelled_by_callback();
    } else if (!converged && now.iterations == load.iterations) {
      failure = not_converged("after " + std::to_string(now.iterations) +
                              " iterations the residual is " + number_text(now.residual) +
                              ", for a tolerance of " + number_text(load.tolerance) + ", and " +
                              number_text(s.changes) + " elements entered or left the contact");
    }
  }
  driver_.with_state<Iteration>(
      way, [&](Iteration& iteration) { iteration.read(task.pressure, task.displacement); });
  task.result = now;
  return failure;
}

}  // namespace fftlift::contact
