#include "cli/bench/bench.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "base/clock.hpp"
#include "base/cores.hpp"
#include "base/error.hpp"
#include "cli/bench/fftw_contender.hpp"
#include "cli/bench/gpu_rivals.hpp"
#include "cli/bench/results.hpp"
#include "fftlift/fftlift.h"

namespace fftlift::bench {
namespace {

// A build folder always has "lib", whatever an installation calls it.
std::string library_folder() {
  const std::string installed = own_folder() + "/" FFTLIFT_BIN_TO_LIB;
  return access((installed + "/libfftlift.so.0").c_str(), F_OK) == 0 ? installed
                                                                     : own_folder() + "/../lib";
}

// Opened privately, so that it does not come between this program and the real FFTW.
void* open_fftlift() {
  void* const library =
      dlopen((library_folder() + "/libfftlift.so.0").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error("cannot load the library: " + loader_error());
  return library;
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.rfind("model name", 0) == 0) return line.substr(line.find(':') + 2);
  }
  return "CPU";
}

// Measures the contenders that run in this process.
class Session {
 public:
  Session(const Options& options, const Settings& settings)
      : options_(options), settings_(settings) {}

  // Transforms until fftlift uses the GPU, and returns how long that took.
  double wait_for_gpu() const {
    const Case large = parse_case("1024x1024");
    const Workload workload(large, real_fftw(large));
    Timer timer(contender(fftlift_, large, 1, flag::estimate), workload);
    const double start = now();
    while (gpu_calls_() == 0 && now() - start < 20) timer.take_turn(0, 1);
    return gpu_calls_() > 0 ? now() - start : NAN;
  }

  void measure(Row& row, int cores) const {
    const Case& benchmark = row.benchmark;
    void* const fftw = real_fftw(benchmark);
    const Workload workload(benchmark, fftw);
    // Programs that plan on every call cannot afford to measure.
    const unsigned flags = benchmark.replan ? flag::estimate : flag::measure;
    Timer one(contender(fftw, benchmark, 1, flags), workload);
    Timer all(contender(fftw, benchmark, cores, flags), workload);
    Timer ours(contender(fftlift_, benchmark, options_.fftw_threads, flags), workload);

    if (gpu_calls_() > 0) settle(ours);
    const std::uint64_t before = gpu_calls_();
    measure_in_turns({&one, &all, &ours}, options_.seconds);
    row.fftw = one.result();
    row.fftw_all_cores = all.result();
    row.fftlift = ours.result();
    row.gpu_share = std::min(
        1.0, static_cast<double>(gpu_calls_() - before) / static_cast<double>(ours.timed_calls()));
  }

 private:
  // Gives fftlift the calls that it needs to build the GPU's plan, try it and pin the arrays.
  void settle(Timer& ours) const {
    constexpr std::uint64_t calls_to_settle = 9;
    const std::uint64_t before = gpu_calls_();
    const double start = now();
    for (int calls = 0;
         gpu_calls_() - before < calls_to_settle && (calls < 16 || now() - start < 0.25); ++calls) {
      ours.take_turn(0, 1);
    }
  }

  void* real_fftw(const Case& benchmark) const {
    return open_fftw(benchmark.shape.precision, settings_.fftw_location);
  }

  // FFTW's planner is the same one behind fftlift, so it is always set up through fftlift.
  std::unique_ptr<Contender> contender(void* library, const Case& benchmark, int threads,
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

  const Options& options_;
  const Settings& settings_;
  void* const fftlift_ = open_fftlift();
  decltype(&fftlift_gpu_calls) gpu_calls_ =
      find_symbol<decltype(&fftlift_gpu_calls)>(fftlift_, "fftlift_gpu_calls");
};

void show_progress(const std::string& text) {
  if (isatty(STDERR_FILENO) != 0) {
    std::fprintf(stderr, "\r\033[K%s", text.c_str());
  } else if (!text.empty()) {
    std::fprintf(stderr, "%s\n", text.c_str());
  }
}

void write_if_named(const std::string& file, const std::string& text, std::ios::openmode mode) {
  if (!file.empty() && !(std::ofstream(file, mode) << text << std::flush)) {
    throw Error("cannot write " + file + ": " + std::strerror(errno));
  }
}

}  // namespace

int run(const std::vector<std::string>& arguments) {
  const Options options = parse_options(arguments);
  if (options.help) return std::fputs(usage, stdout) < 0 ? 1 : 0;
  for (const auto& file : {options.json_file, options.csv_file})
    write_if_named(file, "", std::ios::app);

  std::vector<std::string> left_to_the_library;
  const Settings settings =
      parse_settings([](const char* name) { return std::getenv(name); }, left_to_the_library);
  const GpuRivals rivals(options, settings, library_folder());
  const Session session(options, settings);
  Results results{rivals.device(),         rivals.has_gpu(),     cpu_name(), usable_cores(1),
                  name_of(settings.route), options.plan_seconds, NAN,        {}};
  if (rivals.has_gpu() && settings.route != RouteMode::cpu) {
    show_progress("starting the GPU");
    results.takeover_seconds = session.wait_for_gpu();
  }

  for (const Case& benchmark : options.cases) {
    const std::size_t index = results.rows.size();
    show_progress("[" + std::to_string(index + 1) + "/" + std::to_string(options.cases.size()) +
                  "] " + benchmark.name);
    const auto [cufftw, floor] = rivals.measure(index);
    session.measure(results.rows.emplace_back(Row{benchmark, {}, {}, cufftw, floor, {}}),
                    results.cores);
  }
  show_progress("");

  std::fputs(as_table(results).c_str(), stdout);
  write_if_named(options.json_file, as_json(results), std::ios::trunc);
  write_if_named(options.csv_file, as_csv(results), std::ios::trunc);
  const auto wrong = [](const Row& row) { return row.fftlift.wrong; };
  return std::any_of(results.rows.begin(), results.rows.end(), wrong) ? 1 : 0;
}

}  // namespace fftlift::bench
