#pragma once

#include <cstddef>
#include <memory>

#include "engine/planner.hpp"
#include "ways/gpu/scheduler.hpp"
#include "ways/gpu/session.hpp"

namespace fftlift {

// One call of a transform on the GPU, and what FFTW needs to finish it after a failure.
class TransformCall {
 public:
  explicit TransformCall(const Arrays& arrays) : arrays_(arrays) {}

  // The attempt's slices are counted through all passes, and are none while the input is intact.
  Attempt run(Scheduler& scheduler, GpuSession& session, GpuSession::Build build);
  // Throws Error.
  void finish_on_cpu(Planner& planner, std::size_t finished_slices) const;

 private:
  bool allocate_spare();
  void* array(Schedule::Array which) const;

  const Arrays arrays_;
  std::shared_ptr<const Schedule> schedule_;
  Memory spare_;
};

}  // namespace fftlift
