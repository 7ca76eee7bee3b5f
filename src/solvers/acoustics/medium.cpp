#include "solvers/acoustics/medium.hpp"

#include <climits>
#include <tuple>

#include "base/guest.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "solvers/checks.hpp"

namespace fftlift::acoustic {
namespace {

// At the limit itself the shortest wave grows in step with time, and once the coefficients are
// rounded to single precision, exponentially.
constexpr double share_of_limit = 1 - 0x1p-20;

double dy_of(const fftlift_acoustics_options& options) {
  return positive(options.dy != 0 ? options.dy : options.dx, "dy");
}

template <class Real>
const Real* positive_array(const void* array, const fftlift_acoustics_options& options,
                           const char* name) {
  const auto* const values = static_cast<const Real*>(array);
  const std::int64_t count = options.nx * options.ny;
  require_finite(values, count, options.nx, name);
  const Real* const least = std::min_element(values, values + count);
  if (*least <= 0)
    reject_element(std::string(name) + " is not above 0", least - values, options.nx);
  return values;
}

// Gershgorin's bound on the highest frequency. In a uniform medium it is the usual limit.
template <class Real>
double stable_step_in(const fftlift_acoustics_options& options) {
  const CallerStateGuard guard;
  const std::int64_t nx = options.nx;
  const double per_dx2 = std::pow(positive(options.dx, "dx"), -2);
  const double per_dy2 = std::pow(dy_of(options), -2);
  const Real* const density = positive_array<Real>(options.density, options, "the density");
  const Real* const speed = positive_array<Real>(options.speed, options, "the speed of sound");
  double highest = 0;
  for (std::int64_t y = 0, i = 0; y < options.ny; ++y) {
    for (std::int64_t x = 0; x < nx; ++x, ++i) {
      const double own = density[i];
      const auto share = [&](bool inside, std::int64_t other) {
        return inside ? own / (own + density[other]) : 0.5;
      };
      highest = std::max(
          highest, double{speed[i]} * speed[i] *
                       ((share(x > 0, i - 1) + share(x + 1 < nx, i + 1)) * per_dx2 +
                        (share(y > 0, i - nx) + share(y + 1 < options.ny, i + nx)) * per_dy2));
    }
  }
  return share_of_limit / std::sqrt(highest);
}

template <class Real>
Real in_range(double coefficient) {
  const auto rounded = static_cast<Real>(coefficient);
  if (!std::isnormal(rounded))
    reject_argument("a coefficient leaves the range of its precision; check the units");
  return rounded;
}

}  // namespace

double stable_step(const fftlift_acoustics_options& options) {
  checked_grid(options.nx, options.ny);
  return checked_precision(options.precision) == Precision::f64 ? stable_step_in<double>(options)
                                                                : stable_step_in<float>(options);
}

template <class Real>
Medium<Real>::Medium(fftlift_acoustics_options options)
    : name(checked_grid(options.nx, options.ny)),
      nx(options.nx),
      ny(options.ny),
      pitch(round_up<std::int64_t>(nx + 1, nx < 256 ? 1 : 16)),
      count(pitch * (ny + 1)),
      sources(options.source_count),
      receivers(options.receiver_count),
      dx(options.dx),
      dy(dy_of(options)) {
  require_host_memory(6 * static_cast<std::size_t>(count) * sizeof(Real),
                      "a medium of " + name + " cells");
  const double stable = stable_step(options);
  if (positive(options.dt, "the time step") > stable / share_of_limit * (1 + 1e-12)) {
    // It is rounded down, so that a user may give the very number that is shown.
    const double unit = std::pow(10.0, std::floor(std::log10(stable)) - 5);
    reject_argument("the time step " + number_text(options.dt, 9) +
                    " is unstable; the largest stable one is " +
                    number_text(std::floor(stable / unit) * unit, 9));
  }
  if (sizeof(Real) == sizeof(float)) options.dt = std::min(options.dt, stable);
  for (const int edge : options.edges) {
    if (edge < FFTLIFT_EDGE_RIGID || edge > FFTLIFT_EDGE_ABSORBING)
      reject_argument("an edge is not FFTLIFT_EDGE_RIGID, _FREE or _ABSORBING");
  }

  stiffness.resize(static_cast<std::size_t>(count));
  const auto* density = static_cast<const Real*>(options.density);
  const auto* speed = static_cast<const Real*>(options.speed);
  impedance = double{*density} * *speed;
  for (std::int64_t y = 0; y < ny; ++y) {
    for (std::int64_t x = 0; x < nx; ++x, ++density, ++speed) {
      stiffness[static_cast<std::size_t>(y * pitch + x)] =
          in_range<Real>(options.dt * *density * *speed * *speed);
    }
  }
  add_faces(options, true);
  add_faces(options, false);
  add_probes(options.sources, sources, false);
  add_probes(options.receivers, receivers, true);
  std::sort(probes.begin(), probes.end(), [](const Probe& a, const Probe& b) {
    return std::tie(a.cell, a.is_receiver, a.index) < std::tie(b.cell, b.is_receiver, b.index);
  });
}

// A face on the edge moves half a cell's mass. Outside it the pressure is 0 if it is free, and rho
// c times its velocity, centred in time, if it absorbs.
template <class Real>
void Medium<Real>::add_faces(const fftlift_acoustics_options& options, bool along_x) {
  std::vector<Real>& push = along_x ? push_x : push_y;
  std::vector<Real>& retention = along_x ? retention_x : retention_y;
  push.resize(static_cast<std::size_t>(count));
  retention.resize(static_cast<std::size_t>(2 * (along_x ? ny : pitch)));
  const auto* const density = static_cast<const Real*>(options.density);
  const double rate = options.dt / (along_x ? dx : dy);
  const std::int64_t back = along_x ? 1 : nx;
  const auto place = [&](std::int64_t x, std::int64_t y) {
    return static_cast<std::size_t>(y * pitch + x);
  };
  for (std::int64_t y = along_x ? 0 : 1; y < ny; ++y) {
    for (std::int64_t x = along_x ? 1 : 0; x < nx; ++x) {
      push[place(x, y)] =
          in_range<Real>(2 * rate / (double{density[y * nx + x]} + density[y * nx + x - back]));
    }
  }

  const auto add_edge = [&](int edge, std::int64_t cell, std::size_t face, std::int64_t slot) {
    if (edge == FFTLIFT_EDGE_RIGID) return;
    const bool absorbs = edge == FFTLIFT_EDGE_ABSORBING;
    const double loss = absorbs ? rate * static_cast<const Real*>(options.speed)[cell] : 0;
    push[face] = in_range<Real>((absorbs ? -2 : 2) * rate / density[cell] / (1 + loss));
    retention[static_cast<std::size_t>(slot)] = static_cast<Real>((1 - loss) / (1 + loss));
  };
  for (std::int64_t y = 0; along_x && y < ny; ++y) {
    add_edge(options.edges[0], y * nx, place(0, y), 2 * y);
    add_edge(options.edges[1], y * nx + nx - 1, place(nx, y), 2 * y + 1);
  }
  for (std::int64_t x = 0; !along_x && x < nx; ++x) {
    add_edge(options.edges[2], x, place(x, 0), x);
    add_edge(options.edges[3], (ny - 1) * nx + x, place(x, ny), pitch + x);
  }
}

template <class Real>
void Medium<Real>::add_probes(const std::int64_t* cells, std::int64_t number, bool are_receivers) {
  const std::string kind = are_receivers ? "receiver" : "source";
  if (number < 0 || number > INT_MAX / 2)
    reject_argument("there cannot be " + std::to_string(number) + " " + kind + "s");
  if (number > 0) require_on_host(cells, ("the list of " + kind + "s").c_str());
  for (std::int32_t index = 0; index < number; ++index, cells += 2) {
    if (cells[0] < 0 || cells[0] >= nx || cells[1] < 0 || cells[1] >= ny) {
      throw Error::with_indices([&](int first) {
        return "a " + kind + " at " + place_text(cells[0], cells[1], first) +
               " is outside the grid of " + name + counting_note(first);
      });
    }
    probes.push_back({cells[1] * pitch + cells[0], are_receivers ? 1 : 0, index});
    Real& mark = stiffness[static_cast<std::size_t>(probes.back().cell)];
    mark = -std::abs(mark);
  }
}

template struct Medium<double>;
template struct Medium<float>;

}  // namespace fftlift::acoustic
