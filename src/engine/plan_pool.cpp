#include "engine/plan_pool.hpp"

#include <tuple>

namespace fftlift {
namespace {

auto fields_of(const PlanRequest& r) {
  return std::tie(r.flags, r.threads, r.time_limit, r.alignments, r.imaginary_offsets, r.problem);
}

std::size_t key_of(const PlanRequest& r) {
  return hash_with(hash_of(r.problem), r.flags, r.threads, r.alignments[0], r.alignments[1],
                   r.imaginary_offsets[0], r.imaginary_offsets[1]);
}

}  // namespace

std::unique_ptr<TransformPlan> PlanPool::take(const PlanRequest& request) {
  auto idle = idle_.take(key_of(request), [&](const auto& plan) {
    return fields_of(plan->request) == fields_of(request);
  });
  return idle && (*idle)->rigour == (*idle)->transform->rigour ? std::move(*idle) : nullptr;
}

void PlanPool::put(std::unique_ptr<TransformPlan> plan) {
  OwnLibrary& library = plan->own->library;
  const std::lock_guard lock(library.mutex);
  const std::size_t bytes = estimated_plan_bytes(plan->request.problem);
  if (plan->wisdom_changes != library.wisdom_changes || bytes > most_bytes) return;
  const std::size_t key = key_of(plan->request);
  idle_.trim_to(most_bytes - bytes);
  idle_.insert(key, std::move(plan), bytes);
}

}  // namespace fftlift
