// We gamble only what we have won. One account for the process pays for starting a way and for
// trying one, from the time saved so far and a small share of the run. It has no clock.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "route/sharing.hpp"

namespace fftlift {

class Account {
 public:
  static constexpr double usual_share = 0.015;
  // Where no other core may compute there may be no savings, and only a GPU can bring any.
  static constexpr double share_without_cores = 0.1;

  explicit Account(double share_of_run) : share_(share_of_run) {}

  // Adds the time that a call has saved against the own library. A loss is negative.
  void save(double seconds) { saved_ += nanoseconds(seconds); }
  void pay(double seconds) { paid_ += nanoseconds(seconds); }
  // For calls that took `seconds` each, where a way that has not started expects `alone`.
  void forgo(int calls, double seconds, double alone) {
    busy_ += nanoseconds(calls * seconds);
    for (std::size_t level = 0; level < Demand::levels; ++level) {
      const double saving = seconds - shared_seconds(alone, 1 << level);
      if (saving <= 0) break;
      forgone_.at(level) += nanoseconds(calls * saving);
    }
  }

  double busy() const { return static_cast<double>(busy_) * 1e-9; }
  Demand demand() const {
    Demand demand{busy()};
    for (std::size_t level = 0; level < Demand::levels; ++level)
      demand.forgone.at(level) = static_cast<double>(forgone_.at(level)) * 1e-9;
    return demand;
  }
  double saved() const { return static_cast<double>(saved_) * 1e-9; }
  double balance(double age) const {
    return share_ * age + static_cast<double>(saved_ - paid_) * 1e-9;
  }

  // Being able to pay for the start is not enough: it must also have been worth its price so far.
  bool should_start(const StartThresholds& alone, const Seat& seat, double age,
                    bool has_cores) const {
    const int payers = seat.sharers + seat.absent;
    const double price = priced_for(alone, payers).price;
    // Half of the savings is held back: they are an estimate, and so is the price.
    const bool can_pay = balance(age) - std::max(0.0, saved()) / 2 >= price ||
                         (!has_cores && payers == 1 && share_without_cores * age >= price);
    return seat.is_ours && can_pay &&
           is_worth_starting(seat.share_of_gain * demand().forgone_with(seat.sharers),
                             priced_for(alone, seat.sharers).total_seconds);
  }

  void clear() {
    saved_ = paid_ = busy_ = 0;
    for (auto& level : forgone_) level = 0;
  }

 private:
  static std::int64_t nanoseconds(double seconds) {
    return static_cast<std::int64_t>(seconds * 1e9);
  }

  const double share_;
  std::atomic<std::int64_t> saved_{0};
  std::atomic<std::int64_t> paid_{0};
  std::atomic<std::int64_t> busy_{0};
  std::array<std::atomic<std::int64_t>, Demand::levels> forgone_{};
};

}  // namespace fftlift
