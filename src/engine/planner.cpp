#include "engine/planner.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "engine/deferred_plan.hpp"
#include "engine/engine.hpp"

namespace fftlift {
namespace {

constexpr std::size_t bytes_of_a_transform = 8 * kibibyte;  // Beside what its ways keep.
constexpr std::uint64_t flood = 16384;
constexpr std::uint64_t kept_of_a_flood = 64;  // One in this many.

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

PlanPointer Planner::plan(Problem problem, const Arrays& arrays, unsigned flags, Holder holder) {
  // Measuring would touch them.
  if ((flags & (flag::estimate | flag::wisdom_only)) == 0 && may_be_on_device(arrays))
    flags = flag::estimated(flags);
  const std::lock_guard lock(library_.mutex);
  PlanRequest request{std::move(problem),
                      flags,
                      library_.threads,
                      library_.time_limit,
                      {library_.alignment_of(arrays.in), library_.alignment_of(arrays.out)},
                      {bytes_to_imaginary(arrays.in, arrays.in_imag),
                       bytes_to_imaginary(arrays.out, arrays.out_imag)}};
  if (holder == Holder::program) request.bound_to = {arrays.in, arrays.out};
  // Only the library knows whether it still has the wisdom.
  auto plan = (flags & flag::wisdom_only) == 0 ? pool_.take(request) : nullptr;
  if (plan) new_in_a_row_ = 0;
  if (!plan) plan = make_plan(std::move(request), arrays);
  if (!plan) return nullptr;
  plan->arrays = arrays;
  if (plan->transform->counters != nullptr)
    plan->transform->counters->count_plan({rigour_of(flags), library_.threads});
  return PlanPointer(plan.release());
}

bool Planner::may_be_on_device(const Arrays& arrays) const {
  try {
    return static_cast<bool>(engine_.device_arrays().residence_of(arrays, SIZE_MAX));
  } catch (const Error&) {
    return true;  // Executing will say what is wrong with them.
  }
}

PlanPointer Planner::plan_on_first_call(const Problem& problem) {
  return PlanPointer(new DeferredPlan(*this, library_, problem));
}

std::unique_ptr<TransformPlan> Planner::make_plan(PlanRequest request, const Arrays& arrays) {
  const double start = now();
  auto own = engine_.settings().route == RouteMode::repeatable
                 ? library_.plan_repeatably(request.problem, arrays, request.flags)
                 : library_.plan(request.problem, arrays, request.flags);
  statistics_.count_planning(now() - start);
  if (!own) return nullptr;
  auto transform = transform_of(request.problem);
  transform->rigour = std::max(transform->rigour, rigour_of(request.flags));
  return std::make_unique<TransformPlan>(keeps_newest() ? &pool_ : nullptr, std::move(request),
                                         std::move(own), std::move(transform));
}

PlanPointer Planner::adopt(Problem problem, const Arrays& arrays, std::unique_ptr<OwnPlan> own) {
  const std::lock_guard lock(library_.mutex);
  auto transform = transform_of(problem);
  if (transform->bypass && !engine_.device_arrays().program_has_cuda()) return nullptr;
  if (transform->counters != nullptr) transform->counters->count_plan();
  PlanPointer plan(
      new TransformPlan(nullptr, {std::move(problem)}, std::move(own), std::move(transform)));
  plan->arrays = arrays;
  return plan;
}

std::shared_ptr<Transform> Planner::transform_of(const Problem& as_asked) {
  const std::lock_guard lock(library_.mutex);
  Problem problem = canonical(as_asked);
  const std::size_t hash = hash_of(problem);
  const auto same = [&](const auto& known) {
    return known->threads == library_.threads && known->problem == problem;
  };
  if (const auto* const known = transforms_.find(hash, same)) {
    new_in_a_row_ = 0;
    return *known;
  }
  ++new_in_a_row_;
  auto made = std::make_shared<Transform>(engine_, std::move(problem), library_);
  constexpr std::size_t most_bytes = 4 * mebibyte;
  // While it lives, malloc may be unable to join up the holes that its plans leave.
  const std::size_t holes = std::min(estimated_plan_bytes(made->problem) / 2, most_bytes / 8);
  const std::size_t bytes = std::max(bytes_of_a_transform, holes) + made->kept_bytes;
  if (bytes <= most_bytes && keeps_newest()) {
    transforms_.trim_to(most_bytes - bytes);
    transforms_.insert(hash, made, bytes);
  }
  return made;
}

// Keeping all of a flood of new problems would only push the program's data out of the cache.
bool Planner::keeps_newest() const {
  return new_in_a_row_ <= flood || new_in_a_row_ % kept_of_a_flood == 0;
}

}  // namespace fftlift
