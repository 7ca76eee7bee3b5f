// The five-point solver and the acoustic stepper.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/clock.hpp"
#include "base/numbers.hpp"
#include "bench/families.hpp"
#include "fftlift/acoustics.h"
#include "fftlift/five_point.h"

namespace fftlift::bench {
namespace {

constexpr double half_turn = 3.14159265358979323846;

template <class Work>
double median_seconds(double seconds, std::size_t least_samples, Work work) {
  std::vector<double> samples;
  for (const double start = now(); samples.size() < least_samples || now() - start < seconds;) {
    const double before = now();
    work();
    samples.push_back(now() - before);
  }
  return median_of(samples);
}

// Returns the bytes that CUDA's own copy reads and writes each second.
double copy_bandwidth(Device& device) {
  constexpr std::size_t bytes = 1024 * mebibyte;
  const Memory from = device.allocate(bytes);
  const Memory to = device.allocate(bytes);
  const auto stream = device.make_stream();
  std::vector<double> samples(7);
  for (double& sample : samples)
    sample = stream->time_work([&] { stream->copy(to.get(), from.get(), bytes); });
  return 2 * bytes / median_of(samples);
}

template <class Real>
class GridBench {
 public:
  GridBench(const Library& library, const Case& benchmark, Device* device)
      : library_(library), row_{benchmark, {}, {}}, device_(device) {}

  Row measure() {
    row_.benchmark.family == Family::acoustics ? measure_acoustics() : measure_five_point();
    return row_;
  }

 private:
  using Values = std::vector<Real>;
  static constexpr bool wide = sizeof(Real) == sizeof(double);
  static constexpr int precision = wide ? FFTLIFT_DOUBLE : FFTLIFT_SINGLE;
  template <class Handle>
  using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

  template <class At>
  Values grid_of(At at) const {
    Values values;
    for (std::int64_t j = 0; j < ny_; ++j) {
      for (std::int64_t i = 0; i < nx_; ++i) values.push_back(static_cast<Real>(at(i, j)));
    }
    return values;
  }

  static double distance(const Values& found, const Values& exact, double factor = 1) {
    double error = 0;
    double size = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      error += std::pow(found[i] - factor * exact[i], 2);
      size += std::pow(exact[i], 2);
    }
    return std::sqrt(error / size);
  }

  // A mode of the Poisson matrix, or with `cosine` of a rigid room.
  Values mode(double kx, double ky, bool cosine) const {
    const auto wave = [&](double k, std::int64_t i) {
      return cosine ? std::cos(k * (static_cast<double>(i) + 0.5))
                    : std::sin(k * static_cast<double>(i + 1));
    };
    return grid_of([&](std::int64_t i, std::int64_t j) { return wave(kx, i) * wave(ky, j); });
  }

  Values poisson_times(const Values& x) const {
    const auto at = [&](std::int64_t i, std::int64_t j) -> double {
      return i >= 0 && j >= 0 && i < nx_ && j < ny_ ? x[static_cast<std::size_t>(j * nx_ + i)] : 0;
    };
    return grid_of([&](std::int64_t i, std::int64_t j) {
      return 4 * at(i, j) - at(i - 1, j) - at(i + 1, j) - at(i, j - 1) - at(i, j + 1);
    });
  }

  Owned<fftlift_five_point> factored(int route) {
    const Values centre(points_, 4);
    const Values coupling(points_, -1);
    fftlift_five_point_options options{sizeof options, nx_,     ny_,   {}, {}, {}, {},
                                       precision,      method_, route, 0};
    options.centre = centre.data();
    options.east = options.north = coupling.data();
    fftlift_five_point* made = nullptr;
    const double start = now();
    library_.check(FFTLIFT_FIND(solvers_, fftlift_five_point_create)(&made, &options));
    if (route == route_) row_.figures["set_up_seconds"] = now() - start;
    return {made, FFTLIFT_FIND(solvers_, fftlift_five_point_destroy)};
  }

  // Solves to the default tolerance, or else for so many iterations.
  Measurement solve(fftlift_five_point* solver, const Values& b, Values& x, std::int64_t iterations,
                    std::size_t samples) {
    const fftlift_five_point_control control{sizeof control,         0,       iterations, 0,
                                             iterations > 0 ? 1 : 0, nullptr, nullptr};
    const auto call = FFTLIFT_FIND(solvers_, fftlift_five_point_solve);
    return {median_seconds(samples > 1 ? library_.options().seconds : 0, samples, [&] {
      library_.check(call(solver, b.data(), x.data(), &control, &result_));
    })};
  }

  void measure_five_point() {
    const auto solver = factored(route_);
    if (method_ == FFTLIFT_METHOD_JACOBI) return measure_jacobi(solver.get());
    const Values exact = grid_of([&](std::int64_t i, std::int64_t j) {
      const double x = static_cast<double>(i + 1) / static_cast<double>(nx_ + 1);
      const double y = static_cast<double>(j + 1) / static_cast<double>(ny_ + 1);
      return x * (x - 1) * y * (y - 1) * std::exp(x * y);
    });
    const Values b = poisson_times(exact);
    const auto checked = [&](fftlift_five_point* on, std::size_t samples) {
      Values x(points_);
      Measurement measured = solve(on, b, x, 0, samples);
      measured.error = distance(x, exact);
      measured.wrong = !(measured.error < (wide ? 1e-4 : 0.1));
      return measured;
    };
    row_.times["fftlift"] = checked(solver.get(), 5);
    row_.figures["iterations"] = result_.iterations;
    row_.figures["gpu_share"] = result_.on_gpu;
    if (method_ != FFTLIFT_METHOD_RRB) return;

    // If M 1 = S 1, the first iteration solves S x = S 1.
    const Values ones(points_, 1);
    Values x(points_);
    solve(solver.get(), poisson_times(ones), x, 1, 1);
    row_.figures["row_sum_error"] = distance(x, ones);
    if (device_ != nullptr)
      row_.times["cpu"] = checked(factored(FFTLIFT_ROUTE_CPU).get(), points_ < 2000000 ? 3 : 1);
  }

  // A sweep's time is the difference between solves with many and with few, which have the same
  // copies.
  void measure_jacobi(fftlift_five_point* solver) {
    const std::int64_t few = device_ != nullptr ? 100 : 2;
    const std::int64_t many = 6 * few;
    const double kx = 3 * half_turn / static_cast<double>(nx_ + 1);
    const double ky =
        std::ceil(static_cast<double>(ny_) / 40) * half_turn / static_cast<double>(ny_ + 1);
    const Values exact = mode(kx, ky, false);
    const Values b = poisson_times(exact);
    Values x(points_);
    const double with_few = solve(solver, b, x, few, 3).seconds;
    const double seconds =
        (solve(solver, b, x, many, 3).seconds - with_few) / static_cast<double>(many - few);
    record_steps(seconds, distance(x, exact, 1 - std::pow((std::cos(kx) + std::cos(ky)) / 2, many)),
                 6);
    row_.figures["gpu_share"] = result_.on_gpu;
  }

  void measure_acoustics() {
    constexpr double dt = 0.5;
    const std::int64_t steps = device_ != nullptr ? 200 : 5;
    const Values ones(points_, 1);
    const std::array<std::int64_t, 2> receiver{nx_ / 2, ny_ / 2};
    const fftlift_acoustics_options options{
        sizeof options,  nx_, ny_,       1,     1, dt, ones.data(), ones.data(), 0, 1, nullptr,
        receiver.data(), {},  precision, route_};
    fftlift_acoustics* made = nullptr;
    const double start = now();
    library_.check(FFTLIFT_FIND(solvers_, fftlift_acoustics_create)(&made, &options));
    row_.figures["set_up_seconds"] = now() - start;
    const Owned<fftlift_acoustics> room(made, FFTLIFT_FIND(solvers_, fftlift_acoustics_destroy));

    const double kx =
        std::ceil(static_cast<double>(nx_) / 9) * half_turn / static_cast<double>(nx_);
    const double ky =
        std::ceil(static_cast<double>(ny_) / 7) * half_turn / static_cast<double>(ny_);
    const Values first = mode(kx, ky, true);
    library_.check(
        FFTLIFT_FIND(solvers_, fftlift_acoustics_set)(made, first.data(), nullptr, nullptr));
    Values trace(static_cast<std::size_t>(steps));
    double done = 0;
    const std::uint64_t gpu_calls = library_.gpu_calls();
    const double seconds = median_seconds(library_.options().seconds, 5, [&] {
      library_.check(
          FFTLIFT_FIND(solvers_, fftlift_acoustics_advance)(made, steps, nullptr, trace.data()));
      done += static_cast<double>(steps);
    });
    Values p(points_);
    library_.check(FFTLIFT_FIND(solvers_, fftlift_acoustics_get)(made, p.data(), nullptr, nullptr));
    const double phase = 2 * std::asin(dt * std::hypot(std::sin(kx / 2), std::sin(ky / 2)));
    record_steps(seconds / static_cast<double>(steps),
                 distance(p, first, std::cos(phase * (done + 0.5)) / std::cos(phase / 2)), 9);
    row_.figures["gpu_share"] = library_.gpu_calls() > gpu_calls ? 1 : 0;
  }

  void record_steps(double seconds, double error, int arrays) {
    row_.times["fftlift"] = {seconds, error, !(error < (wide ? 1e-10 : 1e-3))};
    const double bandwidth = arrays * static_cast<double>(points_ * sizeof(Real)) / seconds;
    row_.figures["bytes_per_second"] = bandwidth;
    if (device_ != nullptr) row_.figures["share_of_copy"] = bandwidth / copy_bandwidth(*device_);
  }

  const Library& library_;
  Row row_;
  Device* const device_;
  const int route_ = device_ != nullptr ? FFTLIFT_ROUTE_GPU : FFTLIFT_ROUTE_DEFAULT;
  const int by_gradients_ = row_.benchmark.diagonal ? FFTLIFT_METHOD_DIAGONAL : FFTLIFT_METHOD_RRB;
  const int method_ =
      row_.benchmark.family == Family::jacobi ? FFTLIFT_METHOD_JACOBI : by_gradients_;
  const std::int64_t nx_ = row_.benchmark.shape.n[1];
  const std::int64_t ny_ = row_.benchmark.shape.n[0];
  const std::size_t points_ = static_cast<std::size_t>(nx_ * ny_);
  void* const solvers_ = cli::open_library(cli::solvers_library_name);
  fftlift_five_point_result result_{sizeof result_, 0, 0, 0};
};

}  // namespace

Row measure_grid(const Library& library, const Case& benchmark, Device* device) {
  if (benchmark.shape.precision == Precision::f64)
    return GridBench<double>(library, benchmark, device).measure();
  return GridBench<float>(library, benchmark, device).measure();
}

}  // namespace fftlift::bench
