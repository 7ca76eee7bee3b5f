#pragma once

#include <cstddef>
#include <vector>

#include "report/route.hpp"

namespace fftlift {

// A way is named by its place in the work's list, where the own library is first.
constexpr std::size_t own_way = 0;

struct Decision {
  std::size_t way;
  Reason reason;
};

// How much work must have gone elsewhere before a way's fixed costs are risked.
struct StartThresholds {
  double process_seconds = 0;         // The age of the process,
  double total_seconds = 0;           // and the time on all that might gain, before the way starts.
  double shape_seconds = 0;           // The time on one problem before the way prepares for it.
  double least_call_seconds = 10e-6;  // No GPU starts work and reports back in less.
};
StartThresholds gpu_thresholds(int cores);

// Learns from the times of its calls which way is the fastest for one problem. It has no clock and
// no lock. docs/routing.md explains the policy.
class Learner {
 public:
  void add_way(const StartThresholds& thresholds);

  // Where the next call should go.
  Decision choose();
  // An `atypical` call was slowed by something that will not recur, such as pinning.
  void record(Decision decision, double seconds, bool atypical = false);

  // No other way could win, so there is nothing more to learn.
  bool is_too_small() const;

  // A way prepares elsewhere; these follow its progress.
  bool is_ready(std::size_t way) const { return ways_[way].phase == Phase::ready; }
  bool wants_preparing(std::size_t way) const;
  void begin_preparing(std::size_t way) { ways_[way].phase = Phase::preparing; }
  void prepared(std::size_t way);
  // It never got ready or is so no longer, for this reason. The next try waits twice as long.
  void unprepared(std::size_t way, Reason why);

  // Both are 0 until they are known. The rival is the fastest other way that is ready.
  double seconds_of(std::size_t way) const { return ways_[way].seconds; }
  double seconds_of_rival(std::size_t way) const;

 private:
  enum class Phase { counting, hopeless, preparing, ready };

  struct WayRecord {
    Phase phase;
    StartThresholds thresholds;
    Reason waiting_reason = Reason::warming_up;
    double spent = 0;    // Elsewhere, while this way was not ready.
    double seconds = 0;  // A running mean that one hiccup cannot upset.
    long last_trial = 0;

    void add(double sample, double rival);
  };

  struct Trial {
    std::size_t way = own_way;
    int calls_left = 0;
    int atypical_left = 0;
    double best = 0;
  };

  void record_alone(double seconds);

  std::vector<WayRecord> ways_;
  int calls_alone_ = 0;
  double fastest_alone_ = 0;
  double credit_ = 0;  // Seconds that may still be lost on trying a slower way.
  long trials_ = 0;
  Trial trial_;
};

}  // namespace fftlift
