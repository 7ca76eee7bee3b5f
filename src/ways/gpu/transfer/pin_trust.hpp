// Whether a pin may serve an input that is only read.
//
// Guard regions replace pages with no event. An output's pin is tested by writing a mark into each
// page, but other threads may be reading an input, and no sample of it proves that the rest is the
// same. What does prove it is that a replaced page faults when it is next touched. So if every page
// has been touched, and the process has had no fault since the pin was last known to be good, it
// is still good. Otherwise input_digest.hpp compares all of the input in each call, until the pin
// has been marked, proved by page_samples.hpp, or made anew.
#pragma once

#include <cstdint>

namespace fftlift {

class PinTrust {
 public:
  // At the end of a call in which the pin was made, marked or vouched for. No page can have been
  // replaced during that call, whatever faults it has had.
  void renew(std::uint64_t faults) {
    if (faults != good_at_) calm_calls_ = 0;
    good_at_ = seen_ = faults;
  }

  // At the end of a call in doubt, whose own faults do not count against the next call either.
  void forgive(std::uint64_t faults, bool is_proved) {
    if (is_proved) renew(faults);
    seen_ = faults;
  }
  bool has_seen(std::uint64_t faults) const { return faults == seen_; }

  // Touching every page before a call costs up to half as much as the call, and the last check
  // touches them anyway. But only then can faults within the call be forgiven, as first calls have.
  bool needs_touching() const { return calm_calls_ < calls_with_touching_; }
  void call_was_done_again() { calls_with_touching_ = calls_until_calm; }

  // Where faults have been rare, they are counted only while the device is at work, which costs
  // nothing. A call that then finds one must be done again.
  bool is_calm() const { return calm_calls_ >= calls_until_calm && seen_ == good_at_; }

  // Whether it could still be good, before its pages have been touched.
  bool may_vouch(std::uint64_t faults) const { return faults == good_at_; }
  // Once a call, with the count of faults from after every page was touched.
  bool vouches(std::uint64_t faults) {
    calm_calls_ = faults == seen_ ? calm_calls_ + 1 : 0;
    seen_ = faults;
    return faults == good_at_;
  }

  // Returns the number of calls in a row without a fault.
  std::uint64_t calm_calls() const { return calm_calls_; }

 private:
  static constexpr std::uint64_t calls_until_calm = 16;

  std::uint64_t good_at_ = 0;
  std::uint64_t seen_ = 0;
  std::uint64_t calm_calls_ = 0;
  std::uint64_t calls_with_touching_ = 2;
};

}  // namespace fftlift
