#pragma once

#include <cstddef>
#include <memory>

#include "engine/lane.hpp"
#include "engine/planner.hpp"
#include "engine/scheduler.hpp"

namespace fftlift {

// One call of a transform on the GPU, and what FFTW needs to finish it after a failure.
class TransformCall {
 public:
  explicit TransformCall(const Arrays& arrays) : arrays_(arrays) {}

  // The attempt's slices are counted through all legs, and are none while the input is intact.
  Attempt run(Scheduler& scheduler, Lane& lane, Lane::Build build);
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
