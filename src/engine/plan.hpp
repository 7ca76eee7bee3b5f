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

  // These serve FFTW's interface. The handle is the own library's real plan, which the caller
  // holds.
  void* handle = nullptr;
  void* server = nullptr;  // The front end made it with this.
  void* maker = nullptr;   // The dlopen handle of the library that has made it.
  // Only `handle` and `maker` are known of a foreign plan, and it cannot be executed.
  bool is_foreign = false;
  Kind kind = Kind::r2r;
  bool split = false;
  Arrays arrays;  // It was planned on these arrays.
  // This is set once calls may go straight to the own library's function.
  std::atomic<OwnPlan::Direct> direct{nullptr};
};

using PlanPointer = std::unique_ptr<Plan, Plan::Release>;

}  // namespace fftlift
