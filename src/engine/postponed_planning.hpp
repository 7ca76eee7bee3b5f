// Measuring that a program has asked its own library for, and that has been put off because our
// kernels need none. The program holds an estimated plan meanwhile. The library measures later, on
// scratch arrays, if the calls show that this could pay or if the program asks for the wisdom.
//
// The request goes on a list that outlives the plan. All plans for one request share a record, so
// an estimated plan gains from a later measurement as it would have from wisdom. The scratch arrays
// have the caller's alignment, and the measured plan is only ever executed on new arrays.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "engine/transform.hpp"

namespace fftlift {

// For one problem, on any arrays of the same alignment. Any thread may call `plan` and
// `count_call`. The other members need the library's lock.
class PostponedPlanning {
 public:
  struct Site {
    OwnLibrary& library;
    Statistics& statistics;
    int local_ranks;
  };

  PostponedPlanning(PlanRequest request, const Site& site);

  // Returns the best plan that has been measured, or null.
  const OwnPlan* plan() const { return best_.load(std::memory_order_acquire); }
  // This comes before each call, and may have the own library measure.
  void count_call(Work& work) {
    const std::int64_t next = next_review_.load(std::memory_order_relaxed);
    if (next == never) return;
    const std::int64_t calls = calls_.load(std::memory_order_relaxed) + 1;
    // Threads may lose a count in a race, which does no harm.
    calls_.store(calls, std::memory_order_relaxed);
    if (calls >= next) review(work, calls);
  }

  bool is_for(const PlanRequest& request) const;
  int rigour_asked() const { return flag::rigour_of(request_.flags); }
  void ask_again(const PlanRequest& request);
  // Measures as thoroughly as the program has asked.
  void finish() { measure(rigour_asked()); }

  bool belongs_in_wisdom = false;

 private:
  static constexpr std::int64_t never = INT64_MAX;

  void review(Work& work, std::int64_t calls);
  bool measure(int rigour);

  PlanRequest request_;
  const Site site_;
  std::atomic<std::int64_t> calls_{0}, next_review_{1};
  int rigour_ = 0;
  std::atomic<double> last_price_{0};
  std::vector<std::unique_ptr<OwnPlan>> measured_;  // A thread may still be running an older one.
  std::atomic<const OwnPlan*> best_{nullptr};
};

// The planning whose wisdom the program believes that it has. All members need the library's lock.
class OwedWisdom {
 public:
  explicit OwedWisdom(const PostponedPlanning::Site& site) : site_(site) {}

  std::shared_ptr<PostponedPlanning> find(const PlanRequest& request);
  // Returns null if too much planning is put off already.
  std::shared_ptr<PostponedPlanning> add(const PlanRequest& request);
  // Does all the planning that was put off, and returns whether there was any.
  bool pay();

 private:
  void drop_forgotten();

  const PostponedPlanning::Site site_;
  // They are in the order in which the program asked.
  std::vector<std::shared_ptr<PostponedPlanning>> owed_;
  std::uint64_t forgettings_ = 0;
};

}  // namespace fftlift
