#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "route/rule.hpp"

namespace fftlift {

// Learns from the times of its calls which way is the fastest for one problem. It has no clock and
// no lock. docs/routing.md explains the policy.
class Learner {
 public:
  // All the `ranks` of a job wait for a slow trial on any of them, so each comes to try less often.
  explicit Learner(int ranks = 1) : ranks_(ranks) {}

  // `expected_seconds` is a guess at a call on it, with no other process there. For the own library
  // it is the least that a call could take.
  void add_way(const StartThresholds& thresholds, double expected_seconds = 0);
  // `sharers` processes, this one included, are expected to use the way.
  void share(std::size_t way, int sharers) { ways_[way].sharers = sharers; }
  // A way that is trusted gets the first call.
  void trust(std::size_t way) { ways_[way].phase = Phase::ready; }

  // Where the next call should go. No trial begins that could lose more than `balance` seconds.
  Decision choose(double balance = 1e9);
  // The guess stands for the own library's time until that has been timed.
  void guess_own(double seconds);
  // Returns the seconds saved against the own library, by what is now known of that library's time.
  double saved() const {
    return calls_elsewhere_ * (own_samples_ > 0 ? own_in_trials_ : seconds_of(own_way)) -
           seconds_elsewhere_;
  }
  // An `atypical` call was slowed by something that will not recur, such as pinning.
  void record(Decision decision, double seconds, bool atypical = false);

  // The next calls try this way, which has changed.
  void time_again(std::size_t way);

  // After a call that went this way: how many more may follow it without being timed.
  int calls_to_leave_untimed(Decision decision) const;
  // The way for all further calls, once they are known to be too short to be worth timing.
  std::optional<std::size_t> settled() const;

  // A way prepares on another thread, and these follow its progress.
  bool is_ready(std::size_t way) const { return ways_[way].phase == Phase::ready; }
  bool wants_preparing(std::size_t way) const;
  void begin_preparing(std::size_t way) { ways_[way].phase = Phase::preparing; }
  void prepared(std::size_t way);
  // It never got ready or is so no longer, for this reason. The next try waits twice as long.
  void unprepared(std::size_t way, Reason why);

  // Both are 0 until they are known. The rival is the fastest other way that is ready.
  double seconds_of(std::size_t way) const { return ways_[way].seconds; }
  double seconds_of_rival(std::size_t way) const;
  double guess_alone(std::size_t way) const { return ways_[way].expected_seconds; }
  // The part of a call of this length that a way which is not ready might have taken over.
  double seconds_at_stake(std::size_t way, double seconds) const;

 private:
  enum class Phase { counting, hopeless, preparing, ready };

  struct WayRecord {
    Phase phase;
    StartThresholds thresholds;
    double expected_seconds;
    Reason waiting_reason = Reason::warming_up;
    double spent = 0;    // What it would have saved, while it was not ready.
    double seconds = 0;  // This is a running mean that one slow call cannot upset.
    double credit = 0;   // Seconds that may still be lost on trying it.
    double fastest = 0;
    int sharers = 1;
    int patience = 1;  // Its share of the time for trials is divided by this.
    int calls = 0;     // Up to enough to judge it.

    void add(double sample, double rival);
    double guess(double share = 1) const;
  };

  struct Trial {
    std::size_t way = own_way;
    int calls_left = 0;
    int atypical_left = 0;
    double best = 0;
    double atypical_seconds = 0;
    int hopeless_calls = 0;
    bool is_warm = false;
  };

  bool beats(std::size_t way, std::size_t earlier) const;
  void begin_trial(std::size_t way, double best);
  int count_ready() const;
  bool is_time_to_check(std::size_t trusted) const;
  Reason why_waiting() const;
  double loss_in_trial(std::size_t way, double best) const;
  void record_speed(std::size_t way, double seconds);
  void record_alone(double seconds);
  void record_in_trial(double seconds, double rival, bool is_hopeless);

  int ranks_;
  std::vector<WayRecord> ways_;
  bool own_is_guessed_ = false;
  double own_in_trials_ = 0;  // The mean of so many calls, since it last had the work.
  int own_samples_ = 0;
  double calls_elsewhere_ = 0;
  double seconds_elsewhere_ = 0;
  std::size_t last_way_ = own_way;
  std::int64_t calls_in_a_row_ = 0;  // This counts the calls on that way, trials aside.
  Trial trial_;
};

}  // namespace fftlift
