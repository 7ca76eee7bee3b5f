// Takes the CUDA module's place beside a copy of libfftlift.so, so that whole programs can run on
// the stand-in device with no hook in the library.
#include <cstdlib>

#include "support/stand_in_device.hpp"

fftlift::Device* fftlift_open_device(const fftlift::DeviceChoice& /*choice*/) {
  static fftlift::test::StandIn control;
  control.flips_bits = std::getenv("STAND_IN_FLIPS_BITS") != nullptr;
  if (const char* const call = std::getenv("STAND_IN_DIES_AT")) {
    control.failing_call = std::atol(call);
    control.severity = fftlift::DeviceError::Severity::device_lost;
  }
  return fftlift::test::make_stand_in_device(control).release();
}
