#include "engine/planner.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "engine/deferred_plan.hpp"
#include "engine/engine.hpp"

namespace fftlift {
namespace {

// This does not count what its ways keep.
constexpr std::size_t bytes_of_a_transform = 8 * kibibyte;
constexpr std::uint64_t flood = 16384;
// In a flood of new problems, one in this many is kept.
constexpr std::uint64_t kept_of_a_flood = 64;

}  // namespace

Planner::Planner(Engine& engine, OwnLibrary& library, Statistics& statistics)
    : engine_(engine),
      library_(library),
      statistics_(statistics),
      owed_({library, statistics, engine.settings().local_ranks}) {
  library.before_export = [this] { owed_.pay(); };
  library.before_change = [this] { pool_.clear(); };
}

PlanPointer Planner::plan(Problem problem, const Arrays& arrays, unsigned flags, Holder holder) {
  // Measuring would touch arrays that may be on the GPU.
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
    plan->transform->counters->count_plan({flag::rigour_of(flags), library_.threads});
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

Planner::OwnPlanning Planner::plan_or_postpone(const PlanRequest& request, const Arrays& arrays) {
  const RouteMode mode = engine_.settings().route;
  const auto plan = [&](unsigned flags) {
    const double start = now();
    auto own = mode == RouteMode::repeatable
                   ? library_.plan_repeatably(request.problem, arrays, flags)
                   : library_.plan(request.problem, arrays, flags);
    statistics_.count_planning(now() - start);
    return own;
  };
  const unsigned estimated = flag::with_rigour(request.flags, 0);
  const int rigour = flag::rigour_of(request.flags);
  const bool only_wisdom = (request.flags & flag::wisdom_only) != 0;
  // An estimated plan would have followed the wisdom too.
  auto postponed = owed_.find(request);
  if (postponed && rigour <= postponed->rigour_asked()) return {plan(estimated), postponed};
  if (only_wisdom) {
    auto own = plan(request.flags);
    return {own || !owed_.pay() ? std::move(own) : plan(request.flags)};
  }
  // The library's wisdom for split arrays depends on how far apart their parts lie.
  if (rigour == 0 || !library_.measures() || request.problem.split ||
      !may_postpone_planning(mode, request.problem))
    return {plan(request.flags)};
  if (auto known = plan(request.flags | flag::wisdom_only)) return {std::move(known)};
  auto own = plan(estimated);
  if (own && !postponed && transform_of(request.problem)->suits_kernels)
    postponed = owed_.add(request);
  if (!own || !postponed) return {plan(request.flags)};
  postponed->ask_again(request);
  return {std::move(own), postponed};
}

std::unique_ptr<TransformPlan> Planner::make_plan(PlanRequest request, const Arrays& arrays) {
  auto [own, postponed] = plan_or_postpone(request, arrays);
  // A measured plan's bits depend on timing.
  if (engine_.settings().route == RouteMode::repeatable) postponed = nullptr;
  if (!own) return nullptr;
  auto transform = transform_of(request.problem);
  transform->rigour = std::max(transform->rigour, flag::rigour_of(request.flags));
  return std::make_unique<TransformPlan>(keeps_newest() ? &pool_ : nullptr, std::move(request),
                                         std::move(own), std::move(transform),
                                         std::move(postponed));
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

std::shared_ptr<Transform> Planner::transform_of(const Problem& as_asked, bool has_older_library) {
  const std::lock_guard lock(library_.mutex);
  Problem problem = canonical(as_asked);
  const std::size_t hash = hash_of(problem);
  const auto same = [&](const auto& known) {
    return known->threads == library_.threads && known->has_older_library == has_older_library &&
           known->problem == problem;
  };
  if (const auto* const known = transforms_.find(hash, same)) {
    new_in_a_row_ = 0;
    return *known;
  }
  ++new_in_a_row_;
  auto made = std::make_shared<Transform>(engine_, std::move(problem), library_, has_older_library);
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
