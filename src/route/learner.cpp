// Each call goes to the way that has been fastest. A machine's load changes, so the others must be
// tried again now and then, and such a trial loses time. So each of them earns credit, a hundredth
// of the time that the problem takes, and is tried when its credit covers the expected loss. A way
// that is ten times slower is thus tried ten times less often, and trials never cost much over 1 %.
#include "route/learner.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "route/sharing.hpp"

namespace fftlift {
namespace {

constexpr int calls_to_judge_size = 8;
constexpr double share_for_trials = 0.01;
constexpr int calls_in_a_trial = 3;
// Below this, two readings of the clock and a lock would cost more than 1 %.
constexpr double shortest_timed_call = 10e-6;
// A shorter call is slowed by cold caches when it follows one on another way.
constexpr double shortest_steady_call = 1e-3;
constexpr int most_own_samples = 64;
constexpr int most_atypical_calls = 16;
constexpr double hopeless_ratio = 5;
constexpr double share_for_pinning = 0.1;
constexpr double clear_loss = 2;            // Noise seldom makes a way look this many times slower.
constexpr double savings_for_a_check = 60;  // The savings are counted in calls on the own library.
// A batch on the GPU overlaps its copies. Preparing one problem is cheap enough to hope for that.
constexpr double least_share_of_guess = 0.4;

}  // namespace

double Learner::WayRecord::guess(double share) const {
  return std::max(share * expected_seconds,
                  sharers > 1 ? shared_seconds(expected_seconds, sharers) : 0);
}

void Learner::WayRecord::add(double sample, double rival) {
  const double believable = std::max(4 * seconds, 2 * rival);
  seconds = seconds == 0 ? sample : seconds + (std::min(sample, believable) - seconds) / 8;
}

void Learner::add_way(const StartThresholds& thresholds, double expected_seconds) {
  ways_.push_back({ways_.empty() ? Phase::ready : Phase::counting, thresholds, expected_seconds});
}

void Learner::guess_own(double seconds) {
  double& own = ways_[own_way].seconds;
  own_is_guessed_ |= own == 0;
  if (own_is_guessed_) own = own == 0 ? seconds : std::min(own, seconds);
}

// A call that was slowed by page faults or a trial would not have been spared that.
double Learner::seconds_at_stake(std::size_t way, double seconds) const {
  if (is_ready(way) || ways_[way].phase == Phase::hopeless) return 0;
  const double best = seconds_of_rival(way);
  return best > 0 ? std::min(seconds, best) : seconds;
}

// The price of starting a way includes the first trial of what it was started for.
double Learner::loss_in_trial(std::size_t way, double best) const {
  const double seconds = seconds_of(way);
  if (seconds > 0) return std::max(std::abs(seconds - best), std::min(seconds, best) / 4);
  // A way that is trusted has no best time to guess from.
  const double guess = best > 0 ? ways_[way].guess() : 0;
  return guess > 0 ? std::max(0.0, guess - best) : best / 4;
}

// A trial of short calls is longer, since no other may follow it. That of a trusted way, which has
// no rival yet, is the shortest.
void Learner::begin_trial(std::size_t way, double best) {
  const bool is_final =
      best < 4 * shortest_timed_call && ways_[way].expected_seconds < shortest_timed_call;
  const int calls = best == 0 ? 2 : is_final ? calls_to_judge_size : calls_in_a_trial;
  trial_ = {way, calls, most_atypical_calls, 0};
}

void Learner::time_again(std::size_t way) {
  ways_[way].calls = 0;
  if (way == own_way) own_samples_ = 0;
  if (count_ready() > 1) begin_trial(way, seconds_of_rival(way));
}

// Interruptions move a mean, so a narrow lead must show in the fastest calls too.
bool Learner::beats(std::size_t way, std::size_t earlier) const {
  constexpr double clear_lead = 0.25;
  const bool was_ever_faster = own_is_guessed_ || ways_[way].fastest < ways_[earlier].fastest;
  return seconds_of(way) > 0 && is_faster(seconds_of(way), seconds_of(earlier)) &&
         (was_ever_faster || is_faster(seconds_of(way), seconds_of(earlier), clear_lead));
}

// The first call starts threads and faults pages in, so it says little.
bool Learner::is_time_to_check(std::size_t trusted) const {
  const WayRecord& own = ways_[own_way];
  const bool may_be_slower =
      ways_[trusted].calls > 1 && ways_[trusted].fastest > own.expected_seconds;
  return may_be_slower || saved() > savings_for_a_check * own.seconds;
}

// The way that takes longest to start has the most to say.
Reason Learner::why_waiting() const {
  const auto dearest =
      std::max_element(ways_.rbegin(), ways_.rend(), [](const WayRecord& a, const WayRecord& b) {
        return a.thresholds.price < b.thresholds.price;
      });
  return dearest->phase == Phase::preparing ? Reason::starting : dearest->waiting_reason;
}

Decision Learner::choose(double balance) {
  if (trial_.calls_left > 0) return {trial_.way, Reason::trial};
  std::size_t best = own_way;
  for (std::size_t way = own_way + 1; way < ways_.size(); ++way) {
    if (is_ready(way) && beats(way, best)) best = way;
  }
  if (count_ready() == 1) return {own_way, why_waiting()};
  if (own_is_guessed_ && best != own_way && is_time_to_check(best)) return {own_way, Reason::trial};
  bool has_untried = false;
  for (std::size_t way = ways_.size(); way-- > 0;) {
    if (way == best || !is_ready(way)) continue;
    const double expected_loss = loss_in_trial(way, seconds_of(best));
    const bool is_new = seconds_of(way) == 0;
    has_untried |= is_new;
    if ((!is_new && ways_[way].credit < expected_loss) ||
        (expected_loss > 0 && balance < expected_loss))
      continue;
    ways_[way].credit = expected_loss;
    begin_trial(way, seconds_of(best));
    return {way, Reason::trial};
  }
  return {best, has_untried && best == own_way ? Reason::warming_up : Reason::faster};
}

void Learner::record(Decision decision, double seconds, bool atypical) {
  if (decision.way != own_way) {
    ++calls_elsewhere_;
    seconds_elsewhere_ += seconds;
  } else if (std::exchange(own_is_guessed_, false)) {
    ways_[own_way].seconds = seconds;
  }
  for (std::size_t way = 0; way < ways_.size(); ++way)
    ways_[way].spent +=
        std::max(0.0, seconds_at_stake(way, seconds) - ways_[way].guess(least_share_of_guess));
  record_speed(decision.way, seconds);
  if (decision.way == own_way && decision.reason != Reason::trial) own_samples_ = 0;
  if (decision.reason != Reason::trial)
    calls_in_a_row_ =
        std::exchange(last_way_, decision.way) == decision.way ? calls_in_a_row_ + 1 : 1;
  const int losers = count_ready() - 1;
  if (decision.way == own_way && losers == 0) return record_alone(seconds);

  WayRecord& own = ways_[decision.way];
  const double rival = seconds_of_rival(decision.way);
  const bool in_trial =
      trial_.calls_left > 0 && trial_.way == decision.way && decision.reason == Reason::trial;
  // One call that is far too slow may be a first one. Two are not made up for by pinning, once that
  // has taken a small share of what the way was prepared to save.
  if (in_trial && atypical) trial_.atypical_seconds += seconds;
  const bool is_excused =
      atypical && trial_.atypical_seconds < share_for_pinning * own.thresholds.shape_seconds;
  const bool is_hopeless = in_trial && rival > 0 && seconds > hopeless_ratio * rival &&
                           !is_excused && ++trial_.hopeless_calls > 1;
  if (atypical && !is_hopeless && (!in_trial || trial_.atypical_left-- > 0)) {
    own.credit -= std::max(0.0, seconds - rival);
  } else if (!in_trial) {
    // Each has its own share, so that a close loser does not wait behind a hopeless one.
    for (WayRecord& way : ways_) {
      const int patience = way.seconds > clear_loss * seconds ? ranks_ : way.patience;
      way.credit += share_for_trials * seconds / std::max(losers, 1) / patience;
    }
    // A way that proves slower than its trial promised pays for that too.
    own.credit -= std::max(0.0, seconds - 2 * rival);
    own.add(seconds, rival);
  } else {
    record_in_trial(seconds, rival, is_hopeless);
  }
}

// A way is judged by its best call. But savings are against the own library's mean, over all
// trials, since a machine's speed drifts.
void Learner::record_in_trial(double seconds, double rival, bool is_hopeless) {
  WayRecord& tried = ways_[trial_.way];
  const bool is_typical = std::exchange(trial_.is_warm, true) || seconds >= shortest_steady_call;
  if (trial_.way == own_way && is_typical) {
    own_samples_ = std::min(own_samples_ + 1, most_own_samples);
    own_in_trials_ += (std::min(seconds, 2 * tried.fastest) - own_in_trials_) / own_samples_;
  }
  trial_.best = trial_.best == 0 ? seconds : std::min(trial_.best, seconds);
  tried.credit -= std::max(seconds - rival, std::min(seconds, rival) / 4);
  const bool as_before = (is_typical || trial_.way != own_way) && seconds < 1.25 * tried.seconds &&
                         seconds > 1.5 * rival;
  trial_.calls_left = as_before || is_hopeless ? 0 : trial_.calls_left - 1;
  if (trial_.calls_left > 0) return;
  tried.seconds = trial_.best;
  tried.patience = tried.seconds < rival ? 1 : std::min(2 * tried.patience, ranks_);
}

// A way that cannot answer as quickly as another has is given up.
void Learner::record_speed(std::size_t way, double seconds) {
  WayRecord& timed = ways_[way];
  timed.fastest = timed.calls == 0 ? seconds : std::min(timed.fastest, seconds);
  timed.calls = std::min(timed.calls + 1, calls_to_judge_size);
  if (timed.calls < calls_to_judge_size) return;
  for (WayRecord& other : ways_) {
    if (other.phase == Phase::ready || timed.fastest >= other.thresholds.least_call_seconds)
      continue;
    other.phase = Phase::hopeless;
    other.waiting_reason = Reason::small;
  }
}

// The first calls are slowed by page faults and cold caches.
void Learner::record_alone(double seconds) {
  WayRecord& own = ways_[own_way];
  if (own.calls < calls_to_judge_size || seconds < own.seconds / 2) own.seconds = 0;
  own.add(own.calls < calls_to_judge_size ? own.fastest : seconds, 0);
}

double Learner::seconds_of_rival(std::size_t way) const {
  double least = 0;
  for (std::size_t other = 0; other < ways_.size(); ++other) {
    if (other == way || !is_ready(other) || seconds_of(other) == 0) continue;
    least = least == 0 ? seconds_of(other) : std::min(least, seconds_of(other));
  }
  return least;
}

int Learner::count_ready() const {
  int ready = 0;
  for (std::size_t way = 0; way < ways_.size(); ++way) ready += is_ready(way) ? 1 : 0;
  return ready;
}

// With cold caches, choosing and timing take up to a microsecond.
int Learner::calls_to_leave_untimed(Decision decision) const {
  // A trial gives its best time, which a new winner must first live up to.
  constexpr int calls_for_a_mean = 24;
  constexpr double seconds_between_timings = 300e-6;
  const WayRecord& record = ways_[decision.way];
  if (decision.reason == Reason::trial || trial_.calls_left > 0 ||
      calls_in_a_row_ < calls_for_a_mean || record.fastest < shortest_timed_call)
    return 0;
  return static_cast<int>(seconds_between_timings / std::max(record.seconds, shortest_timed_call));
}

// Short calls are compared by the fastest of each, which no interruption can spoil.
std::optional<std::size_t> Learner::settled() const {
  std::size_t best = own_way;
  for (std::size_t way = own_way + 1; way < ways_.size(); ++way) {
    const WayRecord& record = ways_[way];
    if (record.phase == Phase::hopeless) continue;
    if (record.phase != Phase::ready || record.calls < calls_to_judge_size ||
        ways_[own_way].calls < calls_to_judge_size ||
        record.thresholds.least_call_seconds >= shortest_timed_call)
      return std::nullopt;
    if (is_faster(record.fastest, ways_[best].fastest)) best = way;
  }
  if (count_ready() > 1 && ways_[best].fastest >= shortest_timed_call) return std::nullopt;
  return best;
}

bool Learner::wants_preparing(std::size_t way) const {
  const WayRecord& record = ways_[way];
  return record.phase == Phase::counting &&
         is_worth_starting(record.spent, record.thresholds.shape_seconds) &&
         ways_[own_way].calls >= record.thresholds.least_calls_before;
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
