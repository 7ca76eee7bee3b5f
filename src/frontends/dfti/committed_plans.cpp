#include "frontends/dfti/committed_plans.hpp"

#include "base/lru_cache.hpp"
#include "frontends/shared.hpp"

namespace fftlift::dfti {
namespace {

constexpr std::size_t most_recent_bytes = 32 * mebibyte;

// One for each precision, under its library's lock. Exit handlers may still commit.
LruCache<std::shared_ptr<CommittedPlans>>& recently_committed(Precision precision) {
  static auto* const caches = new std::array<LruCache<std::shared_ptr<CommittedPlans>>, 2>;
  return caches->at(static_cast<std::size_t>(precision));
}

}  // namespace

std::shared_ptr<CommittedPlans> CommittedPlans::of(const Configuration& configuration) {
  static Engine& engine = shared().engine;
  const Precision precision =
      configuration.precision == value::double_precision ? Precision::f64 : Precision::f32;
  const std::size_t hash = hash_of(configuration);
  Planner& planner = engine.planner(precision);
  const std::lock_guard lock(engine.library(precision).mutex);
  auto& recent = recently_committed(precision);
  const auto same = [&](const auto& known) { return known->configuration_ == configuration; };
  if (const auto* const known = recent.find(hash, same)) return *known;
  auto made = std::make_shared<CommittedPlans>(planner, configuration);
  recent.insert(hash, made, estimated_plan_bytes(made->tasks_[0].problem));
  recent.trim_to(most_recent_bytes);
  return made;
}

CommittedPlans::CommittedPlans(Planner& planner, const Configuration& configuration)
    : configuration_(configuration),
      tasks_(tasks_of(configuration)),
      plans_{planner.plan_on_first_call(tasks_[0].problem),
             planner.plan_on_first_call(tasks_[1].problem)} {}

void CommittedPlans::compute(bool backward, void* in, void* out) {
  const Task& task = tasks_[backward ? 1 : 0];
  if (task.problem.in_place) out = in;
  if (in == nullptr) throw Error("the input is a null pointer");
  if (out == nullptr)
    throw Error("the descriptor is DFTI_NOT_INPLACE, but there is no output array");
  if (in == out && task.in_offset != task.out_offset && task.problem.in_place) {
    throw Error("in place, input and output must start at the same address");
  }
  try {
    plans_[backward ? 1 : 0]->execute({static_cast<std::byte*>(in) + task.in_offset,
                                       static_cast<std::byte*>(out) + task.out_offset});
  } catch (const Error& error) {
    if (error.status() != Status::bad_argument) throw;
    throw Error(error.what() + std::string(". DFTI_INPUT_STRIDES and DFTI_OUTPUT_STRIDES must "
                                           "change places between the two directions"));
  }
}

}  // namespace fftlift::dfti
