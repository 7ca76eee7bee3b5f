#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "base/median.hpp"
#include "bench/contender.hpp"
#include "bench/workload.hpp"

namespace fftlift::bench {

struct Measurement {
  double seconds = NAN;  // This is the median call, or NaN if the contender did not run.
  double error = 0;      // The worst.
  bool wrong = false;

  bool ran() const { return !std::isnan(seconds); }
};

// Times one contender. Only its calls are on the clock: not writing inputs, nor checking outputs.
class Timer {
 public:
  Timer(std::unique_ptr<Contender> contender, const Workload& workload);

  // From now on it works on that one's arrays, whose places in the caches then favour neither.
  void borrow_arrays(const Timer& lender);

  // Calls for this much wall time, and at least this often.
  void take_turn(double seconds, std::size_t least_samples);
  // Forgets the times so far, but not the errors.
  void end_warm_up();

  std::size_t timed_calls() const { return samples_.size() * sets_.size(); }
  Measurement result() const;
  // These count the warm-up too.
  double all_calls() const { return static_cast<double>(round_ * sets_.size()); }
  double all_seconds() const { return all_seconds_; }

 private:
  struct ArraySet {
    Memory in;
    Memory separate_out;
    void* out;
  };

  bool is_fresh() const { return workload_.benchmark().fresh && !contender_->needs_own_arrays(); }
  void allocate();
  void sample();

  std::unique_ptr<Contender> contender_;
  const Workload& workload_;
  // A call too short for the clock is timed in a run over several sets of arrays.
  std::vector<ArraySet> sets_;
  std::size_t round_ = 0;
  std::vector<double> samples_;
  double all_seconds_ = 0;
  double error_ = 0;
};

// Lets the timers take turns, so that a change in the machine's load meets them all.
void measure_in_turns(const std::vector<Timer*>& timers, double seconds, int turns = 3);

// Gives a warning, and no time, if the contender throws.
Measurement measure_alone(const Workload& workload, double seconds,
                          const std::function<std::unique_ptr<Contender>()>& make);

}  // namespace fftlift::bench
