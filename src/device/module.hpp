#pragma once

#include <memory>
#include <string>

#include "device/device.hpp"

namespace fftlift {

// The machine has a driver, but the module needs something else that it lacks.
struct MissingLibrary : DeviceError {
  explicit MissingLibrary(const std::string& what) : DeviceError(Severity::device_lost, what) {}
};

bool gpu_driver_is_loaded();

// Loads this build's module for good, from beside libfftlift.so, and starts its device. Throws
// DeviceError, saying what is missing.
std::unique_ptr<Device> open_device_module(const std::string& library_folder,
                                           const DeviceChoice& choice);

}  // namespace fftlift
