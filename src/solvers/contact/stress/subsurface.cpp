#include "solvers/contact/stress/subsurface.hpp"

#include "base/guest.hpp"
#include "solvers/checks.hpp"
#include "solvers/contact/stress/sampler.hpp"

namespace fftlift::contact {
namespace {

// In the elements of a SolveSize. A point on a periodic surface may need a plane of its own.
SolveSize size_of_query(const Query& query) {
  const auto elements = static_cast<double>(query.model.elements());
  const auto count = static_cast<double>(query.count);
  if (query.points != nullptr && !query.model.periodic) return {count * elements / 15, 2};
  // On a small grid, a depth that comes again finds its spectra kept.
  const double per_solve = elements <= 8192 ? 60 : 24;
  return {count * elements * query.groups() * query.load_grids() / per_solve, count};
}

}  // namespace

Subsurface::Subsurface(SolverContext& context, const Model& model, std::optional<RouteMode> wish)
    : model_(model),
      driver_(context, {"fftlift stress", {"stress"}, Precision::f64, model.mx, model.my, wish},
              [&model](Executor& executor) { return std::make_unique<Sampler>(model, executor); }) {
}

fftlift_contact_peak Subsurface::find(const fftlift_contact_subsurface& request) {
  const double began = now();
  const CallerStateGuard guard;
  const Query query(model_, request);
  fftlift_contact_peak peak{};
  driver_.solve(
      size_of_query(query), began, [&](std::size_t way) { peak = find_on(way, query); },
      [&] { return check_on_the_cpu(query, peak); });
  if (!std::isfinite(peak.von_mises))
    reject_argument("the stresses leave the range of double precision; check the units");
  return peak;
}

fftlift_contact_peak Subsurface::find_on(std::size_t way, const Query& query) {
  fftlift_contact_peak peak{};
  driver_.with_state<Sampler>(way, [&](Sampler& sampler) { sampler.begin(query); });
  for (bool has_more = true; has_more;) {
    driver_.with_state<Sampler>(way, [&](Sampler& sampler) {
      has_more = sampler.advance(query);
      peak = sampler.peak();
    });
  }
  peak.on_gpu = driver_.is_gpu(way) ? 1 : 0;
  return peak;
}

// Each output is compared relative to its own greatest value. Stresses far from the load are small
// differences, so theirs is at least a thousandth of the greatest pressure.
std::optional<Check> Subsurface::check_on_the_cpu(const Query& query,
                                                  const fftlift_contact_peak& found) {
  constexpr double allowed = 1e-7;
  const auto greatest = [](const double* values, std::size_t count) {
    double most = 0;
    for (std::size_t i = 0; i < count; ++i) most = std::max(most, std::abs(values[i]));
    return most;
  };
  Query again = query;
  const std::array outputs{std::pair(&Query::stress, 6U), std::pair(&Query::von_mises, 1U),
                           std::pair(&Query::displacement, 3U)};
  std::vector<Memory> copies;
  for (const auto& [output, each] : outputs) {
    if (query.*output == nullptr) continue;
    again.*output = reinterpret_cast<double*>(
        copies.emplace_back(allocate_on_host(each * query.places() * sizeof(double))).get());
  }
  const double peak = find_on(own_way, again).von_mises;
  const double stress_unit =
      std::max(peak, 1e-3 * greatest(query.pressure, static_cast<std::size_t>(model_.elements())));
  double error = 0;
  const auto count = [&](double a, double b, double unit) {
    if (a != b) error = std::isnan(a - b) ? HUGE_VAL : std::max(error, std::abs(a - b) / unit);
  };
  count(found.von_mises, peak, stress_unit);
  for (const auto& [output, each] : outputs) {
    const std::size_t values = query.*output != nullptr ? each * query.places() : 0;
    const double unit =
        std::max(greatest(again.*output, values), output == &Query::displacement ? 0 : stress_unit);
    for (std::size_t i = 0; i < values; ++i) count((query.*output)[i], (again.*output)[i], unit);
  }
  return check_of_solve(error, allowed);
}

}  // namespace fftlift::contact
