#include "fftlift/fftlift.h"

#include <array>
#include <cstring>

#include "frontends/process.hpp"
#include "frontends/shared.hpp"
#include "frontends/status.hpp"

namespace {

// Not a string, which would need memory just when there may be none.
thread_local std::array<char, 512> last_message;
thread_local std::array<char, 512> last_fortran_message;

}  // namespace

const char* fftlift_error_message() { return last_message.data(); }

const char* fftlift_private_fortran_message() { return last_fortran_message.data(); }

void fftlift_private_set_message(const char* text, const char* for_fortran) {
  std::strncpy(last_message.data(), text, last_message.size() - 1);
  std::strncpy(last_fortran_message.data(), for_fortran, last_fortran_message.size() - 1);
}

const fftlift::Shared* fftlift_private_engine(const char* fingerprint) {
  if (std::strcmp(fingerprint, FFTLIFT_FINGERPRINT) != 0) return nullptr;
  static const fftlift::Shared shared{fftlift::Process::get().engine};
  return &shared;
}

void fftlift_private_adopt(fftlift::Plan* plan) {
  fftlift::Process::get().registry.add(fftlift::PlanPointer(plan));
}

void fftlift_set_stream(void* stream) { fftlift::stream_of_this_thread = stream; }

const char* fftlift_version() { return FFTLIFT_VERSION; }

uint64_t fftlift_gpu_calls() {
  const fftlift::Process* const process = fftlift::Process::if_started();
  return process != nullptr ? process->engine.gpu_calls() : 0;
}
