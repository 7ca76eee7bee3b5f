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
  // This is called when its owner is done with the plan.
  virtual void release() { delete this; }

  // For FFTW's interface. The handle is the own library's real plan, which the caller holds.
  void* handle = nullptr;
  void* server = nullptr;   // What the front end made it with.
  void* maker = nullptr;    // The dlopen handle of the library that has made it.
  bool is_foreign = false;  // Then only those two are known, and it cannot be executed.
  Kind kind = Kind::r2r;
  bool split = false;
  Arrays arrays;  // Those that it was planned on.
  // Set once calls may go straight to the own library's function.
  std::atomic<OwnPlan::Direct> direct{nullptr};
};

using PlanPointer = std::unique_ptr<Plan, Plan::Release>;

}  // namespace fftlift
