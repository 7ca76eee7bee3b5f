#include "frontends/dfti/committed_plans.hpp"

#include "base/host_memory.hpp"
#include "base/lru_cache.hpp"
#include "frontends/shared.hpp"

namespace fftlift::dfti {
namespace {

PlanPointer plan_for(Planner& planner, const Task& task) {
  Problem problem = task.problem;
  if (task.packing) problem.in_place = problem.keeps_input = false;
  return planner.plan_on_first_call(problem);
}

void* offset_by(void* array, std::ptrdiff_t bytes) {
  if (array == nullptr) throw Error("an array is a null pointer, or was not given");
  return static_cast<std::byte*>(array) + bytes;
}

}  // namespace

std::shared_ptr<CommittedPlans> CommittedPlans::of(const Configuration& configuration) {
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
  recent.insert(hash, made, made->plans_.size() * estimated_plan_bytes(made->tasks_[0].problem));
  recent.trim_to(PlanPool::most_bytes);
  return made;
}

CommittedPlans::CommittedPlans(Planner& planner, const Configuration& configuration)
    : planner_(planner),
      configuration_(configuration),
      tasks_(tasks_of(configuration)),
      plans_{plan_for(planner, tasks_[0]), plan_for(planner, tasks_[1])} {}

void CommittedPlans::compute(const Computation& call) {
  const std::size_t direction = call.backward ? 1 : 0;
  if (!was_used_.at(direction)) {
    if (const std::string doubt = doubt_about(configuration_, call.backward); !doubt.empty())
      warn_once(doubt);
    was_used_.at(direction) = true;
  }
  const Task& task = tasks_.at(direction);
  if (task.problem.split) return compute_split(task, call);
  void* const in = call.arrays[0];
  void* const out = task.problem.in_place ? in : call.arrays[1];
  if (in == nullptr) throw Error("the input is a null pointer");
  if (out == nullptr)
    throw Error("the descriptor is DFTI_NOT_INPLACE, but there is no output array");
  if (task.problem.in_place && task.in_offset != task.out_offset)
    throw Error("in place, input and output must start at the same address");
  const Arrays arrays{offset_by(in, task.in_offset), offset_by(out, task.out_offset)};
  try {
    task.packing ? compute_packed(task, call.backward, arrays.in, arrays.out)
                 : plans_.at(direction)->execute(arrays);
  } catch (const Error& error) {
    if (error.status() != Status::bad_argument) throw;
    throw Error(error.what() + std::string(". DFTI_INPUT_STRIDES and DFTI_OUTPUT_STRIDES must "
                                           "change places between the two directions"));
  }
}

// FFTW's plan holds the distance between the parts, so it comes from the pool for each call. With
// the parts exchanged, a forward transform is a backward one.
void CommittedPlans::compute_split(const Task& task, const Computation& call) {
  Problem problem = task.problem;
  problem.sign = forward_sign;
  const std::size_t real = call.backward ? 1 : 0;
  const std::size_t output = problem.in_place ? 0 : 2;
  const Arrays arrays{offset_by(call.arrays.at(real), task.in_offset),
                      offset_by(call.arrays.at(output + real), task.out_offset),
                      offset_by(call.arrays.at(1 - real), task.in_offset),
                      offset_by(call.arrays.at(output + 1 - real), task.out_offset)};
  problem.in_place = arrays.in == arrays.out;
  const PlanPointer plan = planner_.plan(std::move(problem), arrays, flag::estimate);
  if (!plan) throw Error("these strides cannot be transformed in place");
  plan->execute(arrays);
}

void CommittedPlans::compute_packed(const Task& task, bool backward, void* in, void* out) {
  const Precision precision = task.problem.precision;
  const Memory dense = allocate_on_host(task.packing->dense_bytes(precision));
  // A packed array on the GPU is packed and unpacked in a copy on the host.
  static DeviceArrays& device = shared().engine.device_arrays();
  auto* packed = static_cast<std::byte*>(backward ? in : out);
  const auto [low, high] = task.packing->span(precision);
  const auto bytes = static_cast<std::size_t>(high - low);
  std::byte* const lowest = packed + low;
  Memory copy;
  if (device.residence_of({packed, packed}, bytes)) {
    copy = allocate_on_host(bytes);
    device.download(copy.get(), lowest, bytes);
    packed = copy.get() - low;
  }
  if (backward) {
    task.packing->unpack(precision, packed, dense.get());
    return plans_[1]->execute({dense.get(), out});
  }
  plans_[0]->execute({in, dense.get()});
  task.packing->pack(precision, dense.get(), packed);
  if (copy) device.upload(lowest, copy.get(), bytes);
}

}  // namespace fftlift::dfti
