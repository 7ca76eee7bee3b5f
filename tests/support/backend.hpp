// Where a test program sends its transforms. Its first argument says: cpu, stand-in or gpu.
#pragma once

#include <cstdlib>
#include <string>

namespace fftlift::test {

enum class Backend { cpu, stand_in, gpu };

Backend backend();
inline bool has_device() { return backend() != Backend::cpu; }

// The value of FFTLIFT_ROUTE that forces this backend.
inline const char* backend_route() { return has_device() ? "gpu" : "cpu"; }

// Returns the number of trials that a random test makes.
inline int trials_or(int by_default) {
  const char* const given = std::getenv("FFTLIFT_TEST_TRIALS");
  return given != nullptr ? std::stoi(given) : by_default;
}

// Found from the test program's own place, so that a build folder can be moved.
std::string build_path(const std::string& relative);

// Returns the folder that has libfftlift.so with this backend's device module.
std::string library_folder();

}  // namespace fftlift::test
