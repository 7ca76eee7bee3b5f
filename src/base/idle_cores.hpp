// Counts the process's cores that have nothing to do.
//
// The kernel says at any moment how many threads want to run, but not where. If the process has
// only some of the machine's cores, those threads are taken to be on its own, until the time that
// these cores have spent idle shows otherwise. A core with two hardware threads is idle only if
// both are, since a helper on one would slow the work on the other.
#pragma once

#include <sched.h>

#include <optional>
#include <string>
#include <utility>

namespace fftlift {

class IdleCores {
 public:
  // A test gives another `root` for /proc and /sys.
  explicit IdleCores(std::string root = "") : root_(std::move(root)) {}

  // Our own threads, whose cores count as idle.
  struct Helpers {
    int awake;
    double cpu_seconds;  // This is the sum over all that have ever run.
  };
  // In hardware threads, without the caller's. `time` is in seconds, and never negative.
  int count(const cpu_set_t& ours, const Helpers& helpers, double time);

 private:
  struct Sample {
    double time;
    double idle_seconds;
    double helpers_seconds;
  };

  void learn_topology(const cpu_set_t& ours);
  int running_threads() const;
  double idle_seconds() const;
  void take_sample(const Helpers& helpers, double time);

  const std::string root_;
  cpu_set_t ours_{};
  cpu_set_t with_siblings_{};
  int physical_cores_ = 0;
  bool has_whole_machine_ = true;
  std::optional<Sample> sample_;
  double next_sample_ = 0;
  std::optional<int> others_on_our_cores_;  // This is the mean between the last two samples.
};

}  // namespace fftlift
