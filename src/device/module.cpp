#include "device/module.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>

#include "base/loaded_objects.hpp"
#include "base/shared_object.hpp"

namespace fftlift {

// Asking dlopen would search the disk.
bool gpu_driver_is_loaded() {
  const std::vector<LoadedObject> objects = loaded_objects();
  return std::any_of(objects.begin(), objects.end(),
                     [](const LoadedObject& object) { return object.soname == "libcuda.so.1"; });
}

std::unique_ptr<Device> open_device_module(const std::string& library_folder,
                                           const DeviceChoice& choice) {
  const std::string path = library_folder + "/" FFTLIFT_DEVICE_MODULE;
  const auto unavailable = [](const std::string& why) {
    return DeviceError(DeviceError::Severity::device_lost, why);
  };
  if (access(path.c_str(), F_OK) != 0) {
    throw unavailable("fftlift was built without the CUDA toolkit (there is no " + path + ")");
  }
  void* const module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr) {
    const std::string error = loader_error();
    if (error.find("libcuda.so") != std::string::npos)
      throw unavailable("there is no NVIDIA driver (" + error + ")");
    const bool lacks_cufft = error.find("libcufft.so") != std::string::npos;
    throw MissingLibrary("cannot load the CUDA module (" + error + ")" +
                         (lacks_cufft ? ". Put cuFFT's folder on LD_LIBRARY_PATH; NVIDIA's HPC SDK "
                                        "has it under math_libs"
                                      : ""));
  }
  const auto open = find_symbol<decltype(&fftlift_open_device)>(module, "fftlift_open_device");
  if (open == nullptr) throw unavailable(path + " is not a module of fftlift");
  return std::unique_ptr<Device>(open(choice));
}

}  // namespace fftlift
