// The state that the process has one of, and its ties to fork and exit.
#pragma once

#include <atomic>

#include "engine/engine.hpp"
#include "engine/plan_registry.hpp"
#include "frontends/reporter.hpp"

namespace fftlift {

// Made on the first call into the library and never destroyed, since exit handlers may still call.
class Process {
 public:
  static Process& get() {
    Process* const process = if_started();
    return process != nullptr ? *process : start();
  }
  static Process* if_started() { return instance; }

  Engine engine;
  PlanRegistry registry;
  Reporter reporter{engine};

 private:
  Process(const Settings& settings, int cores);
  static Process& start();

  static inline std::atomic<Process*> instance{nullptr};
};

}  // namespace fftlift
