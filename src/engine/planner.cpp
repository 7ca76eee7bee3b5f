#include "engine/planner.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "engine/deferred_plan.hpp"
#include "engine/engine.hpp"

namespace fftlift {
namespace {

constexpr std::size_t most_transforms = 4096;

int rigour_of(unsigned flags) {
  if ((flags & flag::estimate) != 0) return 0;
  if ((flags & flag::exhaustive) != 0) return 3;
  return (flags & flag::patient) != 0 ? 2 : 1;
}

}  // namespace

Planner::Planner(Engine& engine, OwnLibrary& library, Statistics& statistics)
    : engine_(engine), library_(library), statistics_(statistics) {
  library.before_change = [this] { pool_.clear(); };
}

PlanPointer Planner::plan(Problem problem, const Arrays& arrays, unsigned flags) {
  // A measured plan depends on timings, and its rounding errors with it.
  if (engine_.settings().route == RouteMode::repeatable) flags = flag::estimated(flags);
  const std::lock_guard lock(library_.mutex);
  PlanRequest request{std::move(problem),
                      flags,
                      library_.threads,
                      library_.time_limit,
                      {library_.alignment_of(arrays.in), library_.alignment_of(arrays.out)},
                      {bytes_to_imaginary(arrays.in, arrays.in_imag),
                       bytes_to_imaginary(arrays.out, arrays.out_imag)}};
  std::unique_ptr<TransformPlan> plan = pool_.take(request);
  if (!plan) plan = make_plan(std::move(request), arrays);
  if (!plan) return nullptr;
  plan->arrays = arrays;
  if (plan->transform->counters != nullptr) plan->transform->counters->count_plan();
  return PlanPointer(plan.release());
}

PlanPointer Planner::plan_on_first_call(const Problem& problem) {
  return PlanPointer(new DeferredPlan(*this, library_, problem));
}

std::unique_ptr<TransformPlan> Planner::make_plan(PlanRequest request, const Arrays& arrays) {
  const double start = now();
  auto own = library_.plan(request.problem, arrays, request.flags);
  statistics_.count_planning(now() - start);
  if (!own) return nullptr;
  auto transform = transform_for(request);
  transform->rigour = std::max(transform->rigour, rigour_of(request.flags));
  return std::make_unique<TransformPlan>(pool_, std::move(request), std::move(own),
                                         std::move(transform));
}

std::shared_ptr<Transform> Planner::transform_for(const PlanRequest& request) {
  Problem problem = canonical(request.problem);
  const std::size_t hash = hash_of(problem);
  const auto same = [&](const auto& known) {
    return known->threads == request.threads && known->problem == problem;
  };
  if (const auto* const known = transforms_.find(hash, same)) return *known;
  transforms_.trim_to(most_transforms - 1);
  return transforms_.insert(
      hash, std::make_shared<Transform>(engine_, std::move(problem), request.threads), 1);
}

}  // namespace fftlift
