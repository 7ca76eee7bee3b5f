// We gamble only what we have won. One account for the process pays for starting a way and for
// trying one, from the time saved so far and a small share of the run. It has no clock.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "route/learner.hpp"

namespace fftlift {

class Account {
 public:
  static constexpr double usual_share = 0.015;
  // Where no other core may compute there are no savings, and only a GPU can bring any.
  static constexpr double share_without_cores = 0.1;

  explicit Account(double share_of_run) : share_(share_of_run) {}

  // Against the own library. A loss is negative.
  void save(double seconds) { saved_ += nanoseconds(seconds); }
  void pay(double seconds) { paid_ += nanoseconds(seconds); }
  // What a way that has not started would have saved over the best so far.
  void forgo(double seconds) { forgone_ += nanoseconds(seconds); }

  double saved() const { return static_cast<double>(saved_) * 1e-9; }
  double balance(double age) const {
    return share_ * age + static_cast<double>(saved_ - paid_) * 1e-9;
  }

  // Being able to pay is not yet a reason to.
  bool should_start(const StartThresholds& way, double age, bool has_cores) const {
    // Half of the savings is held back: they are an estimate, and so is the price.
    const bool can_pay = balance(age) - std::max(0.0, saved()) / 2 >= way.price ||
                         (!has_cores && share_without_cores * age >= way.price);
    // Beside cores, the start also takes one of them.
    return can_pay &&
           static_cast<double>(forgone_) * 1e-9 >= way.total_seconds * (has_cores ? 1.5 : 1);
  }

  void clear() { saved_ = paid_ = forgone_ = 0; }

 private:
  static std::int64_t nanoseconds(double seconds) {
    return static_cast<std::int64_t>(seconds * 1e9);
  }

  const double share_;
  std::atomic<std::int64_t> saved_{0};
  std::atomic<std::int64_t> paid_{0};
  std::atomic<std::int64_t> forgone_{0};
};

}  // namespace fftlift
