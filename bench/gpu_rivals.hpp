#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <string>

#include "base/settings.hpp"
#include "bench/options.hpp"
#include "bench/timer.hpp"

namespace fftlift::bench {

// Returns null if cuFFTW is not installed.
void* open_cufftw();

// Measures cuFFTW and the link's floor. They run in a process of their own, so that fftlift has
// this one to itself as it would a user's program. The two never run at the same time.
class GpuRivals : Resource {
 public:
  struct Results {
    Measurement cufftw;
    Measurement floor;
  };

  // It forks, so it must come before any thread or CUDA.
  GpuRivals(const Options& options, const Settings& settings, const std::string& library_folder);
  ~GpuRivals() override;

  bool has_gpu() const { return greeting_.has_gpu; }
  // Returns the GPU's name, or why there is none.
  std::string device() const { return greeting_.text.data(); }

  Results measure(std::size_t case_index) const;

 private:
  struct Greeting {
    bool has_gpu = false;
    std::array<char, 400> text{};
  };

  void serve(const Options& options, const Settings& settings,
             const std::string& library_folder) const;

  pid_t child_ = 0;
  int socket_ = -1;
  Greeting greeting_;
};

}  // namespace fftlift::bench
