#include "fftlift/fftlift.h"

#include "api/process.hpp"

const char* fftlift_version() { return FFTLIFT_VERSION; }

uint64_t fftlift_gpu_calls() {
  const fftlift::Process* const process = fftlift::Process::if_started();
  return process != nullptr ? process->engine.gpu_calls() : 0;
}
