#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <sstream>
#include <string>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/settings.hpp"
#include "bench/fftw_contender.hpp"
#include "bench/options.hpp"
#include "bench/timer.hpp"
#include "cli/installation.hpp"
#include "fftlift/fftlift.h"

namespace fftlift::bench {

// Runs a program, and reads its lines of a name and a number.
inline std::map<std::string, double> numbers_printed_by(const std::string& launcher,
                                                        const std::string& program,
                                                        const std::string& arguments) {
  // This way the shell sees no odd characters.
  setenv("FFTLIFT_BENCH_PROGRAM", program.c_str(), 1);
  const std::string command = launcher + " \"$FFTLIFT_BENCH_PROGRAM\" " + arguments;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output(popen(command.c_str(), "r"), pclose);
  std::map<std::string, double> numbers;
  for (std::array<char, 200> line{};
       output && std::fgets(line.data(), line.size(), output.get()) != nullptr;) {
    std::string name;
    double number = 0;
    if (std::istringstream(line.data()) >> name >> number) numbers[name] = number;
  }
  return numbers;
}

// Returns one of the C interface's structs, with its defaults.
template <class Struct>
Struct sized() {
  Struct made{};
  made.size = sizeof made;
  return made;
}

// libfftlift.so and the real FFTW behind it, as all cases use them.
class Library {
 public:
  Library(const Options& options, const Settings& settings)
      : options_(options), settings_(settings) {}

  const Options& options() const { return options_; }
  const Settings& settings() const { return settings_; }
  void* fftlift() const { return fftlift_; }
  void* fftw(Precision precision) const { return open_fftw(precision, settings_.fftw_location); }
  std::uint64_t gpu_calls() const { return gpu_calls_(); }
  // Throws Error with the library's message.
  void check(fftlift_status status) const {
    if (status != FFTLIFT_OK) throw Error(FFTLIFT_FIND(fftlift_, fftlift_error_message)());
  }

  // FFTW's interface in `library`, planned with these threads and the options' time limit. Both
  // libraries have the one planner, which is always set up through fftlift.
  std::unique_ptr<Contender> transformer(void* library, const Case& benchmark, int threads,
                                         unsigned flags) const {
    const FftwThreads control(benchmark.shape.precision, fftlift_);
    const auto set_time_limit = find_symbol<void (*)(double)>(
        fftlift_, symbol_prefix(benchmark.shape.precision) + "set_timelimit");
    const double limit = flags == flag::measure ? options_.plan_seconds : -1;
    return std::make_unique<FftwContender>(library, benchmark, flags, [=] {
      control.init_threads();
      control.plan_with_nthreads(threads);
      set_time_limit(limit);
    });
  }

  // Gives fftlift the calls that it needs to set up the GPU, try it and pin the arrays.
  // A pin that serves fewer calls than this has not paid, and would make the next case wait twice
  // as long for its own, if malloc gives it the same address.
  void settle(Timer& ours) const {
    constexpr std::uint64_t calls_to_settle = 30;
    const std::uint64_t before = gpu_calls();
    const double start = now();
    for (std::uint64_t calls = 0; before > 0; ++calls) {
      const std::uint64_t on_gpu = gpu_calls() - before;
      // A GPU that would gain little over the cores is set up only after hundreds of calls.
      const double patience = calls < 256 ? 3 : 0.7;
      if (on_gpu >= calls_to_settle || (calls - on_gpu >= 16 && now() - start > patience)) return;
      ours.take_turn(0, 1);
    }
  }
  // Returns the share of `ours`' timed calls that ran on the GPU.
  double measure(const std::vector<Timer*>& timers, const Timer& ours, int turns = 3) const {
    const std::uint64_t before = gpu_calls();
    measure_in_turns(timers, options_.seconds, turns);
    return std::min(
        1.0, static_cast<double>(gpu_calls() - before) / static_cast<double>(ours.timed_calls()));
  }

 private:
  const Options& options_;
  const Settings& settings_;
  void* const fftlift_ = cli::open_library(cli::library_name);
  decltype(&fftlift_gpu_calls) gpu_calls_ = FFTLIFT_FIND(fftlift_, fftlift_gpu_calls);
};

}  // namespace fftlift::bench
