#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "base/lru_cache.hpp"
#include "base/numbers.hpp"
#include "base/settings.hpp"
#include "engine/plan.hpp"
#include "engine/transform.hpp"
#include "report/statistics.hpp"
#include "ways/own/fftw.hpp"

namespace fftlift {

// FFTW's planner for one precision, made thread-safe, with a pool of destroyed plans for reuse.
// The lock is recursive because FFTW calls some of its own public names, which are ours.
class Planner {
 public:
  static constexpr std::size_t most_idle_bytes = 128 * mebibyte;

  static std::size_t estimated_bytes(const Problem& problem);  // Of a plan.

  // Loads FFTW, or throws Error.
  Planner(Precision precision, const Settings& settings, const StartThresholds& thresholds,
          Statistics& statistics);

  const Fftw& fftw() const { return fftw_; }

  // Null where FFTW refuses the problem.
  std::unique_ptr<Plan> plan(Problem problem, const Arrays& arrays, unsigned flags);
  void retire(std::unique_ptr<Plan> plan);
  // Destroys a plan that `plan` did not hand out.
  void destroy_foreign(FftwPlan handle);

  // A plan for fftlift's own use, on arrays aligned to 64 bytes that do not overlap: estimated, on
  // one thread, and not in the report. Throws Error. A cleanup by the program ends its life.
  std::unique_ptr<Plan> plan_own(const Problem& problem);
  bool is_alive(const Plan& plan) const { return plan.cleanups == cleanups_; }
  // Owns a plan that was made outside, under the lock.
  std::unique_ptr<Plan> wrap(FftwPlan handle) const;
  void destroy_own(std::unique_ptr<Plan> plan);

  // Plans for these arrays without touching them, and executes. Throws Error.
  void execute_once(const Problem& problem, const Arrays& arrays);

  // For any other call that touches FFTW's planner.
  template <class Call>
  auto locked(Call call) {
    const std::lock_guard lock(mutex_);
    return call(fftw_);
  }

  // For calls after which FFTW would plan differently, so that no older plan may be reused.
  template <class Call>
  auto changing_wisdom(Call call) {
    const std::lock_guard lock(mutex_);
    drop_idle_plans();
    return call(fftw_);
  }

  void cleanup();
  void set_time_limit(double seconds);

  int init_threads();
  void cleanup_threads();
  void plan_with_threads(int threads);
  int planner_threads();
  void make_thread_safe();
  void set_thread_callback(void* loop, void* data);

  void before_fork() { mutex_.lock(); }
  void after_fork(bool in_child);

 private:
  PlanRequest request_for(Problem problem, const Arrays& arrays, unsigned flags) const;
  std::unique_ptr<Plan> make_plan(PlanRequest request, const Arrays& arrays);
  void drop_idle_plans();
  void prepare_for_cleanup();
  const FftwThreads* thread_library();

  const Precision precision_;
  const Settings& settings_;
  Statistics& statistics_;
  void* const library_;
  const Fftw fftw_;

  std::recursive_mutex mutex_;
  TransformTable transforms_;
  LruCache<std::unique_ptr<Plan>> idle_;
  std::uint64_t wisdom_changes_ = 0;
  std::atomic<std::uint64_t> cleanups_{0};
  double time_limit_ = -1;

  bool looked_for_threads_ = false;
  std::optional<FftwThreads> thread_library_;
  bool threads_started_ = false;
  int threads_ = 1;
};

}  // namespace fftlift
