#pragma once

#include <array>
#include <memory>

#include "base/lru_cache.hpp"
#include "engine/engine.hpp"
#include "frontends/dfti/configuration.hpp"
#include "frontends/shared.hpp"

namespace fftlift::dfti {

// What all committed descriptors of one configuration share. Any thread may compute with it.
class CommittedPlans {
 public:
  // A recent one, or else a new one. Throws Refusal or Error.
  static std::shared_ptr<CommittedPlans> of(const Configuration& configuration) {
    constexpr std::size_t most_recent_bytes = 32 * mebibyte;
    static Engine& engine = shared().engine;
    const Precision precision = configuration.real_type();
    const std::size_t hash = hash_of(configuration);
    Planner& planner = engine.planner(precision);
    const std::lock_guard lock(engine.library(precision).mutex);
    // One for each precision, under its library's lock. Exit handlers may still commit.
    static auto* const caches = new std::array<LruCache<std::shared_ptr<CommittedPlans>>, 2>;
    auto& recent = caches->at(static_cast<std::size_t>(precision));
    const auto same = [&](const auto& known) { return known->configuration_ == configuration; };
    if (const auto* const known = recent.find(hash, same)) return *known;
    auto made = std::make_shared<CommittedPlans>(planner, configuration);
    recent.insert(hash, made, estimated_plan_bytes(made->tasks_[0].problem));
    recent.trim_to(most_recent_bytes);
    return made;
  }

  CommittedPlans(Planner& planner, const Configuration& configuration)
      : configuration_(configuration),
        tasks_(tasks_of(configuration)),
        plans_{planner.plan_on_first_call(tasks_[0].problem),
               planner.plan_on_first_call(tasks_[1].problem)} {}

  // Throws Error.
  void compute(bool backward, void* in, void* out) {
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

 private:
  const Configuration configuration_;
  // Forward, then backward.
  const std::array<Task, 2> tasks_;
  const std::array<PlanPointer, 2> plans_;
};

}  // namespace fftlift::dfti
