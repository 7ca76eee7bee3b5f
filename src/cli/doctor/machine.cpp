#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <random>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/doctor/findings.hpp"
#include "cli/installation.hpp"
#include "device/module.hpp"
#include "fftlift/fftlift.h"
#include "problem/accuracy.hpp"
#include "report/statistics.hpp"
#include "ways/gpu/transfer/page_watch.hpp"
#include "ways/own/fftw.hpp"

namespace fftlift::cli {
namespace {

// Returns the library, or null. A program needs only the precision that it uses.
void* examine_fftw(Precision precision, const Settings& settings, bool needed, Findings& findings) {
  const std::string topic = std::string("FFTW, ") + name_of(precision);
  try {
    void* const library = open_fftw(precision, settings.fftw_location);
    const auto* const version =
        find_symbol<const char*>(library, symbol_prefix(precision) + "version");
    findings.add(topic, (version != nullptr ? version + (", " + file_holding(version)) : "found") +
                            (is_mkl(library) || open_fftw_threads(precision, library) != nullptr
                                 ? ", with threads"
                                 : ", without threads"));
    return library;
  } catch (const Error& error) {
    needed ? findings.fail(topic, error.what()) : findings.add(topic, error.what());
    return nullptr;
  }
}

// Asks the driver itself, since our module may be what is at fault.
bool gpu_is_there() {
  constexpr int only_a_stub = 34;
  constexpr int no_device = 100;
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (driver == nullptr) return access("/dev/nvidiactl", F_OK) == 0;
  const int status = find_symbol<int (*)(unsigned)>(driver, "cuInit")(0);
  return status != no_device && status != only_a_stub;
}

bool examine_gpu(const Settings& settings, Findings& findings) {
  try {
    const auto device =
        open_device_module(library_folder(), {settings.device, settings.local_rank});
    findings.add("GPU", device->name() + ", " +
                            with_decimals(static_cast<double>(device->free_bytes()) / 1e9, 1) +
                            " GB free");
    std::string release;
    std::ifstream("/sys/module/nvidia/version") >> release;
    findings.add("CUDA", (release.empty() ? "" : release + " ") + device->software());
    return true;
  } catch (const DeviceError& error) {
    const std::string outcome = std::string(", so the CPU will do all the work: ") + error.what();
    gpu_is_there() ? findings.fail("GPU", "there is one, but fftlift cannot use it" + outcome)
                   : findings.add("GPU", "none" + outcome);
    return false;
  }
}

void examine_pinning(const Settings& settings, Findings& findings) {
  if (!settings.pin) return findings.add("pinning", "switched off by FFTLIFT_PIN");
  try {
    PageWatch watch([] {});
    const Memory array = allocate_on_host(8 * mebibyte);
    const AddressRange pages = AddressRange::of(array.get(), 8 * mebibyte);
    *array = std::byte{1};
    const MappingsUnder mappings = mappings_under(pages);
    if (mappings.parts.empty() || !watch.watch(0, pages, mappings) ||
        watch.verdict(0) != PageWatch::Verdict::unchanged)
      throw Error("userfaultfd cannot watch an array");
    madvise(array.get(), pages.bytes(), MADV_DONTNEED);
    if (!watch.known_lost(0)) throw Error("userfaultfd does not report freed pages");
    findings.add("pinning", "available");
  } catch (const Error& error) {
    findings.add("pinning",
                 std::string("not available (") + error.what() +
                     "), so copies to a GPU take about twice as long. It needs Linux 5.19, "
                     "and a container must allow userfaultfd");
  }
}

struct SelfTest {
  std::size_t calls = 0;
  std::uint64_t gpu_calls = 0;
  std::vector<std::string> errors;  // It has the worst error in each precision.
  std::string failure;
};

// Returns the worst error of these calls, each on new numbers.
template <class Real>
double worst_error(const Problem& problem, const Fftw& ours, const Fftw& fftw, std::size_t calls) {
  const auto reals = static_cast<std::size_t>(2 * points_of(problem));
  std::array<std::vector<Real>, 4> arrays;
  arrays.fill(std::vector<Real>(reals));
  const auto pair = [&](std::size_t first) {
    return Arrays{arrays.at(first).data(), arrays.at(problem.in_place ? first : first + 1).data()};
  };
  FftwPlan tested = ours.plan(problem, pair(0), flag::estimate);
  FftwPlan trusted = fftw.plan(problem, pair(2), flag::estimate);
  std::minstd_rand random(1);
  double worst = 0;
  for (std::size_t call = 0; call < calls; ++call) {
    for (Real& value : arrays[0]) value = static_cast<Real>(random()) / Real{1 << 30} - 1;
    arrays[2] = arrays[0];
    ours.execute(tested);
    fftw.execute(trusted);
    const auto check =
        compare(problem.precision, pair(0).out, pair(2).out, reals * sizeof(Real), 0);
    worst = std::max(worst, check.value().error);
  }
  ours.destroy_plan(tested);
  fftw.destroy_plan(trusted);
  return worst;
}

// Enough calls to take each case through staging, pinning and replaying. The cases are large enough
// for `repeatable` to choose a GPU, and that mode does not complain if there is none.
SelfTest self_test(const std::vector<std::pair<Precision, void*>>& precisions) {
  constexpr std::size_t calls_of_each = 10;
  setenv("FFTLIFT_ROUTE", "repeatable", 1);
  for (const char* const name : {"FFTLIFT_REPORT", "FFTLIFT_VERIFY"}) unsetenv(name);
  void* const library = open_library(library_name);
  SelfTest found;
  for (const auto& [precision, fftw] : precisions) {
    const bool wide = precision == Precision::f64;
    double worst = 0;
    for (Problem problem : {dense_problem(precision, Kind::r2c, {400, 360}),
                            dense_problem(precision, Kind::c2r, {400, 360}),
                            dense_problem(precision, Kind::c2c, {256}, 512)}) {
      problem.in_place = problem.kind == Kind::c2c;
      const double error =
          (wide ? worst_error<double> : worst_error<float>)(problem, {precision, library},
                                                            {precision, fftw}, calls_of_each);
      if (error > (wide ? 4e-15 : 2e-6))
        found.failure = label_of(problem, Operation::transform) + " differs from FFTW by " +
                        number_text(error, 2);
      worst = std::max(worst, error);
      found.calls += calls_of_each;
    }
    found.errors.push_back(number_text(worst, 2) + " in " + name_of(precision));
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

Findings examine_machine(bool needs_fftw) {
  Findings findings;
  findings.add("fftlift", FFTLIFT_VERSION ", " + library_folder() + "/" + library_name);
  std::vector<std::string> complaints;
  const Settings settings = parse_settings(getenv, complaints);
  for (const std::string& complaint : complaints) findings.fail("settings", complaint);

  std::vector<std::pair<Precision, void*>> precisions;
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    if (void* const fftw =
            examine_fftw(precision, settings, needs_fftw && precision == Precision::f64, findings))
      precisions.emplace_back(precision, fftw);
  }
  // First, or the library would take our look at the GPU for a program's own use of CUDA.
  const SelfTest test = self_test(precisions);
  const bool has_gpu = examine_gpu(settings, findings);
  examine_pinning(settings, findings);
  findings.add("memory", with_decimals(static_cast<double>(available_host_bytes()) / 1e9, 1) +
                             " GB available");
  findings.add("cores", std::to_string(usable_cores(settings.local_ranks)));
  if (!precisions.empty()) judge(test, has_gpu, findings);
  return findings;
}

}  // namespace fftlift::cli
