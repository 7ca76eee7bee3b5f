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
  std::unique_ptr<TransformPlan> take(const PlanRequest& request);
  void put(std::unique_ptr<TransformPlan> plan);

  bool holds(const void* handle) const {
    return idle_.holds_any([&](const auto& plan) { return plan->handle == handle; });
  }
  void clear() { idle_.trim_to(0); }

 private:
  LruCache<std::unique_ptr<TransformPlan>> idle_;
};

}  // namespace fftlift
