#include "route/learner.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace fftlift {
namespace {

constexpr int calls_to_judge_size = 8;
constexpr double share_for_trials = 0.01;
constexpr int calls_in_a_trial = 3;
constexpr int most_atypical_calls = 16;
constexpr double share_to_save = 0.05;  // By which a way must beat those before it.

}  // namespace

// Ending a process that has a CUDA context, or is making one or a plan, adds up to a quarter of a
// second, which `process_seconds` keeps under 15 %. With no spare core, starting takes the
// program's own time too.
StartThresholds gpu_thresholds(int cores) {
  return cores > 1 ? StartThresholds{1.75, 0.5, 0.05} : StartThresholds{4, 2, 1};
}

void Learner::WayRecord::add(double sample, double rival) {
  const double believable = std::max(4 * seconds, 2 * rival);
  seconds = seconds == 0 ? sample : seconds + (std::min(sample, believable) - seconds) / 8;
}

void Learner::add_way(const StartThresholds& thresholds) {
  ways_.push_back({ways_.empty() ? Phase::ready : Phase::counting, thresholds});
}

Decision Learner::choose() {
  if (trial_.calls_left > 0) return {trial_.way, Reason::trial};
  std::size_t best = own_way;
  for (std::size_t way = own_way + 1; way < ways_.size(); ++way) {
    const bool wins =
        seconds_of(way) > 0 && seconds_of(way) < (1 - share_to_save) * seconds_of(best);
    if (is_ready(way) && wins) best = way;
  }
  std::optional<std::size_t> next;  // The losers are tried in rotation.
  for (std::size_t way = 0; way < ways_.size(); ++way) {
    if (way != best && is_ready(way) && (!next || ways_[way].last_trial <= ways_[*next].last_trial))
      next = way;
  }
  if (!next) {
    const WayRecord& last = ways_.back();
    return {own_way, last.phase == Phase::preparing ? Reason::starting : last.waiting_reason};
  }
  const double expected_loss = std::max(std::abs(seconds_of(*next) - seconds_of(best)),
                                        std::min(seconds_of(*next), seconds_of(best)) / 4);
  if (seconds_of(*next) > 0 && credit_ < expected_loss) return {best, Reason::faster};
  credit_ = expected_loss;
  ways_[*next].last_trial = ++trials_;
  trial_ = {*next, calls_in_a_trial, most_atypical_calls, 0};
  return {*next, Reason::trial};
}

void Learner::record(Decision decision, double seconds, bool atypical) {
  int ready = 0;
  for (WayRecord& way : ways_) {
    if (way.phase == Phase::ready)
      ++ready;
    else
      way.spent += seconds;
  }
  if (decision.way == own_way && ready == 1) return record_alone(seconds);

  WayRecord& own = ways_[decision.way];
  const double rival = seconds_of_rival(decision.way);
  const bool in_trial =
      trial_.calls_left > 0 && trial_.way == decision.way && decision.reason == Reason::trial;
  if (atypical && (!in_trial || trial_.atypical_left-- > 0)) {
    credit_ -= std::max(0.0, seconds - rival);
  } else if (!in_trial) {
    // A way that proves slower than its trial promised pays for that too.
    credit_ += share_for_trials * seconds - std::max(0.0, seconds - 2 * rival);
    own.add(seconds, rival);
  } else {
    trial_.best = trial_.best == 0 ? seconds : std::min(trial_.best, seconds);
    credit_ -= std::max(seconds - rival, rival / 4);
    const bool as_before = seconds < 1.25 * own.seconds && seconds > 1.5 * rival;
    trial_.calls_left = as_before ? 0 : trial_.calls_left - 1;
    if (trial_.calls_left == 0) own.seconds = trial_.best;
  }
}

void Learner::record_alone(double seconds) {
  WayRecord& own = ways_[own_way];
  if (seconds < own.seconds / 2) own.seconds = 0;  // The first calls were slowed by page faults.
  own.add(seconds, 0);
  fastest_alone_ = calls_alone_ == 0 ? seconds : std::min(fastest_alone_, seconds);
  calls_alone_ = std::min(calls_alone_ + 1, calls_to_judge_size);
  if (calls_alone_ < calls_to_judge_size) return;
  for (WayRecord& way : ways_) {
    if (&way == &own || fastest_alone_ >= way.thresholds.least_call_seconds) continue;
    way.phase = Phase::hopeless;
    way.waiting_reason = Reason::small;
  }
}

double Learner::seconds_of_rival(std::size_t way) const {
  double least = 0;
  for (std::size_t other = 0; other < ways_.size(); ++other) {
    if (other == way || !is_ready(other) || seconds_of(other) == 0) continue;
    least = least == 0 ? seconds_of(other) : std::min(least, seconds_of(other));
  }
  return least;
}

bool Learner::is_too_small() const {
  return std::all_of(ways_.begin() + 1, ways_.end(),
                     [](const WayRecord& way) { return way.phase == Phase::hopeless; });
}

bool Learner::wants_preparing(std::size_t way) const {
  const WayRecord& record = ways_[way];
  return record.phase == Phase::counting && record.spent >= record.thresholds.shape_seconds;
}

void Learner::prepared(std::size_t way) {
  if (ways_[way].phase == Phase::preparing) ways_[way].phase = Phase::ready;
}

void Learner::unprepared(std::size_t way, Reason why) {
  WayRecord& record = ways_[way];
  if (record.phase != Phase::preparing && record.phase != Phase::ready) return;
  record.phase = Phase::counting;
  record.waiting_reason = why;
  record.thresholds.shape_seconds *= 2;
  record.spent = 0;
  trial_.calls_left = 0;
}

}  // namespace fftlift
