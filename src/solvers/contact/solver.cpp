#include "solvers/contact/solver.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "base/clock.hpp"
#include "solvers/checks.hpp"

namespace fftlift::contact {
namespace {

// A solve may have to start again after it has written, so inputs that are outputs too are copied.
// A warm start needs that only against a wrong result: half of a right one is as good a start.
std::vector<Memory> copy_inputs_at_risk(Task& task, bool verifies) {
  std::vector<Memory> copies;
  for (int f = verifies ? warm_pressure : previous_pressure; f < input_count; ++f) {
    void*& input = task.fields.at(static_cast<std::size_t>(f));
    bool is_at_risk = false;
    for (int output = input_count; output < field_count; ++output)
      is_at_risk |= task.overlap(f, output);
    if (!is_at_risk) continue;
    copies.push_back(allocate_on_host(task.bytes_of(f)));
    input = std::memcpy(copies.back().get(), input, task.bytes_of(f));
  }
  return copies;
}

// Beyond a friction problem of 81 x 71, each element takes longer: there are more iterations, and
// the arrays leave the cache.
SolveSize size_of_solve(std::int64_t work) {
  const CallerStateGuard guard;
  const auto elements = static_cast<double>(work);
  return {elements * std::max(1.0, std::pow(elements / 17000, 0.3))};
}

}  // namespace

Solver::Solver(SolverContext& context, const fftlift_contact_options& options,
               std::optional<RouteMode> wish)
    : context_(context),
      model_(options, context.engine),
      wish_(wish),
      driver_(
          context, {"fftlift contact", {"contact"}, Precision::f64, model_.mx, model_.my, wish},
          [this](Executor& executor) { return std::make_unique<Iteration>(model_, executor); }) {
  driver_.prepare(size_of_solve(model_.elements()));
}

void Solver::solve(Request request, fftlift_contact_result& result) {
  const double began = now();
  CallerStateGuard guard;
  std::vector<Memory> for_the_check;
  for (double** const output : {&request.pressure, &request.displacement}) {
    if (*output == nullptr && driver_.verifies())
      *output = reinterpret_cast<double*>(
          for_the_check.emplace_back(allocate_on_host(model_.grid_bytes())).get());
  }
  Task task(model_, request);
  Scalars last = task.first;
  bool on_gpu = false;
  bool cancelled = false;
  if (task.settle_without_contact()) {
    driver_.count({Processor::cpu, Reason::no_arithmetic}, {0}, began);
  } else {
    const std::vector<Memory> copies = copy_inputs_at_risk(task, driver_.verifies());
    const auto tell = [&](const Scalars& s) {
      const fftlift_contact_load& load = request.load;
      const fftlift_contact_result so_far = task.result_of(s, on_gpu);
      const bool cancels = load.progress != nullptr &&
                           guard.call_back(load.progress, &so_far, load.progress_data) != 0;
      return cancelled = cancels && s.next != Phase::done;
    };
    const auto steps = [&](std::size_t way) {
      on_gpu = driver_.is_gpu(way);
      last = iterate(way, task, task.fields, tell);
    };
    const auto verify = [&]() -> std::optional<Check> {
      if (!last.has_iterate()) return std::nullopt;
      if (!request.friction) return check_displacement(task);
      return cancelled || last.outcome != Outcome::converged ? std::nullopt
                                                             : check_by_solving_again(task, last);
    };
    driver_.solve(size_of_solve(work_of(model_.elements(), task.variant.has_friction())), began,
                  steps, verify);
  }
  const std::optional<Error> failure = cancelled ? cancelled_by_callback() : task.failure_of(last);
  if (last.has_iterate()) {
    result = task.result_of(last, on_gpu);
    if (failure) result.status = static_cast<int>(failure->status());
  }
  if (failure) throw Error(*failure);
}

fftlift_contact_peak Solver::find_stress(const fftlift_contact_subsurface& request) {
  if (!subsurface_) subsurface_.emplace(context_, model_, wish_);
  return subsurface_->find(request);
}

Scalars Solver::iterate(std::size_t way, const Task& task, const Fields& outputs,
                        Listener listener) {
  driver_.with_state<Iteration>(way, [&](Iteration& iteration) { iteration.begin(task); });
  Scalars s = task.first;
  while (s.next != Phase::done) {
    const int before = s.iterations;
    driver_.with_state<Iteration>(way,
                                  [&](Iteration& iteration) { s = iteration.perform(s.next); });
    if (s.iterations > before && s.has_iterate() && listener(s)) s.end(Outcome::out_of_iterations);
  }
  if (s.has_iterate())
    driver_.with_state<Iteration>(way,
                                  [&](Iteration& iteration) { iteration.read(task, outputs); });
  return s;
}

// The conditions of contact were met with the GPU's displacement, so it is enough to check that.
std::optional<Check> Solver::check_displacement(const Task& task) {
  const std::size_t bytes = model_.grid_bytes();
  const Memory expected = allocate_on_host(bytes);
  auto* const pressure = static_cast<double*>(task.fields[found_pressure]);
  context_.engine.ways()[own_way]->with_executor("", [&](Executor& executor) {
    Operators(model_, executor)
        .apply(Operator::influence, pressure, reinterpret_cast<double*>(expected.get()));
  });
  return compare(Precision::f64, task.fields[found_displacement], expected.get(), bytes,
                 model_.self_influence * norm_of(Precision::f64, pressure, bytes));
}

std::optional<Check> Solver::check_by_solving_again(const Task& task, const Scalars& found) {
  const Memory pressure = allocate_on_host(task.bytes_of(found_pressure));
  const Memory traction = allocate_on_host(task.bytes_of(found_traction));
  Fields outputs{};
  outputs[found_pressure] = pressure.get();
  outputs[found_traction] = traction.get();
  const Scalars expected = iterate(own_way, task, outputs, [](const Scalars&) { return false; });
  return task.compare({found, task.fields}, {expected, outputs});
}

}  // namespace fftlift::contact
