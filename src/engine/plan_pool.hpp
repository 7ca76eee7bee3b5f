// Destroyed plans wait in a pool of 6 MiB, by an upper estimate of their tables. What is known of
// recent problems may take 4 MiB more, and DFTI's descriptors 6. These are small because another
// thread cannot empty them: the program might be inside FFTW's planner through a handle. After
// 16,384 new problems in a row, only one in 64 is kept.
//
// The key has the problem, flags, alignments, threads and time limit. Where the program holds the
// real plan, the key has the arrays too, since that plan remembers them and may be executed without
// us. A change of wisdom empties the pool, and an estimated plan is not reused once FFTW has
// measured its problem.
//
// A plan that outlives fftw_cleanup is leaked when it is destroyed, since it points into memory
// that FFTW has freed. A cleanup that passes us by resets the planner's time limit, so we set that
// to an odd negative number and look for it.
#pragma once

#include <memory>
#include <unordered_map>

#include "base/lru_cache.hpp"
#include "base/numbers.hpp"
#include "engine/transform.hpp"
#include "ways/own/plan_bytes.hpp"

namespace fftlift {

// Destroyed plans, kept for programs that plan on every call. All but `put` need the library's
// lock.
class PlanPool {
 public:
  // Small, since nothing may empty it while the program could be inside FFTW's planner by a handle.
  static constexpr std::size_t most_bytes = 6 * mebibyte;

  // Null unless one is as good as a new plan would be.
  std::unique_ptr<TransformPlan> take(const PlanRequest& request) {
    auto idle = idle_.take(key_of(request), [&](const auto& plan) {
      return plan->request.fields() == request.fields();
    });
    if (!idle) return nullptr;
    forget(**idle);
    const bool good = (*idle)->rigour == (*idle)->transform->rigour && (*idle)->own->is_alive();
    return good ? std::move(*idle) : nullptr;
  }
  void put(std::unique_ptr<TransformPlan> plan) {
    OwnLibrary& library = plan->own->library;
    const std::lock_guard lock(library.mutex);
    const std::size_t bytes =
        estimated_plan_bytes(plan->request.problem) + plan->transform->kept_bytes;
    if (!plan->own->is_alive() || plan->wisdom_changes != library.wisdom_changes ||
        bytes > most_bytes)
      return;
    const std::size_t key = key_of(plan->request);
    trim_to(most_bytes - bytes);
    by_handle_[plan->handle] = plan.get();
    idle_.insert(key, std::move(plan), bytes);
  }

  bool holds(const void* handle) const {
    const auto found = by_handle_.find(handle);
    return found != by_handle_.end() && found->second->own->is_alive();
  }
  void clear() { trim_to(0); }

 private:
  static std::size_t key_of(const PlanRequest& r) {
    return hash_with(hash_of(r.problem), r.flags, r.threads, std::hash<double>()(r.time_limit),
                     r.alignments[0], r.alignments[1], r.imaginary_offsets[0],
                     r.imaginary_offsets[1], std::hash<void*>()(r.bound_to[0]),
                     std::hash<void*>()(r.bound_to[1]));
  }
  void trim_to(std::size_t bytes) {
    idle_.trim_to(bytes, [&](const auto& plan) { forget(*plan); });
  }
  // After a cleanup, a newer plan may have the same handle.
  void forget(const TransformPlan& plan) {
    const auto found = by_handle_.find(plan.handle);
    if (found != by_handle_.end() && found->second == &plan) by_handle_.erase(found);
  }

  LruCache<std::unique_ptr<TransformPlan>> idle_;
  std::unordered_map<const void*, const TransformPlan*> by_handle_;
};

}  // namespace fftlift
