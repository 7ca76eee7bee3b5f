// A choice between two ways that all ranks must make alike. It goes by the count of calls, and by
// times that the ranks have agreed on, so that most calls need no message.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "base/function_ref.hpp"

namespace fftlift {

class Duel {
 public:
  // The challenger is kept while it takes no more than `allowance` times the other's time.
  explicit Duel(double allowance) : allowance_(allowance) {}

  bool challenger_is_next() const {
    if (calls_ < first_verdict) return calls_ == 1 || calls_ == 2;
    return challenger_leads_ != (calls_ + calls_of_a_trial >= next_verdict_);
  }

  // `agree` replaces each time by the slowest rank's.
  void record(double seconds, FunctionRef<void(std::array<double, 2>&)> agree) {
    double& best = best_.at(challenger_is_next() ? 1 : 0);
    best = std::min(best, seconds);
    if (++calls_ < next_verdict_) return;
    agree(best_);
    challenger_leads_ = best_[1] <= allowance_ * best_[0];
    best_ = {INFINITY, INFINITY};
    next_verdict_ += std::clamp<std::uint64_t>(next_verdict_, 64, 1024);
  }

 private:
  static constexpr std::uint64_t first_verdict = 4;
  static constexpr std::uint64_t calls_of_a_trial = 2;

  const double allowance_;
  std::uint64_t calls_ = 0;
  std::uint64_t next_verdict_ = first_verdict;
  bool challenger_leads_ = false;
  std::array<double, 2> best_{INFINITY, INFINITY};  // Since the last verdict.
};

}  // namespace fftlift
