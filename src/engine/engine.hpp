#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "base/settings.hpp"
#include "device/device.hpp"
#include "engine/auto_route.hpp"
#include "engine/plan.hpp"
#include "engine/planner.hpp"
#include "report/statistics.hpp"
#include "ways/gpu/gpu.hpp"

namespace fftlift {

// Runs plans on the GPU or on FFTW and keeps the record. A process has one; tests make their own.
class Engine {
 public:
  // `process_start` is on the clock of now().
  Engine(Settings settings, DeviceOpener open_device, const StartThresholds& thresholds,
         double process_start);

  const Settings& settings() const { return settings_; }

  // Loads FFTW for this precision on first use.
  Planner& planner(Precision precision) {
    Planner* const ready = ready_planners_[static_cast<std::size_t>(precision)];
    return ready != nullptr ? *ready : load_planner(precision);
  }

  void execute(const Plan& plan, const Arrays& arrays);
  // Runs a plan that the engine knows nothing about.
  void execute_foreign(const std::function<void()>& call_fftw);

  // One call of any routed work. `on_cpu` does what the GPU did not: all but that many slices.
  Reason execute(Routed& work, GpuCall on_gpu,
                 FunctionRef<void(std::size_t finished_slices)> on_cpu);
  // Whether the next call may run on the GPU and must then be checked.
  bool verifies(const Routed& work) const;

  // For work that chooses its side itself. The tally is null unless a report is wanted.
  Counters* counters_for(const Problem& problem, Operation operation);
  void count_call(Counters* counters, Reason reason, double seconds);
  void count_exchange(double seconds) { statistics_.count_exchange(seconds); }
  Gpu& gpu() { return gpu_; }
  const StartThresholds& thresholds() const { return thresholds_; }

  std::uint64_t gpu_calls() const { return gpu_calls_; }
  Summary summary() const;

  // From now on everything runs on FFTW.
  void close_gpu() { gpu_.close(); }

  void before_fork();
  void after_fork(bool in_child);

 private:
  Planner& load_planner(Precision precision);
  Reason dispatch(Routed& work, GpuCall on_gpu, FunctionRef<void(std::size_t)> on_cpu);

  const Settings settings_;
  const StartThresholds thresholds_;
  double run_start_;
  Statistics statistics_;
  std::mutex loading_;
  std::array<std::unique_ptr<Planner>, 2> planners_;
  std::array<std::atomic<Planner*>, 2> ready_planners_{};
  Gpu gpu_;
  AutoRoute auto_route_;
  std::atomic<std::uint64_t> gpu_calls_{0};
};

}  // namespace fftlift
