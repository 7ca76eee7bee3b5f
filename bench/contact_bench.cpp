#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <future>

#include "base/clock.hpp"
#include "base/file_descriptor.hpp"
#include "base/text.hpp"
#include "bench/contact_case.hpp"
#include "bench/families.hpp"

namespace fftlift::bench {
namespace {

constexpr double tolerance = 1e-6;
constexpr std::size_t fewest_elements_for_memory = 1 << 20;  // Below, page sizes would dominate.
constexpr std::size_t most_elements_for_example = 1 << 21;   // Above, it takes minutes.

// The most that the GPU's free memory falls during `work`, as its driver tells it.
double peak_device_bytes(Device& device, const std::function<void()>& work) {
  const std::size_t before = device.free_bytes();
  auto working = std::async(std::launch::async, work);
  std::size_t least = before;
  do {
    least = std::min(least, device.free_bytes());
  } while (working.wait_for(std::chrono::microseconds(200)) != std::future_status::ready);
  working.get();
  return static_cast<double>(before - least);
}

// Runs the example program on the same case, where a build folder has it. It times itself.
void measure_example(const ContactCase& problem, Row& row) {
  row.times["contact_fftw"] = {};
  const std::string program = cli::library_folder() + "/../examples/contact_fftw";
  if (access(program.c_str(), X_OK) != 0 || problem.gap.size() > most_elements_for_example) return;

  const FileDescriptor file(memfd_create("gap", 0));
  const std::string path = "/proc/self/fd/" + std::to_string(file.number());
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(problem.gap.data()),
             static_cast<std::streamsize>(problem.gap.size() * sizeof(double)));
  const std::size_t solves = std::clamp<std::size_t>(300000 / problem.gap.size(), 1, 20);
  auto printed =
      numbers_printed_by("", program,
                         join({"--grid", std::to_string(problem.mx), std::to_string(problem.my),
                               "--spacing", json_number(problem.spacing), "--gap", path, "--force",
                               join(std::vector(solves, json_number(problem.force)), " ")},
                              " "));
  if (printed.count("solving") == 0) return;
  row.figures["contact_fftw_set_up_seconds"] = printed["set-up"];
  row.times["contact_fftw"].seconds = printed["solving"] / static_cast<double>(solves);
}

class Solver {
 public:
  Solver(const Library& library, const ContactCase& problem)
      : library_(library),
        problem_(problem),
        pressure_(problem.gap.size()),
        displacement_(pressure_) {}

  void create(int route) {
    const fftlift_contact_options options{sizeof options,
                                          problem_.mx,
                                          problem_.my,
                                          problem_.spacing,
                                          0,
                                          {ContactCase::shear_modulus},
                                          {ContactCase::poisson_ratio},
                                          nullptr,
                                          0,
                                          route};
    fftlift_contact* made = nullptr;
    library_.check(FFTLIFT_FIND(solvers_, fftlift_contact_create)(&made, &options));
    solver_.reset(made);
  }

  // Like the example, a timed solve does not ask for the displacement.
  void solve(bool with_displacement) {
    const fftlift_contact_load load{sizeof load, problem_.force, FFTLIFT_GIVEN_FORCE, 0, 0, 0,
                                    nullptr,     nullptr};
    library_.check(solve_(solver_.get(), problem_.gap.data(), &load, pressure_.data(),
                          with_displacement ? displacement_.data() : nullptr, &result_));
  }

  // The first solve is checked, and the timed ones must give the same bits.
  Measurement measure() {
    const double error = problem_.error(pressure_, displacement_, result_.approach);
    Measurement measured{NAN, error, !(error <= tolerance)};
    const std::vector<double> first = pressure_;
    const int first_side = result_.on_gpu;
    std::vector<double> samples;
    for (const double start = now();
         samples.empty() || now() - start < library_.options().seconds;) {
      std::fill(pressure_.begin(), pressure_.end(), -1);
      const double before = now();
      solve(false);
      samples.push_back(now() - before);
      measured.wrong |= result_.on_gpu == first_side && pressure_ != first;
    }
    measured.seconds = median_of(samples);
    return measured;
  }

  const fftlift_contact_result& result() const { return result_; }

 private:
  const Library& library_;
  const ContactCase& problem_;
  std::vector<double> pressure_;
  std::vector<double> displacement_;
  fftlift_contact_result result_{sizeof result_, 0, 0, 0, 0, 0, 0};
  void* const solvers_ = cli::open_library(cli::solvers_library_name);
  decltype(&fftlift_contact_solve) solve_ = FFTLIFT_FIND(solvers_, fftlift_contact_solve);
  std::unique_ptr<fftlift_contact, decltype(&fftlift_contact_destroy)> solver_{
      nullptr, FFTLIFT_FIND(solvers_, fftlift_contact_destroy)};
};

}  // namespace

Row measure_contact(const Library& library, const Case& benchmark, Device* device) {
  const ContactCase problem(library, benchmark);
  Row row{benchmark, {}, {}};
  Solver solver(library, problem);
  const auto first_solve = [&] {
    const double start = now();
    // A small solver would wait for more work before it took to the GPU.
    solver.create(device != nullptr ? FFTLIFT_ROUTE_GPU : FFTLIFT_ROUTE_DEFAULT);
    row.figures["set_up_seconds"] = now() - start;
    solver.solve(true);
  };
  if (device != nullptr && problem.gap.size() >= fewest_elements_for_memory) {
    const double bytes = peak_device_bytes(*device, first_solve);
    row.figures["device_bytes_per_element"] = bytes / static_cast<double>(problem.gap.size());
  } else {
    first_solve();
  }
  row.times["fftlift"] = solver.measure();
  row.figures["iterations"] = solver.result().iterations;
  row.figures["gpu_share"] = solver.result().on_gpu;
  measure_example(problem, row);
  return row;
}

}  // namespace fftlift::bench
