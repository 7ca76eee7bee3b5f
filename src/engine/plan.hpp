#pragma once

#include <atomic>
#include <memory>

#include "ways/own/library.hpp"

namespace fftlift {

// What a caller's handle or descriptor stands for. Any thread may execute it.
struct Plan : Resource {
  struct Release {
    void operator()(Plan* plan) const { plan->release(); }
  };

  // Throws Error.
  virtual void execute(const Arrays& on) = 0;
  // Its owner is done with it.
  virtual void release() { delete this; }

  // For FFTW's interface. The handle is the own library's real plan, which the caller holds.
  void* handle = nullptr;
  void* server = nullptr;  // What the front end made it with.
  Kind kind = Kind::r2r;
  bool split = false;
  Arrays arrays;  // The present owner's. The real plan remembers those of the first.
  // Set once calls may go straight to the own library's function.
  std::atomic<OwnPlan::Direct> direct{nullptr};
};

using PlanPointer = std::unique_ptr<Plan, Plan::Release>;

}  // namespace fftlift
