// Writes the process's report: at exit, and its JSON now and then before, since a job that is ended
// at its time limit runs no exit handler.
#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "engine/engine.hpp"

namespace fftlift {

// Where the process was at the first call of this, with a slash at its end.
const std::string& first_folder();

class Reporter {
 public:
  explicit Reporter(Engine& engine);

  void write_last();
  void after_fork_in_child();

 private:
  void write_if_due(double time);
  void write(bool is_complete) const;

  Engine& engine_;
  std::atomic<double> next_write_{0};
  std::timed_mutex mutex_;  // It guards all below.
  double first_write_ = 0;
  bool has_ended_ = false;
  bool forked_ = false;
};

}  // namespace fftlift
