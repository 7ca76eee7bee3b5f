#pragma once

#include <optional>

#include "report/reason.hpp"

namespace fftlift {

// How much work must have gone to FFTW before the GPU's fixed costs are risked.
struct StartThresholds {
  double process_seconds;  // The age of the process,
  double total_seconds;    // and FFTW's time on all that might gain, before CUDA starts.
  double shape_seconds;    // FFTW's time on one problem before its GPU plan is built.
};
StartThresholds thresholds_for(int cores);

// Learns from the times of its calls which side is faster for one problem. It has no clock and no
// lock. docs/routing.md explains the policy.
class Learner {
 public:
  explicit Learner(double shape_seconds = 0) : needed_seconds_(shape_seconds) {}

  // Where the next call should go.
  Reason choose();

  void record_cpu(Reason chosen, double seconds);
  // An `atypical` call was slowed by something that will not recur, such as pinning.
  void record_gpu(Reason chosen, double seconds, bool atypical);

  // No GPU could win, so there is nothing more to learn.
  bool is_too_small() const { return phase_ == Phase::too_small; }

  // The GPU's plan is built elsewhere; these follow its progress.
  bool wants_preparing() const { return phase_ == Phase::counting && spent_ >= needed_seconds_; }
  void begin_preparing() { phase_ = Phase::preparing; }
  void prepared();
  // It was never built or is gone, for this reason. The next try waits twice as long.
  void unprepared(Reason why);

  double cpu_seconds() const { return cpu_.seconds; }
  double gpu_seconds() const { return gpu_.seconds; }

 private:
  enum class Phase { counting, too_small, preparing, ready };

  // A running mean that one hiccup cannot upset. 0 until it has a sample.
  struct Estimate {
    double seconds = 0;
    void add(double sample, double rival);
  };
  struct Trial {
    int calls_left = 0;
    int atypical_left = 0;
    double best = 0;
  };

  bool gpu_is_faster() const;
  void record(Estimate& own, const Estimate& other, bool in_trial, double seconds);

  Phase phase_ = Phase::counting;
  Reason waiting_reason_ = Reason::warming_up;
  double needed_seconds_;
  double spent_ = 0;
  int cpu_calls_ = 0;
  double fastest_cpu_ = 0;

  Estimate cpu_;
  Estimate gpu_;
  double credit_ = 0;  // Seconds that may still be lost on trying the slower side.
  std::optional<Reason> trying_;
  Trial trial_;
};

}  // namespace fftlift
