// A choice between the own library's plan and fftlift's steps that all ranks must make alike.
//
// Each rank has a Learner, and all feed theirs the same times: those of the slowest rank. A Learner
// has no clock, so they then decide alike. Short calls are agreed on many at a time.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/function_ref.hpp"
#include "route/learner.hpp"

namespace fftlift {

class JointChoice {
 public:
  // A GPU starts only once the steps have run for a while, so where one may come they win a tie.
  explicit JointChoice(bool may_get_a_gpu) : share_that_counts_(may_get_a_gpu ? 0.93 : 1) {
    learner_.add_way({});
    learner_.add_way({0, 0, 0, 0, 2});
  }

  bool steps_are_next() const { return next_.way == steps; }

  // `slowest` gives the largest of all ranks' numbers. Returns the time that is now known to have
  // been saved against the own library, beyond what was returned before.
  double record(double seconds, FunctionRef<double(double)> slowest) {
    seconds_ += seconds;
    if (++calls_ < calls_to_agree_on_) return 0;
    const double mean = slowest(seconds_) / calls_;
    const double saved = steps_are_next() ? calls_ * (learner_.seconds_of(own_way) - mean) : 0;
    // In their first calls, the steps are still choosing their own ways.
    const bool atypical = steps_are_next() && first_calls_left_-- > 0;
    for (; calls_ > 0; --calls_)
      learner_.record(next_, steps_are_next() ? share_that_counts_ * mean : mean, atypical);
    first_calls_left_ = std::max(first_calls_left_, 0);
    seconds_ = 0;

    if (learner_.wants_preparing(steps)) learner_.trust(steps);
    next_ = learner_.choose();
    calls_to_agree_on_ = next_.reason == Reason::faster
                             ? static_cast<int>(std::clamp(
                                   seconds_between_messages / std::max(mean, 1e-6), 1.0, 64.0))
                             : 1;
    return saved;
  }

 private:
  static constexpr std::size_t steps = own_way + 1;
  static constexpr double seconds_between_messages = 0.02;

  const double share_that_counts_;
  Learner learner_;
  Decision next_{own_way, Reason::warming_up};
  int first_calls_left_ = 2;
  int calls_to_agree_on_ = 1;
  int calls_ = 0;  // These count the calls since the ranks last agreed, and their time.
  double seconds_ = 0;
};

}  // namespace fftlift
