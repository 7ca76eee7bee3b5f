#include "route/learner.hpp"

#include <algorithm>

namespace fftlift {
namespace {

// No GPU starts work and reports back in less.
constexpr double shortest_round_trip = 10e-6;
constexpr int calls_to_judge_size = 8;

constexpr double share_for_trials = 0.01;
constexpr int calls_in_a_trial = 3;
constexpr int most_atypical_calls = 16;
constexpr double gpu_must_save = 0.05;

}  // namespace

// Ending a process that has a CUDA context, or is making one or a plan, adds up to a quarter of a
// second, which `process_seconds` keeps under 15 %. With no spare core, starting takes the
// program's own time too.
StartThresholds thresholds_for(int cores) {
  return cores > 1 ? StartThresholds{1.75, 0.5, 0.05} : StartThresholds{4, 2, 1};
}

void Learner::Estimate::add(double sample, double rival) {
  const double believable = std::max(4 * seconds, 2 * rival);
  seconds = seconds == 0 ? sample : seconds + (std::min(sample, believable) - seconds) / 8;
}

bool Learner::gpu_is_faster() const {
  return gpu_.seconds > 0 && gpu_.seconds < (1 - gpu_must_save) * cpu_.seconds;
}

Reason Learner::choose() {
  if (phase_ == Phase::too_small) return Reason::small;
  if (phase_ == Phase::counting) return waiting_reason_;
  if (phase_ == Phase::preparing) return Reason::gpu_starting;
  if (trying_) return *trying_;

  const double faster = std::min(cpu_.seconds, gpu_.seconds);
  const double expected_loss = std::max(std::max(cpu_.seconds, gpu_.seconds) - faster, faster / 4);
  if (gpu_.seconds > 0 && credit_ < expected_loss) {
    return gpu_is_faster() ? Reason::gpu_faster : Reason::cpu_faster;
  }
  credit_ = expected_loss;
  trial_ = {calls_in_a_trial, most_atypical_calls, 0};
  return *(trying_ = gpu_is_faster() ? Reason::cpu_trial : Reason::gpu_trial);
}

void Learner::record_cpu(Reason chosen, double seconds) {
  if (phase_ == Phase::ready) return record(cpu_, gpu_, trying_ == chosen, seconds);
  spent_ += seconds;
  if (seconds < cpu_.seconds / 2) cpu_ = {};  // The first calls were slowed by page faults.
  cpu_.add(seconds, 0);
  fastest_cpu_ = cpu_calls_ == 0 ? seconds : std::min(fastest_cpu_, seconds);
  cpu_calls_ = std::min(cpu_calls_ + 1, calls_to_judge_size);
  if (cpu_calls_ == calls_to_judge_size && fastest_cpu_ < shortest_round_trip) {
    phase_ = Phase::too_small;
  }
}

void Learner::record_gpu(Reason chosen, double seconds, bool atypical) {
  const bool in_trial = trying_ == chosen;
  if (atypical && (!in_trial || trial_.atypical_left-- > 0)) {
    credit_ -= std::max(0.0, seconds - cpu_.seconds);
    return;
  }
  record(gpu_, cpu_, in_trial, seconds);
}

void Learner::record(Estimate& own, const Estimate& other, bool in_trial, double seconds) {
  if (!in_trial) {
    credit_ += share_for_trials * seconds;
    // A side that proves slower than its trial promised pays for that too.
    credit_ -= std::max(0.0, seconds - 2 * other.seconds);
    return own.add(seconds, other.seconds);
  }
  trial_.best = trial_.best == 0 ? seconds : std::min(trial_.best, seconds);
  credit_ -= std::max(seconds - other.seconds, other.seconds / 4);
  const bool as_before = seconds < 1.25 * own.seconds && seconds > 1.5 * other.seconds;
  if (--trial_.calls_left == 0 || as_before) {
    own.seconds = trial_.best;
    trying_.reset();
  }
}

void Learner::prepared() {
  if (phase_ == Phase::preparing) phase_ = Phase::ready;
}

void Learner::unprepared(Reason why) {
  if (phase_ != Phase::preparing && phase_ != Phase::ready) return;
  phase_ = Phase::counting;
  waiting_reason_ = why;
  needed_seconds_ *= 2;
  spent_ = 0;
  trying_.reset();
}

}  // namespace fftlift
