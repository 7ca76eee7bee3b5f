// The one rule by which work goes to a way, be it a transform, a convolution, a solve or a
// transform across ranks. Each way gives the seconds that the work would take on it, and the price
// of starting it.
//
//   1. A way is faster than one before it in the list only if it saves 5 %.
//   2. A way is started once the time that it would have saved so far has reached its price.
//
// The Learner applies this to times that were measured, and `choose_by_estimates` to times that are
// only reckoned. docs/routing.md explains both.
#pragma once

#include <cstddef>

#include "report/route.hpp"

namespace fftlift {

// A way is named by its place in the work's list, where the own library is first.
constexpr std::size_t own_way = 0;

struct Decision {
  std::size_t way;
  Reason reason;
};

constexpr bool is_faster(double seconds, double earlier_seconds, double share_to_save = 0.05) {
  return seconds < (1 - share_to_save) * earlier_seconds;
}

constexpr bool is_worth_starting(double forgone_seconds, double price) {
  return forgone_seconds >= price;
}

// What a way expects of one piece of work, in seconds.
struct Estimate {
  double seconds = 0;
  double price = 0;  // Starting and ending the way cost this, for a caller that waits for both.
};

// When a way's fixed costs are risked. The second and third are what it would have saved.
struct StartThresholds {
  double price = 0;                   // What starting it costs the program, in seconds.
  double total_seconds = 0;           // On all work, before it starts.
  double shape_seconds = 0;           // On one problem, before it prepares for that.
  double least_call_seconds = 10e-6;  // No way starts work and reports back in less.
  // The own library gets so many calls first, since its first may be far from typical.
  int least_calls_before = 0;
};

// The price is that of ending a process that has a CUDA context, or is making one. Nothing is
// gained for the third of a second in which it starts, either. With no spare core, that is the
// program's own time.
constexpr StartThresholds gpu_thresholds(int cores) {
  return cores > 1 ? StartThresholds{0.175, 0.27, 0.04} : StartThresholds{0.4, 1.5, 0.75};
}
// The price is that of reading the kernels' code and touching their scratch memory.
constexpr StartThresholds cpu_thresholds{0.2e-3, 0, 0.5e-3, 1.5e-6, 2};

}  // namespace fftlift
