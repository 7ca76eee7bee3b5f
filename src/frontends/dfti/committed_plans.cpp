#include "frontends/dfti/committed_plans.hpp"

#include "base/lru_cache.hpp"
#include "frontends/native/status.hpp"
#include "layout/layout.hpp"

namespace fftlift::dfti {
namespace {

constexpr std::size_t most_recent_bytes = 32 * mebibyte;

// One for each precision, under its planner's lock. Exit handlers may still commit.
LruCache<std::shared_ptr<CommittedPlans>>& recently_committed(Precision precision) {
  static auto* const caches = new std::array<LruCache<std::shared_ptr<CommittedPlans>>, 2>;
  return caches->at(static_cast<std::size_t>(precision));
}

}  // namespace

std::shared_ptr<CommittedPlans> CommittedPlans::of(const Configuration& configuration) {
  static Engine& engine = shared_engine();
  const Precision precision =
      configuration.precision == value::double_precision ? Precision::f64 : Precision::f32;
  const std::size_t hash = hash_of(configuration);
  return engine.planner(precision).locked([&](const Fftw&) {
    auto& recent = recently_committed(precision);
    const auto same = [&](const auto& known) { return known->configuration_ == configuration; };
    if (const auto* const known = recent.find(hash, same)) return *known;
    auto made = std::make_shared<CommittedPlans>(engine, configuration);
    recent.insert(hash, made, Planner::estimated_bytes(made->tasks_[0].problem));
    recent.trim_to(most_recent_bytes);
    return made;
  });
}

CommittedPlans::CommittedPlans(Engine& engine, const Configuration& configuration)
    : engine_(engine),
      configuration_(configuration),
      tasks_(tasks_of(configuration)),
      planner_(engine.planner(tasks_[0].problem.precision)) {}

CommittedPlans::~CommittedPlans() {
  for (auto& plan : owned_) planner_.retire(std::move(plan));
}

void CommittedPlans::compute(bool backward, void* in, void* out) {
  const Task& task = tasks_[backward ? 1 : 0];
  if (task.problem.in_place) out = in;
  if (in == nullptr) throw Error("the input is a null pointer");
  if (out == nullptr)
    throw Error("the descriptor is DFTI_NOT_INPLACE, but there is no output array");
  if (in == out && task.in_offset != task.out_offset && task.problem.in_place) {
    throw Error("in place, input and output must start at the same address");
  }
  const Arrays arrays{static_cast<std::byte*>(in) + task.in_offset,
                      static_cast<std::byte*>(out) + task.out_offset};
  const Plan& plan = plan_for(backward, arrays);
  if (plan.transform->bypass.load(std::memory_order_relaxed)) return plan.execute_on(arrays);
  engine_.execute(plan, arrays);
}

const Plan& CommittedPlans::plan_for(bool backward, const Arrays& arrays) {
  const Fftw& fftw = planner_.fftw();
  const bool aligned = fftw.alignment_of(arrays.in) == 0 && fftw.alignment_of(arrays.out) == 0;
  auto& slot =
      plans_[(backward ? 4U : 0U) + (arrays.in == arrays.out ? 2U : 0U) + (aligned ? 1U : 0U)];
  const auto usable = [&](const Plan* plan) { return plan != nullptr && planner_.is_alive(*plan); };
  if (const Plan* const plan = slot; usable(plan)) return *plan;
  return *planner_.locked([&](const Fftw&) {
    if (!usable(slot)) slot = make_plan(tasks_[backward ? 1 : 0].problem, arrays, aligned);
    return slot.load();
  });
}

// Estimated, since the arrays hold data and a descriptor may serve only a few calls.
const Plan* CommittedPlans::make_plan(Problem problem, const Arrays& arrays, bool aligned) {
  problem.in_place = arrays.in == arrays.out;
  problem.keeps_input &= !problem.in_place;
  const std::string hint =
      ". DFTI_INPUT_STRIDES and DFTI_OUTPUT_STRIDES must change places between the two directions";
  if (obstacle_in(canonical(problem)) == Obstacle::output_overlaps_itself) {
    throw Error("elements of the output share an address" + hint);
  }
  auto plan = planner_.plan(problem, arrays, flag::estimate | (aligned ? 0 : flag::unaligned));
  if (!plan) throw Error("these strides cannot be transformed in place" + hint);
  return owned_.emplace_back(std::move(plan)).get();
}

}  // namespace fftlift::dfti
