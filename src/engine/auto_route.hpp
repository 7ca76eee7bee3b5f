#pragma once

#include <atomic>

#include "engine/routed.hpp"
#include "route/learner.hpp"
#include "ways/gpu/gpu.hpp"

namespace fftlift {

// FFTLIFT_ROUTE=auto: feeds the learners, and has the GPU prepared when that may pay.
class AutoRoute {
 public:
  // `process_start` is on the clock of now().
  AutoRoute(Gpu& gpu, const StartThresholds& thresholds, double process_start)
      : gpu_(gpu), thresholds_(thresholds), process_start_(process_start) {}

  // Chooses a side, and runs the call if that is the GPU. A refusal means that the CPU must.
  Attempt offer(Routed& work, GpuCall call, Reason& route);

  // After the CPU has done the whole of a call.
  void record_cpu(Routed& work, Reason reason, double seconds);

 private:
  bool gpu_has_been_earned(double seconds);

  Gpu& gpu_;
  const StartThresholds thresholds_;
  const double process_start_;
  std::atomic<long> cpu_microseconds_{0};
};

}  // namespace fftlift
