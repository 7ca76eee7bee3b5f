#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "engine/engine.hpp"
#include "solvers/driver.hpp"
#include "support/sample.hpp"
#include "support/stand_in_device.hpp"
#include "ways/gpu/transformer.hpp"

namespace fftlift::test {

// Settings that force the device and keep a record.
Settings device_settings(std::optional<std::size_t> memory_cap = std::nullopt);
// The same, but they force the CPU on that backend.
Settings backend_settings();
Settings automatic_settings();
Settings verifying_settings();
// `auto`, on threads that work whether or not this machine has idle cores.
Settings with_threads(int threads);
constexpr Allowance with_kernels(int threads) { return {threads, 1e6, false, true}; }
constexpr StartThresholds no_gpu{1e12, 1e12, 1e12};

// Hides the warnings that planted failures bring.
struct QuietStderr {
  QuietStderr();
  ~QuietStderr();
  QuietStderr(const QuietStderr&) = delete;
  QuietStderr& operator=(const QuietStderr&) = delete;
};

// An engine of a test's own, on this backend's device.
class Rig {
 public:
  explicit Rig(const Settings& settings = device_settings(), const StartThresholds& thresholds = {},
               const Allowance& allowance = {}, Surroundings surroundings = {});

  PlanPointer plan(Sample& sample, unsigned flags = flag::estimate);

  // Restores the input, executes, and returns what is wrong with the result.
  static std::string run(Plan& plan, Sample& sample);
  // The same with a plan made for the purpose.
  std::string run(Sample& sample);

  // The reason is given by its name in the report.
  std::uint64_t calls(const std::string& reason) const;
  std::uint64_t pinned_calls() const;
  bool has_note(const std::string& part) const;

  StandIn stand_in;  // It is idle on a real GPU.
  // Destroyed just after the engine, which must have given everything back.
  const std::unique_ptr<StandIn, void (*)(StandIn*)> leak_check;
  Engine engine;
  SolverContext solvers{engine};
};

inline TransformPlan& as_transform(const PlanPointer& plan) {
  return static_cast<TransformPlan&>(*plan);
}

inline const Scheduler& scheduler_of(const PlanPointer& plan) {
  return static_cast<GpuTransformer&>(*as_transform(plan).transform->transformers.back())
      .scheduler();
}

}  // namespace fftlift::test

#define FFTLIFT_STAND_IN_ONLY() \
  if (backend() != Backend::stand_in) GTEST_SKIP() << "needs the stand-in's controls"
