#include "bench/library.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "bench/fftw_contender.hpp"

namespace fftlift::bench {

std::map<std::string, double> numbers_printed_by(const std::string& launcher,
                                                 const std::string& program,
                                                 const std::string& arguments) {
  setenv("FFTLIFT_BENCH_PROGRAM", program.c_str(), 1);  // So that the shell sees no odd characters.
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

void* Library::fftw(Precision precision) const {
  return open_fftw(precision, settings_.fftw_location);
}

void Library::check(fftlift_status status) const {
  if (status != FFTLIFT_OK) throw Error(FFTLIFT_FIND(fftlift_, fftlift_error_message)());
}

// FFTW's planner is the same one behind fftlift, so it is always set up through fftlift.
std::unique_ptr<Contender> Library::transformer(void* library, const Case& benchmark, int threads,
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

// A pin that serves fewer calls than this has not paid, and would make the next case wait twice as
// long for its own, if malloc gives it the same address.
void Library::settle(Timer& ours) const {
  constexpr std::uint64_t calls_to_settle = 30;
  const std::uint64_t before = gpu_calls();
  const double start = now();
  for (std::uint64_t calls = 0; before > 0; ++calls) {
    const std::uint64_t on_gpu = gpu_calls() - before;
    if (on_gpu >= calls_to_settle || (calls - on_gpu >= 16 && now() - start > 0.25)) return;
    ours.take_turn(0, 1);
  }
}

double Library::measure(const std::vector<Timer*>& timers, const Timer& ours) const {
  const std::uint64_t before = gpu_calls();
  measure_in_turns(timers, options_.seconds);
  return std::min(
      1.0, static_cast<double>(gpu_calls() - before) / static_cast<double>(ours.timed_calls()));
}

}  // namespace fftlift::bench
