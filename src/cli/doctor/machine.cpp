#include <cstdlib>
#include <fstream>
#include <system_error>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "bench/fftw_contender.hpp"
#include "bench/timer.hpp"
#include "cli/doctor/findings.hpp"
#include "cli/installation.hpp"
#include "device/module.hpp"
#include "fftlift/fftlift.h"
#include "ways/gpu/transfer/page_watch.hpp"

namespace fftlift::cli {
namespace {

// Returns the library, or null. A program needs only the precision that it uses.
void* examine_fftw(Precision precision, const Settings& settings, Findings& findings) {
  const std::string topic = std::string("FFTW, ") + name_of(precision);
  try {
    void* const library = open_fftw(precision, settings.fftw_location);
    const auto* const version =
        find_symbol<const char*>(library, symbol_prefix(precision) + "version");
    findings.add(topic,
                 (version != nullptr ? version + (", " + file_holding(version)) : "found") +
                     (open_fftw_threads(precision, library) != nullptr ? ", with threads"
                                                                       : ", without threads"));
    return library;
  } catch (const Error& error) {
    precision == Precision::f64 ? findings.fail(topic, error.what())
                                : findings.add(topic, error.what());
    return nullptr;
  }
}

bool examine_gpu(const Settings& settings, Findings& findings) {
  try {
    const auto device = open_device_module(device_module_path(library_folder()),
                                           {settings.device, settings.local_rank});
    findings.add("GPU", device->name() + ", " +
                            with_decimals(static_cast<double>(device->free_bytes()) / 1e9, 1) +
                            " GB free");
    std::string release;
    std::ifstream("/sys/module/nvidia/version") >> release;
    findings.add("CUDA", (release.empty() ? "" : release + " ") + device->software());
    return true;
  } catch (const DeviceError& error) {
    findings.add("GPU", std::string("none, so FFTW will do all the work: ") + error.what());
    return false;
  }
}

void examine_pinning(const Settings& settings, Findings& findings) {
  if (!settings.pin) return findings.add("pinning", "switched off by FFTLIFT_PIN");
  try {
    const PageWatch watch([] {});
    findings.add("pinning", "available");
  } catch (const std::system_error& error) {
    findings.add("pinning",
                 std::string("not available (") + error.what() +
                     "), so copies to a GPU take about twice as long. It needs Linux 5.11, "
                     "and a container must allow userfaultfd");
  }
}

struct SelfTest {
  std::size_t calls = 0;
  std::uint64_t gpu_calls = 0;
  std::vector<std::string> errors;  // The worst in each precision.
  std::string failure;
};

// Enough calls to take each case through staging, pinning and replaying. The cases are large enough
// for `repeatable` to choose a GPU, and that mode does not complain if there is none.
SelfTest self_test(const std::vector<std::pair<std::string, void*>>& precisions) {
  constexpr std::size_t calls_of_each = 10;
  setenv("FFTLIFT_ROUTE", "repeatable", 1);
  for (const char* const name : {"FFTLIFT_REPORT", "FFTLIFT_VERIFY"}) unsetenv(name);
  void* const library = open_library(library_name);
  SelfTest found;
  for (const auto& [precision, fftw] : precisions) {
    double worst = 0;
    for (const char* const shape : {"400x360:", "c2r:400x360:", "c2c:256:batch=512:inplace:"}) {
      const bench::Case test = bench::parse_case(shape + precision);
      const bench::Workload workload(test, fftw);
      bench::Timer timer(
          std::make_unique<bench::FftwContender>(library, test, flag::estimate, [] {}), workload);
      timer.take_turn(0, calls_of_each);
      const bench::Measurement result = timer.result();
      if (result.wrong)
        found.failure = test.name + " differs from FFTW by " + number_text(result.error, 2);
      worst = std::max(worst, result.error);
      found.calls += timer.timed_calls();
    }
    found.errors.push_back(number_text(worst, 2) + " in " + precision);
  }
  found.gpu_calls = FFTLIFT_FIND(library, fftlift_gpu_calls)();
  return found;
}

void judge(const SelfTest& test, bool has_gpu, Findings& findings) {
  const std::string count = std::to_string(test.calls) + " transforms";
  if (!test.failure.empty()) {
    findings.fail("self-test", "FAILED: " + test.failure);
  } else if (has_gpu && test.gpu_calls != test.calls) {
    findings.fail("self-test", "FAILED: only " + std::to_string(test.gpu_calls) + " of " + count +
                                   " ran on the GPU");
  } else {
    findings.add("self-test", "passed: " + count + (has_gpu ? " on the GPU" : " on the CPU") +
                                  "; worst errors " + join(test.errors, " and "));
  }
}

}  // namespace

Findings examine_machine() {
  Findings findings;
  findings.add("fftlift", FFTLIFT_VERSION ", " + library_folder() + "/" + library_name);
  std::vector<std::string> complaints;
  const Settings settings =
      parse_settings([](const char* name) { return std::getenv(name); }, complaints);
  for (const std::string& complaint : complaints) findings.fail("settings", complaint);

  std::vector<std::pair<std::string, void*>> precisions;
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    if (void* const fftw = examine_fftw(precision, settings, findings))
      precisions.emplace_back(name_of(precision), fftw);
  }
  // First, or the library would take our look at the GPU for a program's own use of CUDA.
  const SelfTest test = self_test(precisions);
  const bool has_gpu = examine_gpu(settings, findings);
  examine_pinning(settings, findings);
  findings.add("cores", std::to_string(usable_cores(settings.local_ranks)));
  if (!precisions.empty()) judge(test, has_gpu, findings);
  return findings;
}

}  // namespace fftlift::cli
