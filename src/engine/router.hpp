// The engine's list of ways goes from the own library to the most specialised. For each call the
// router chooses one, as the work's policy says, and falls back down the list after a refusal. A
// call whose input is partly overwritten goes straight to the own library, with the problems that
// remain.
//
// If asked, it verifies any result that is not the own library's. A wrong transform or convolution
// is replaced by the right one, which the check has made, and a wrong solve counts as a refusal.
// Last, it counts the call under its route.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/brief_lock.hpp"
#include "base/settings.hpp"
#include "problem/accuracy.hpp"
#include "route/account.hpp"
#include "route/learner.hpp"
#include "route/policy.hpp"
#include "ways/way.hpp"

namespace fftlift {

// A transform, convolution or solve that comes call after call, and what is known of its ways.
struct Work : Resource, std::enable_shared_from_this<Work> {
  explicit Work(int ranks = 1) : learner(ranks) {}

  // Has one of its ways get ready without making anyone wait. Only routing by timing asks.
  virtual void prepare(std::size_t /*way*/, const Prepared& done) { done(std::nullopt); }

  // `bytes` are those that a call reads and writes.
  void add_way(Way& way, std::size_t bytes, std::optional<double> expected_seconds = std::nullopt) {
    ways.push_back(&way);
    learner.add_way(way.thresholds, expected_seconds.value_or(way.expected_seconds(bytes)));
  }

  std::vector<Way*> ways;        // In the engine's order, so the own library is first.
  Counters* counters = nullptr;  // Null unless a report is wanted.
  // Set when there is nothing to decide or count, so that calls can go straight to the own library.
  std::atomic<bool> bypass{false};

  BriefLock learning;
  Learner learner;
  // The learner's verdict can be read here without the lock.
  static constexpr std::size_t unsettled = SIZE_MAX;
  std::atomic<std::size_t> settled_way{unsettled};

  // Of calls that are a little longer, only some are timed, and the next few go the same way.
  std::atomic<std::size_t> untimed_way{own_way};
  std::atomic<int> untimed_left{0};
  int untimed_granted = 0;  // The lock guards it.

  // For a call that is to take no lock and read no clock, or else `unsettled`.
  std::size_t take_known_way() {
    constexpr auto relaxed = std::memory_order_relaxed;
    const int left = untimed_left.load(relaxed);
    if (left <= 0) return settled_way.load(relaxed);
    // Threads may lose a count in a race, which does no harm.
    untimed_left.store(left - 1, relaxed);
    return untimed_way.load(relaxed);
  }
};

inline constexpr auto no_check = [] { return std::optional<Check>(); };
inline constexpr auto keep_nothing = [] {};

// One call of some work. For FFTLIFT_VERIFY, the last two come after and before a run on any way
// but the own library. A result with a fault that was not repaired counts as a refusal.
struct Call {
  FunctionRef<Attempt(std::size_t way, const std::optional<Budget>& budget)> run;
  FunctionRef<std::optional<Check>()> verify = no_check;
  FunctionRef<void()> keep_input = keep_nothing;
};

struct Outcome {
  Route route;
  double seconds = 0;  // They are measured only if they are needed.
  std::optional<GpuSplit> split = std::nullopt;
  double ended_at = 0;  // This is the time of now(), if that has been read.
};

// Chooses among any number of ways, falls back down their list, verifies, and counts.
class Router : public Resource {
 public:
  // `process_start` is on the clock of now().
  Router(const Settings& settings, Statistics& statistics, double process_start,
         double share_of_run)
      : account(share_of_run),
        settings_(settings),
        statistics_(statistics),
        process_start_(process_start) {}

  // Returns null unless a report is wanted.
  virtual Counters* counters_for(const Problem& problem, Operation operation);

  virtual Outcome run(Work& work, const Call& call, const Policy& policy);
  // Apart from `run`, since set-up is no call, and one call may be several runs.
  virtual void count(const Work& work, const Outcome& outcome);

  bool verifies(const Work& work, std::size_t way) const {
    return settings_.verify && work.counters != nullptr && way != own_way;
  }

  // This runs a plan that the engine knows nothing about.
  virtual void run_foreign(FunctionRef<void()> call_library);

  // What timing and counting add to a call that could have gone straight to the own library.
  double seconds_to_count_a_call();

  // Is told the time after each call that is counted. It is set before the first.
  std::function<void(double time)> after_counting = [](double) {};
  std::atomic<std::uint64_t> gpu_calls{0};
  Account account;

 private:
  double balance_for(const Work& work) const;
  bool should_start(const Work& work, const Way& way, const Seat& seat) const;
  bool buy(const Work& work, Way& way, const Seat& offered);
  void learn(Work& work, Decision decision, const Attempt& attempt, double elapsed);

  const Settings& settings_;
  Statistics& statistics_;
  const double process_start_;
};

}  // namespace fftlift
