// `fftlift bench`. Its exit status is not 0 if fftlift gave a wrong result.

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "base/clock.hpp"
#include "base/cores.hpp"
#include "base/error.hpp"
#include "bench/families.hpp"
#include "device/module.hpp"

namespace fftlift::bench {
namespace {

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.rfind("model name", 0) == 0) return line.substr(line.find(':') + 2);
  }
  return "CPU";
}

// Transforms until fftlift uses the GPU, and returns how long that took.
double wait_for_gpu(const Library& library) {
  const Case large = parse_case("1024x1024");
  const Workload workload(large, library.fftw(Precision::f64));
  Timer timer(library.transformer(library.fftlift(), large, 1, flag::estimate), workload);
  const double start = now();
  while (library.gpu_calls() == 0 && now() - start < 20) timer.take_turn(0, 1);
  return library.gpu_calls() > 0 ? now() - start : NAN;
}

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

int run(const Options& options) {
  for (const auto& file : {options.json_file, options.csv_file})
    write_if_named(file, "", std::ios::app);

  std::vector<std::string> left_to_the_library;
  const Settings settings = parse_settings(getenv, left_to_the_library);
  const GpuRivals rivals(options, settings, cli::library_folder());
  const Library library(options, settings);
  Results results{rivals.device(),         rivals.has_gpu(),     cpu_name(), usable_cores(1),
                  name_of(settings.route), options.plan_seconds, NAN,        {}};
  for (const Rival& rival : options.rivals) results.rivals.push_back(rival.name);
  if (rivals.has_gpu() && settings.route != RouteMode::cpu) {
    show_progress("starting the GPU");
    results.takeover_seconds = wait_for_gpu(library);
  }
  // After fftlift's own start, which would otherwise take this for another user of CUDA.
  const auto device =
      library.gpu_calls() > 0
          ? open_device_module(cli::library_folder(), {settings.device, settings.local_rank})
          : nullptr;

  for (const Case& benchmark : options.cases) {
    const std::size_t index = results.rows.size();
    show_progress("[" + std::to_string(index + 1) + "/" + std::to_string(options.cases.size()) +
                  "] " + benchmark.name);
    if (benchmark.family == Family::transform) {
      results.rows.push_back(
          measure_transform(library, benchmark, results.cores, rivals.measure(index)));
    } else {
      const std::map<Family, decltype(&measure_contact)> measures{
          {Family::device, measure_on_device}, {Family::convolution, measure_convolution},
          {Family::contact, measure_contact},  {Family::friction, measure_friction},
          {Family::dfti, measure_dfti},        {Family::mpi, measure_mpi},
          {Family::five_point, measure_grid},  {Family::jacobi, measure_grid},
          {Family::acoustics, measure_grid},   {Family::core, measure_on_one_core}};
      results.rows.push_back(measures.at(benchmark.family)(library, benchmark, device.get()));
    }
  }
  show_progress("");

  std::fputs(as_table(results).c_str(), stdout);
  write_if_named(options.json_file, as_json(results), std::ios::trunc);
  write_if_named(options.csv_file, as_csv(results), std::ios::trunc);
  const auto wrong = [](const Row& row) { return row.has_wrong_result(); };
  return std::any_of(results.rows.begin(), results.rows.end(), wrong) ? 1 : 0;
}

}  // namespace
}  // namespace fftlift::bench

int main(int argc, char** argv) {
  try {
    return fftlift::bench::run(fftlift::bench::read_options(argc, argv));
  } catch (const std::exception& error) {
    fftlift::stop(error.what());
  }
}
