#pragma once

#include <memory>

#include "base/lru_cache.hpp"
#include "base/numbers.hpp"
#include "engine/transform.hpp"

namespace fftlift {

// The own library does not say what a plan holds. Most of it is twiddle tables, about one for each
// dimension.
inline std::size_t estimated_plan_bytes(const Problem& problem) {
  std::size_t bytes = 8 * kibibyte;
  for (const Dim& dim : problem.dims)
    bytes += static_cast<std::size_t>(dim.n) * 4 * real_bytes(problem.precision);
  return bytes;
}

// Destroyed plans, kept for programs that plan on every call. All but `put` need the library's
// lock.
class PlanPool {
 public:
  static constexpr std::size_t most_bytes = 128 * mebibyte;

  // Null unless one is as good as a new plan would be.
  std::unique_ptr<TransformPlan> take(const PlanRequest& request) {
    auto idle = idle_.take(key_of(request), [&](const auto& plan) {
      return plan->request.fields() == request.fields();
    });
    const bool good =
        idle && (*idle)->rigour == (*idle)->transform->rigour && (*idle)->own->is_alive();
    return good ? std::move(*idle) : nullptr;
  }
  void put(std::unique_ptr<TransformPlan> plan) {
    OwnLibrary& library = plan->own->library;
    const std::lock_guard lock(library.mutex);
    const std::size_t bytes = estimated_plan_bytes(plan->request.problem);
    if (!plan->own->is_alive() || plan->wisdom_changes != library.wisdom_changes ||
        bytes > most_bytes)
      return;
    const std::size_t key = key_of(plan->request);
    idle_.trim_to(most_bytes - bytes);
    idle_.insert(key, std::move(plan), bytes);
  }

  bool holds(const void* handle) const {
    return idle_.holds_any(
        [&](const auto& plan) { return plan->handle == handle && plan->own->is_alive(); });
  }
  void clear() { idle_.trim_to(0); }

 private:
  static std::size_t key_of(const PlanRequest& r) {
    return hash_with(hash_of(r.problem), r.flags, r.threads, r.alignments[0], r.alignments[1],
                     r.imaginary_offsets[0], r.imaginary_offsets[1]);
  }

  LruCache<std::unique_ptr<TransformPlan>> idle_;
};

}  // namespace fftlift
