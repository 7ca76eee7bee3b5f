// When the own library should measure a problem whose planning was put off.
#pragma once

#include <algorithm>
#include <cmath>

namespace fftlift {

// Measuring never costs more than it would have cost the program alone, so it comes early where it
// may make the own library the fastest way. The further that is behind, the longer it waits. At the
// latest it comes once it would take 2 % of the time of the calls.
//
// `last_price` is what the level of planning before this one took, or 0 if that was an estimate.
inline bool is_time_to_measure(double calls, double own_seconds, double best_seconds,
                               double last_price) {
  if (own_seconds <= 0 || best_seconds <= 0) return false;
  const bool is_first = last_price == 0;
  const double price = is_first ? 0.1 + 30 * own_seconds : 25 * last_price;
  const double usual_gain = is_first ? 1.3 : 1.1;
  const double behind = own_seconds / usual_gain / best_seconds;
  const double prices_to_wait = std::clamp(std::pow(behind, is_first ? 8 : 16) / 4, 0.25, 50.0);
  return calls * best_seconds >= prices_to_wait * price;
}

}  // namespace fftlift
