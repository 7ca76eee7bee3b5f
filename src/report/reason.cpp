#include "report/reason.hpp"

namespace fftlift {

ReasonText text_of(Reason reason) {
  switch (reason) {
    case Reason::gpu_requested:
      return {"gpu_requested", "the GPU was asked for"};
    case Reason::large:
      return {"large", "large enough to gain"};
    case Reason::gpu_faster:
      return {"gpu_faster", "measured faster on the GPU"};
    case Reason::gpu_trial:
      return {"gpu_trial", "timing the GPU"};
    case Reason::device_arrays:
      return {"device_arrays", "the arrays are on the GPU"};
    case Reason::cpu_requested:
      return {"cpu_requested", "the CPU was asked for"};
    case Reason::small:
      return {"small", "too small to gain"};
    case Reason::warming_up:
      return {"warming_up", "too little work so far to set up the GPU"};
    case Reason::gpu_starting:
      return {"gpu_starting", "the GPU was being set up"};
    case Reason::cpu_faster:
      return {"cpu_faster", "measured faster on FFTW"};
    case Reason::cpu_trial:
      return {"cpu_trial", "timing FFTW again"};
    case Reason::gpu_busy:
      return {"gpu_busy", "other threads had the GPU"};
    case Reason::no_arithmetic:
      return {"no_arithmetic", "only a copy, or an empty batch"};
    case Reason::high_rank:
      return {"high_rank", "too many dimensions for the GPU"};
    case Reason::overlap:
      return {"overlap", "the arrays overlap irregularly"};
    case Reason::foreign_plan:
      return {"foreign_plan", "FFTW made the plan without fftlift"};
    case Reason::no_gpu:
      return {"no_gpu", "no usable GPU"};
    case Reason::over_memory_cap:
      return {"over_memory_cap", "needs more device memory than is allowed"};
    case Reason::out_of_memory:
      return {"out_of_memory", "the GPU's memory is full"};
    case Reason::gpu_failed:
      return {"gpu_failed", "the GPU failed"};
    case Reason::forked:
      return {"forked", "the process forked after the GPU started"};
    case Reason::exiting:
      break;
  }
  return {"exiting", "the process is exiting"};
}

}  // namespace fftlift
