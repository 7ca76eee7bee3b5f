#include <algorithm>
#include <atomic>
#include <cmath>
#include <complex>
#include <future>

#include "base/cores.hpp"
#include "bench/device_memory.hpp"
#include "bench/families.hpp"
#include "fftlift/contact.h"
#include "solvers/contact/compliance.hpp"

namespace fftlift::bench {
namespace {

constexpr double allowed_error = 1e-5;

// Steel on steel under 100 kN, in mm and N: an ellipse on a grid that is a tenth larger.
struct Ellipse {
  static constexpr double shear_modulus = 82000;
  static constexpr double poisson_ratio = 0.28;
  static constexpr double coefficient = 0.3;

  // No two of a batch have the same spacing. Their creepages run from near 0 to saturation.
  Ellipse(const Case& benchmark, std::int64_t index) {
    const auto spread = [&](double step) {
      return std::fmod(0.5 + step * static_cast<double>(index), 1.0);
    };
    const double ratio = std::pow(2, 2 * spread(0.7548776662) - 1);
    const double radius = 5 + 2 * spread(0.5698402910);
    const double a = radius * std::sqrt(ratio);
    const double b = radius / std::sqrt(ratio);
    patch.mx = benchmark.shape.n[1];
    patch.my = benchmark.shape.n[0];
    patch.dx = 2.2 * a / static_cast<double>(patch.mx);
    patch.dy = 2.2 * b / static_cast<double>(patch.my);
    patch.shear_modulus[0] = shear_modulus;
    patch.poisson_ratio[0] = poisson_ratio;
    patch.load = 1e5;
    patch.given = FFTLIFT_GIVEN_FORCE;
    constexpr int points = 64;  // Hertz's elliptic integrals are summed over so many angles.
    for (int k = 0; k < points; ++k) {
      const double angle = (k + 0.5) / points * contact::pi / 2;
      const double weight = 1.5 * patch.load * (1 - poisson_ratio) / shear_modulus / points /
                            std::hypot(a * std::cos(angle), b * std::sin(angle));
      patch.curvature[0] += weight * std::pow(std::sin(angle) / a, 2);
      patch.curvature[1] += weight * std::pow(std::cos(angle) / b, 2);
    }

    // Where a linear force would be three times the limit, with Kalker's C11 of about 4.3.
    const double saturation =
        3 * coefficient * patch.load / (4.3 * shear_modulus * a * b) * (benchmark.shift ? a : 1);
    const double creepage = saturation * (static_cast<double>(index) + 0.5) /
                            static_cast<double>(benchmark.shape.batch);
    const double direction = 0.3 + 2 * contact::pi * spread(0.6180339887);
    friction.motion = benchmark.shift ? FFTLIFT_SHIFT : FFTLIFT_STEADY_ROLLING;
    friction.coefficient = coefficient;
    friction.creepage[0] = creepage * std::cos(direction);
    friction.creepage[1] = creepage * std::sin(direction);
    friction.spin = 0.5 * creepage / radius;
    add_laws(benchmark);
  }

  // The layer and the fall are those of CONTACT's example of a locomotive's traction curve.
  void add_laws(const Case& benchmark) {
    if (benchmark.layer) {
      friction.layer_modulus = 8200;
      friction.layer_thickness = 0.02;
    }
    if (benchmark.falling) {
      friction.law = FFTLIFT_EXPONENTIAL;
      friction.coefficient = 0.14;
      friction.fall[0] = coefficient - friction.coefficient;
      friction.half_speed[0] = 1250;
      friction.memory = 0.003;
      friction.least_speed = 1;
      friction.speed = 30000;
      friction.duration = 2e-4;
    }
    for (std::size_t k = 0; k < elements() && benchmark.fields; ++k) {
      const double across = static_cast<double>(k) / static_cast<double>(elements()) - 0.5;
      coefficients.push_back(coefficient * (1 + across));
      creepages.push_back(friction.creepage[0] * across * across);
    }
    creepages.resize(2 * creepages.size());
  }

  std::size_t elements() const { return static_cast<std::size_t>(patch.mx * patch.my); }
  std::vector<double> gap() const {
    std::vector<double> h(elements());
    const contact::HertzGap body{
        patch.mx * patch.my, patch.mx,           patch.my, patch.dx, patch.dy,
        patch.curvature[0],  patch.curvature[1], h.data()};
    for (std::int64_t i = 0; i < body.count; ++i) body(i);
    return h;
  }

  fftlift_contact_patch patch = sized<fftlift_contact_patch>();
  fftlift_contact_friction friction = sized<fftlift_contact_friction>();
  std::vector<double> coefficients, creepages;
};

void* solvers_library() { return cli::open_library(cli::solvers_library_name); }

class SingleSolver {
 public:
  SingleSolver(const Library& library, const Ellipse& ellipse, int route)
      : library_(library),
        ellipse_(ellipse),
        gap_(ellipse.gap()),
        pressure_(gap_.size()),
        traction_(2 * gap_.size()) {
    const fftlift_contact_patch& patch = ellipse.patch;
    const fftlift_contact_options options{
        sizeof options,           patch.mx, patch.my, patch.dx, patch.dy, {Ellipse::shear_modulus},
        {Ellipse::poisson_ratio}, nullptr,  0,        route};
    fftlift_contact* made = nullptr;
    library.check(FFTLIFT_FIND(solvers_, fftlift_contact_create)(&made, &options));
    solver_.reset(made);
    if (ellipse.coefficients.empty()) return;
    friction_.coefficients = ellipse.coefficients.data();
    friction_.creepages = ellipse.creepages.data();
  }

  const fftlift_contact_result& solve() {
    const fftlift_contact_load load{
        sizeof load, ellipse_.patch.load, FFTLIFT_GIVEN_FORCE, 0, 0, 0, nullptr, nullptr, 0,
        nullptr};
    library_.check(solve_(solver_.get(), gap_.data(), &load, &friction_, pressure_.data(),
                          traction_.data(), nullptr, nullptr, &result_));
    return result_;
  }

  // How far t = project(t - S / A(0)) is from holding along the middle row, with the slip S by
  // direct sums, relative to the peak bound.
  double error() {
    std::vector<double> coefficients(gap_.size());
    friction_.found_coefficient = coefficients.data();
    solve();
    friction_.found_coefficient = nullptr;
    const fftlift_contact_patch& patch = ellipse_.patch;
    const fftlift_contact_friction& f = ellipse_.friction;
    const double rolled = f.motion == FFTLIFT_SHIFT ? 0 : patch.dx;
    const double compliance = influence(0, 0)[0];
    const std::int64_t row = patch.my / 2;
    double worst = 0;
    for (std::int64_t column = 0; column < patch.mx; column += patch.mx / 6 + 1) {
      const double x = static_cast<double>(2 * column + 1 - patch.mx) / 2 * patch.dx + rolled / 6;
      const double y = static_cast<double>(2 * row + 1 - patch.my) / 2 * patch.dy;
      std::complex<double> slip(f.creepage[0] - f.spin * y, f.creepage[1] + f.spin * x);
      const auto at = static_cast<std::size_t>(row * patch.mx + column);
      if (!ellipse_.creepages.empty()) slip += ellipse_.creepages[at];
      slip = rolled > 0 ? slip * rolled + displacement(column, row) - displacement(column + 1, row)
                        : slip + displacement(column, row);
      const std::complex traction(traction_[at], traction_[gap_.size() + at]);
      const std::complex moved = traction - slip / compliance;
      const double bound = coefficients[at] * pressure_[at];
      const double miss =
          std::abs(traction - (std::abs(moved) > bound ? moved * bound / std::abs(moved) : moved));
      worst = std::isnan(miss) ? INFINITY : std::max(worst, miss);
    }
    return worst / (Ellipse::coefficient * peak_pressure());
  }

  // The depths reach 8 mm, which is well below the peak.
  void find_stress() {
    const std::size_t values = depth_count * gap_.size();
    stress_.resize(7 * values);
    std::array<double, depth_count> depths{};
    for (std::size_t k = 0; k < depth_count; ++k) depths.at(k) = static_cast<double>(k) / 4;
    const fftlift_contact_subsurface request{sizeof request,
                                             pressure_.data(),
                                             traction_.data(),
                                             depth_count,
                                             depths.data(),
                                             nullptr,
                                             {},
                                             stress_.data(),
                                             &stress_[6 * values],
                                             nullptr};
    library_.check(FFTLIFT_FIND(solvers_, fftlift_contact_stress)(solver_.get(), &request, &peak_));
  }
  // At the peak, against a direct sum there, relative to the peak pressure.
  double error_of_stress() const {
    double direct = 0;
    const fftlift_contact_subsurface point{
        sizeof point, pressure_.data(), traction_.data(), 1,      nullptr, peak_.place,
        {},           nullptr,          &direct,          nullptr};
    library_.check(FFTLIFT_FIND(solvers_, fftlift_contact_stress)(solver_.get(), &point, nullptr));
    const auto von_mises =
        stress_.begin() + static_cast<std::ptrdiff_t>(6 * depth_count * gap_.size());
    return std::abs(*std::max_element(von_mises, stress_.end()) - direct) / peak_pressure();
  }

 private:
  static constexpr std::size_t depth_count = 32;

  double peak_pressure() const { return *std::max_element(pressure_.begin(), pressure_.end()); }

  // Returns A_xx, A_xy and A_yy.
  std::array<double, 3> influence(std::int64_t columns, std::int64_t rows) const {
    const fftlift_contact_patch& patch = ellipse_.patch;
    const contact::Rectangle r(static_cast<double>(columns) * patch.dx,
                               static_cast<double>(rows) * patch.dy, patch.dx, patch.dy);
    constexpr double nu = Ellipse::poisson_ratio;
    constexpr double scale = 1 / (contact::pi * Ellipse::shear_modulus);
    const bool has_layer = columns == 0 && rows == 0 && friction_.layer_thickness > 0;
    const double layer = has_layer ? friction_.layer_thickness / friction_.layer_modulus : 0;
    return {scale * (r.xx() + (1 - nu) * r.yy()) + layer, scale * nu * r.xy(),
            scale * (r.yy() + (1 - nu) * r.xx()) + layer};
  }

  std::complex<double> displacement(std::int64_t column, std::int64_t row) const {
    std::complex<double> sum;
    for (std::size_t k = 0; k < gap_.size(); ++k) {
      if (pressure_[k] == 0) continue;
      const auto from = static_cast<std::int64_t>(k);
      const auto [xx, xy, yy] =
          influence(column - from % ellipse_.patch.mx, row - from / ellipse_.patch.mx);
      sum +=
          traction_[k] * std::complex(xx, xy) + traction_[gap_.size() + k] * std::complex(xy, yy);
    }
    return sum;
  }

  const Library& library_;
  const Ellipse& ellipse_;
  std::vector<double> gap_, pressure_, traction_, stress_;
  fftlift_contact_friction friction_ = ellipse_.friction;
  fftlift_contact_peak peak_ = sized<fftlift_contact_peak>();
  fftlift_contact_result result_ = sized<fftlift_contact_result>();
  void* const solvers_ = solvers_library();
  decltype(&fftlift_contact_solve_friction) solve_ =
      FFTLIFT_FIND(solvers_, fftlift_contact_solve_friction);
  std::unique_ptr<fftlift_contact, decltype(&fftlift_contact_destroy)> solver_{
      nullptr, FFTLIFT_FIND(solvers_, fftlift_contact_destroy)};
};

double median_seconds(const Library& library, const std::function<void()>& between,
                      const std::function<void()>& call) {
  std::vector<double> samples;
  for (const double start = now(); samples.empty() || now() - start < library.options().seconds;) {
    between();
    const double before = now();
    call();
    samples.push_back(now() - before);
  }
  return median_of(samples);
}

void note_results(Row& row, const std::vector<fftlift_contact_result>& results, double seconds,
                  double error) {
  const auto count = static_cast<double>(results.size());
  row.times["fftlift"] = {seconds, error, !(error <= allowed_error)};
  row.figures["patches_per_second"] = count / seconds;
  for (const fftlift_contact_result& result : results) {
    row.figures["iterations"] += result.iterations / count;
    row.figures["gpu_share"] += result.on_gpu / count;
    row.figures["share_slipping"] +=
        static_cast<double>(result.slipping) / static_cast<double>(result.elements) / count;
  }
}

Row measure_stress(const Library& library, const Case& benchmark, int route) {
  const Ellipse ellipse(benchmark, 0);
  SingleSolver solver(library, ellipse, route);
  const fftlift_contact_result result = solver.solve();
  solver.find_stress();
  const double seconds = median_seconds(
      library, [] {}, [&] { solver.find_stress(); });
  Row row{benchmark, {}, {}};
  note_results(row, {result}, seconds, solver.error_of_stress());
  return row;
}

Row measure_single(const Library& library, const Case& benchmark, Device* device, int route) {
  Row row{benchmark, {}, {}};
  const Ellipse ellipse(benchmark, 0);
  std::optional<SingleSolver> solver;
  fftlift_contact_result result{};
  const double start = now();
  note_device_memory(row, device, ellipse.elements(),
                     [&] { solver.emplace(library, ellipse, route).solve(); });
  const double first = now() - start;
  const double seconds = median_seconds(
      library, [] {}, [&] { result = solver->solve(); });
  row.figures["set_up_seconds"] = std::max(0.0, first - seconds);
  note_results(row, {result}, seconds, solver->error());
  return row;
}

// Every patch's forces and moment against the single solver's on the CPU, relative to their limits.
double worst_disagreement(const Library& library, const std::vector<Ellipse>& ellipses,
                          const std::vector<fftlift_contact_result>& results) {
  std::atomic<std::size_t> next{0};
  const auto check = [&] {
    double worst = 0;
    for (std::size_t k = next++; k < ellipses.size(); k = next++) {
      const fftlift_contact_result expected =
          SingleSolver(library, ellipses[k], FFTLIFT_ROUTE_CPU).solve();
      const fftlift_contact_result& found = results[k];
      const double arm = ellipses[k].patch.dx * static_cast<double>(ellipses[k].patch.mx) / 2;
      const double miss = std::hypot(found.tangential_force[0] - expected.tangential_force[0],
                                     found.tangential_force[1] - expected.tangential_force[1],
                                     (found.moment - expected.moment) / arm) /
                              (Ellipse::coefficient * expected.force) +
                          std::abs(found.approach / expected.approach - 1);
      worst = std::isnan(miss) ? INFINITY : std::max(worst, miss);
    }
    return worst;
  };
  std::vector<std::future<double>> threads(static_cast<std::size_t>(usable_cores(1)));
  for (auto& thread : threads) thread = std::async(std::launch::async, check);
  double worst = 0;
  for (auto& thread : threads) worst = std::max(worst, thread.get());
  return worst;
}

Row measure_batch(const Library& library, const Case& benchmark, int route) {
  const auto count = static_cast<std::size_t>(benchmark.shape.batch);
  std::vector<Ellipse> ellipses;
  ellipses.reserve(count);
  for (std::int64_t k = 0; k < benchmark.shape.batch; ++k) ellipses.emplace_back(benchmark, k);
  const std::size_t elements = ellipses[0].elements();
  std::vector<double> fields(benchmark.warm ? 3 * elements * count : 0);
  std::vector<fftlift_contact_patch> patches(count);
  std::vector results(count, sized<fftlift_contact_result>());
  int step = 0;
  const auto advance = [&] {
    const double change = benchmark.warm ? std::pow(1.01, step++ % 8 < 4 ? 1 : -1) : 1;
    for (std::size_t k = 0; k < count; ++k) {
      Ellipse& ellipse = ellipses[k];
      ellipse.patch.load *= change;
      ellipse.friction.creepage[0] *= change;
      patches[k] = ellipse.patch;
      patches[k].friction = &ellipse.friction;
      if (!benchmark.warm) continue;
      patches[k].warm_start = 1;
      patches[k].pressure = &fields[3 * elements * k];
      patches[k].traction = patches[k].pressure + elements;
    }
  };

  void* const solvers = solvers_library();
  fftlift_contact_batch* made = nullptr;
  library.check(FFTLIFT_FIND(solvers, fftlift_contact_batch_create)(&made, route));
  const std::unique_ptr<fftlift_contact_batch, decltype(&fftlift_contact_batch_destroy)> batch(
      made, FFTLIFT_FIND(solvers, fftlift_contact_batch_destroy));
  const auto solve = [&, call = FFTLIFT_FIND(solvers, fftlift_contact_batch_solve)] {
    library.check(call(made, patches.data(), benchmark.shape.batch, nullptr, results.data()));
  };
  advance();
  const double start = now();
  solve();
  const double first = now() - start;
  const double seconds = median_seconds(library, advance, solve);
  Row row{benchmark, {}, {{"set_up_seconds", std::max(0.0, first - seconds)}}};
  note_results(row, results, seconds, worst_disagreement(library, ellipses, results));
  return row;
}

}  // namespace

Row measure_friction(const Library& library, const Case& benchmark, Device* device) {
  // A small problem would wait for more work before it took to the GPU.
  const int route = device != nullptr ? FFTLIFT_ROUTE_GPU : FFTLIFT_ROUTE_DEFAULT;
  if (benchmark.stress) return measure_stress(library, benchmark, route);
  return benchmark.shape.batch > 1 ? measure_batch(library, benchmark, route)
                                   : measure_single(library, benchmark, device, route);
}

}  // namespace fftlift::bench
