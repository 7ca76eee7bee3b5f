#pragma once

#include <memory>
#include <string>

#include "device/device.hpp"

namespace fftlift {

// The CUDA module that belongs to this build, in `library_folder` or else beside this binary.
std::string device_module_path(const std::string& library_folder = {});

bool gpu_driver_is_loaded();

// Loads a module for good and starts its device. Throws DeviceError, saying what is missing.
std::unique_ptr<Device> open_device_module(const std::string& path, const DeviceChoice& choice);

}  // namespace fftlift
