#include "solvers/contact/solver.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "engine/verification.hpp"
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
  if (!std::isfinite(load.tolerance) || load.tolerance < 0) {
    reject_argument("the tolerance must be finite and above 0, not " + number_text(load.tolerance));
  }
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

Error not_converged(const std::string& why) {
  return Error("the contact solver did not converge: " + why, Status::not_converged);
}

}  // namespace

Solver::Solver(Engine& engine, SolverRoute& route, const fftlift_contact_options& options,
               std::optional<RouteMode> wish)
    : engine_(engine),
      route_(route),
      model_(options, engine),
      mode_(mode_with_wish(engine.settings().route, wish)),
      counters_(counters_of_grid(engine, Operation::contact, Precision::f64, model_.mx, model_.my)),
      sides_(engine, "fftlift contact", [this](std::unique_ptr<Executor> executor) {
        return std::make_unique<Iteration>(model_, std::move(executor));
      }) {
  sides_.on_first_that_works(route_.choose(mode_, model_.elements()),
                             [&](bool on_gpu) { sides_.in_turn(on_gpu, [](Iteration&) {}); });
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
    if (*least < 0) {
      reject_argument("the pressure of the warm start is negative at element " +
                      place_in_rows(least - pressure, model_.mx) + ", counted from 0");
    }
    if (*most > 0) start.pressure = pressure;
  }
  return start;
}

void Solver::solve(const double* gap, fftlift_contact_load load, double* pressure,
                   double* displacement, fftlift_contact_result& result) {
  const double began = now();
  if (solving_) reject_argument("the solver is in the middle of another solve");
  check_and_complete(load);
  check_outputs(gap, pressure, displacement, model_.grid_bytes());
  const bool verifying = engine_.settings().verify && counters_ != nullptr;
  std::vector<double> own_displacement(
      verifying && displacement == nullptr ? model_.grid_bytes() / sizeof(double) : 0);
  if (!own_displacement.empty()) displacement = own_displacement.data();
  const Task task{checked_start(gap, load, pressure), load, pressure, displacement, result};

  const double lowest = task.start.lowest_gap;
  if (task.start.force_given ? load.value == 0 : load.value <= lowest) {
    std::fill_n(pressure, model_.elements(), 0);
    if (displacement != nullptr) std::fill_n(displacement, model_.elements(), 0);
    result = {sizeof result, task.start.force_given ? lowest : load.value, 0, 0, 0, 0, 0};
    return engine_.count_call(counters_, Reason::no_arithmetic, now() - began);
  }

  solving_ = true;
  const std::unique_ptr<bool, void (*)(bool*)> at_end(&solving_, [](bool* flag) { *flag = false; });
  std::optional<Error> failure;
  const Reason reason =
      sides_.on_first_that_works(route_.choose(mode_, model_.elements()), [&](bool on_gpu) {
        failure = iterate(on_gpu, task);
        if (on_gpu && verifying && !agrees_with_fftw(task)) throw GpuRefused(Reason::gpu_failed);
      });
  route_.count(reason, model_.elements());
  count_solve(engine_, counters_, reason, now() - began);
  if (failure) throw Error(*failure);
}

// The conditions of contact were met with the GPU's displacement, so it is enough to check that.
bool Solver::agrees_with_fftw(const Task& task) {
  const auto executor = make_cpu_executor(engine_);
  const Memory expected = executor->allocate(model_.grid_bytes());
  Operators(model_, *executor).influence(task.pressure, reinterpret_cast<double*>(expected.get()));
  const auto* const pressure = reinterpret_cast<const std::byte*>(task.pressure);
  return check_result(
      Precision::f64, reinterpret_cast<const std::byte*>(task.displacement), expected.get(),
      model_.grid_bytes(),
      model_.self_influence * norm_of(Precision::f64, pressure, model_.grid_bytes()), *counters_);
}

// The GPU is held for one iteration at a time, so the callback and other threads can use it too.
std::optional<Error> Solver::iterate(bool on_gpu, const Task& task) {
  const fftlift_contact_load& load = task.load;
  sides_.in_turn(on_gpu, [&](Iteration& iteration) { iteration.begin(task.start); });
  fftlift_contact_result now{sizeof now, 0, 0, 0, 0, 0, on_gpu ? 1 : 0};
  std::optional<Error> failure;
  for (bool converged = false; !converged && !failure;) {
    Scalars s{};
    sides_.in_turn(on_gpu, [&](Iteration& iteration) { s = iteration.step(); });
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
    converged = !broke_down && s.changes == 0 && now.residual <= load.tolerance;
    const bool cancelled = load.progress != nullptr && load.progress(&now, load.progress_data) != 0;
    if (broke_down) {
      failure = not_converged("the kernel is not positive definite");
    } else if (!converged && cancelled) {
      failure = Error("the progress callback cancelled the solve", Status::cancelled);
    } else if (!converged && now.iterations == load.iterations) {
      failure = not_converged("after " + std::to_string(now.iterations) +
                              " iterations the residual is " + number_text(now.residual) +
                              ", for a tolerance of " + number_text(load.tolerance) + ", and " +
                              number_text(s.changes) + " elements entered or left the contact");
    }
  }
  sides_.in_turn(on_gpu,
                 [&](Iteration& iteration) { iteration.read(task.pressure, task.displacement); });
  task.result = now;
  return failure;
}

}  // namespace fftlift::contact
