#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <complex>
#include <fstream>
#include <random>

#include "base/clock.hpp"
#include "base/file_descriptor.hpp"
#include "base/text.hpp"
#include "bench/device_memory.hpp"
#include "bench/families.hpp"
#include "fftlift/contact.h"
#include "solvers/contact/compliance.hpp"

namespace fftlift::bench {
namespace {

using contact::pi;

constexpr double tolerance = 1e-6;
// With more elements, the example takes minutes.
constexpr std::size_t most_elements_for_example = 1 << 21;

// Steel on steel under a given force, in mm and N: a wheel on a rail, or a rough surface.
struct ContactCase {
  static constexpr double shear_modulus = 82000;
  static constexpr double poisson_ratio = 0.28;
  static constexpr double modulus = shear_modulus / (1 - poisson_ratio);

  ContactCase(const Library& library, const Case& benchmark)
      : mx(benchmark.shape.n[1]), my(benchmark.shape.n[0]) {
    benchmark.rough ? make_rough(library, benchmark.shape) : make_wheel();
  }

  // How far a solution is from the conditions of contact, the force, and a direct sum for the
  // displacement under the peak. All are relative.
  double error(const std::vector<double>& pressure, const std::vector<double>& displacement,
               double approach) const {
    const std::int64_t peak = std::max_element(pressure.begin(), pressure.end()) - pressure.begin();
    const auto offset = [](std::int64_t a, std::int64_t b) { return static_cast<double>(a - b); };
    double worst_gap = 0;
    double sum = 0;
    double under_peak = 0;
    for (std::size_t i = 0; i < gap.size(); ++i) {
      const double deformed = gap[i] - approach + displacement[i];
      if (!(pressure[i] >= 0) || std::isnan(deformed)) return INFINITY;
      worst_gap = std::max(worst_gap, pressure[i] > 0 ? std::abs(deformed) : -deformed);
      if (pressure[i] == 0) continue;
      const auto at = static_cast<std::int64_t>(i);
      sum += pressure[i];
      under_peak +=
          pressure[i] * contact::half_space_influence(offset(at % mx, peak % mx),
                                                      offset(at / mx, peak / mx), spacing, spacing);
    }
    return std::max(
        {worst_gap / approach, std::abs(sum * spacing * spacing / force - 1),
         std::abs(under_peak / (pi * modulus) / displacement[static_cast<std::size_t>(peak)] - 1)});
  }

  std::int64_t mx, my;
  double spacing = 0;
  double force = 0;
  std::vector<double> gap;

 private:
  // The patch is about 12 by 15 mm in an area of 16 by 18.
  void make_wheel() {
    spacing = std::max(16 / static_cast<double>(mx), 18 / static_cast<double>(my));
    force = 1e5;
    const auto from_middle = [&](std::int64_t i, std::int64_t n) {
      return (static_cast<double>(i) - static_cast<double>(n - 1) / 2) * spacing;
    };
    for (std::int64_t j = 0; j < my; ++j) {
      for (std::int64_t i = 0; i < mx; ++i) {
        gap.push_back(std::pow(from_middle(i, mx), 2) / (2 * 400) +
                      std::pow(from_middle(j, my), 2) / (2 * 500));
      }
    }
  }

  // Self-affine with a Hurst exponent of 0.8, from 8 elements to an eighth of the grid. About a
  // tenth of it comes into contact.
  void make_rough(const Library& library, const FftShape& grid) {
    constexpr double slope = 0.02;
    const auto nx = static_cast<double>(mx);
    const auto ny = static_cast<double>(my);
    spacing = 1e-3;
    force = 0.05 * slope * modulus * nx * ny * spacing * spacing;

    const std::int64_t width = mx / 2 + 1;
    std::vector<std::complex<double>> waves(static_cast<std::size_t>(width * my));
    std::minstd_rand random(1);
    double slopes = 0;
    for (std::int64_t j = 0; j < my; ++j) {
      for (std::int64_t i = 1; i <= mx / 8; ++i) {
        const double k =
            std::hypot(static_cast<double>(i) / nx, static_cast<double>(std::min(j, my - j)) / ny);
        if (k > 0.125) continue;
        const double amplitude = std::pow(std::max(k, 8 / std::max(nx, ny)), -1.8);
        waves[static_cast<std::size_t>(j * width + i)] =
            std::polar(amplitude, 2 * pi * static_cast<double>(random()) / 0x1p31);
        slopes += 2 * std::pow(2 * pi * k * amplitude / spacing, 2);
      }
    }
    Case synthesis{"", grid};
    synthesis.shape.kind = Kind::c2r;
    synthesis.replan = true;
    gap.resize(static_cast<std::size_t>(mx * my));
    library.transformer(library.fftw(Precision::f64), synthesis, 1, flag::estimate)
        ->transform(waves.data(), gap.data());
    const double lowest = *std::min_element(gap.begin(), gap.end());
    for (double& h : gap) h = slopes > 0 ? (h - lowest) * slope / std::sqrt(slopes) : 0;
  }
};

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
  auto printed = numbers_printed_by(
      "", program,
      join({"--grid", std::to_string(problem.mx), std::to_string(problem.my), "--spacing",
            number_text(problem.spacing, 9), "--gap", path, "--force",
            join(std::vector(solves, number_text(problem.force, 9)), " ")},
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
    fftlift_contact_options options{
        sizeof options, problem_.mx, problem_.my, problem_.spacing, 0, {}, {}, nullptr, 0, route};
    options.shear_modulus[0] = ContactCase::shear_modulus;
    options.poisson_ratio[0] = ContactCase::poisson_ratio;
    fftlift_contact* made = nullptr;
    library_.check(FFTLIFT_FIND(solvers_, fftlift_contact_create)(&made, &options));
    solver_.reset(made);
  }

  // Like the example, a timed solve does not ask for the displacement.
  void solve(bool with_displacement) {
    const fftlift_contact_load load{
        sizeof load, problem_.force, FFTLIFT_GIVEN_FORCE, 0, 0, 0, nullptr, nullptr, 0, nullptr};
    library_.check(solve_(solver_.get(), problem_.gap.data(), &load, pressure_.data(),
                          with_displacement ? displacement_.data() : nullptr, &result_));
  }

  // The first solve is checked, and the timed ones must give the same bits.
  Measurement measure() {
    const double error = problem_.error(pressure_, displacement_, result_.approach);
    Measurement measured{NAN, error, !(error <= tolerance)};
    const std::vector<double> first = pressure_;
    const int first_on_gpu = result_.on_gpu;
    std::vector<double> samples;
    for (const double start = now();
         samples.empty() || now() - start < library_.options().seconds;) {
      std::fill(pressure_.begin(), pressure_.end(), -1);
      const double before = now();
      solve(false);
      samples.push_back(now() - before);
      measured.wrong |= result_.on_gpu == first_on_gpu && pressure_ != first;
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
  fftlift_contact_result result_ = sized<fftlift_contact_result>();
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
  note_device_memory(row, device, problem.gap.size(), first_solve);
  row.times["fftlift"] = solver.measure();
  row.figures["iterations"] = solver.result().iterations;
  row.figures["gpu_share"] = solver.result().on_gpu;
  measure_example(problem, row);
  return row;
}

}  // namespace fftlift::bench
