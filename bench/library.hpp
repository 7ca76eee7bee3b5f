#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "base/settings.hpp"
#include "bench/options.hpp"
#include "bench/timer.hpp"
#include "cli/installation.hpp"
#include "fftlift/fftlift.h"

namespace fftlift::bench {

// Runs a program, and reads its lines of a name and a number.
std::map<std::string, double> numbers_printed_by(const std::string& launcher,
                                                 const std::string& program,
                                                 const std::string& arguments);

// libfftlift.so and the real FFTW behind it, as all cases use them.
class Library {
 public:
  Library(const Options& options, const Settings& settings)
      : options_(options), settings_(settings) {}

  const Options& options() const { return options_; }
  const Settings& settings() const { return settings_; }
  void* fftlift() const { return fftlift_; }
  void* fftw(Precision precision) const;
  std::uint64_t gpu_calls() const { return gpu_calls_(); }
  // Throws Error with the library's message.
  void check(fftlift_status status) const;

  // FFTW's interface in `library`, planned with these threads and the options' time limit.
  std::unique_ptr<Contender> transformer(void* library, const Case& benchmark, int threads,
                                         unsigned flags) const;

  // Gives fftlift the calls that it needs to set up the GPU, try it and pin the arrays.
  void settle(Timer& ours) const;
  // Returns the share of `ours`' timed calls that ran on the GPU.
  double measure(const std::vector<Timer*>& timers, const Timer& ours) const;

 private:
  const Options& options_;
  const Settings& settings_;
  void* const fftlift_ = cli::open_library(cli::library_name);
  decltype(&fftlift_gpu_calls) gpu_calls_ = FFTLIFT_FIND(fftlift_, fftlift_gpu_calls);
};

}  // namespace fftlift::bench
