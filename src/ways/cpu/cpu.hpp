// Our own way on the CPU: a pass of 1-D transforms for each axis, on the calling core and on any
// idle ones. The lines run on the lane kernels, or on the own library's plans where those cannot.
#pragma once

#include "base/crew.hpp"
#include "base/host_memory.hpp"
#include "fft/line_steps.hpp"
#include "ways/way.hpp"

namespace fftlift {

class Cpu final : public Way {
 public:
  Cpu(Crew& crew, const LaneKernels& kernels)
      : Way(Processor::cpu, cpu_thresholds), crew_(crew), kernels_(kernels) {}

  std::unique_ptr<Transformer> transformer_for(const Problem& problem,
                                               const std::string& label) override;

  bool was_asked_for() const override { return was_asked_for_; }
  bool has_idle_cores() override { return crew_.has_room(); }

 private:
  class PassTransformer;

  void resize_scratch(std::size_t bytes);

  Crew& crew_;
  const LaneKernels& kernels_;
  std::atomic<bool> was_asked_for_{false};

  // Only the thread that holds the crew may use this.
  Memory scratch_;
  std::size_t scratch_bytes_ = 0;
};

// Transforms in place and on this thread, whatever the lengths. Throws Error.
void transform_on_lanes(Problem problem, void* array, const LaneKernels& kernels);

}  // namespace fftlift
