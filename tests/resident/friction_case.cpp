#include "resident/friction_case.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "resident/half_space.hpp"
#include "solvers/contact/batch.hpp"
#include "solvers/contact/solver.hpp"

namespace fftlift::test {
namespace {

double centre_of(std::int64_t index, std::int64_t count, double spacing) {
  return static_cast<double>(2 * index + 1 - count) / 2 * spacing;
}

template <class Call>
std::string message_of(Status& status, Call call) {
  status = Status::ok;
  try {
    call();
    return "";
  } catch (const Error& error) {
    status = error.status();
    return error.what();
  }
}

}  // namespace

FrictionCase::FrictionCase(std::int64_t mx, std::int64_t my) {
  options.mx = mx;
  options.my = my;
  friction.size = sizeof friction;
  friction.motion = FFTLIFT_SHIFT;
  friction.coefficient = mu;
  make_gap(7.0 / static_cast<double>(mx), 7.0 / static_cast<double>(my),
           [](double x, double y) { return (x * x + y * y) / (2 * radius); });
}

FrictionCase FrictionCase::random(std::mt19937& random, int least, int most) {
  const auto uniform = [&] { return static_cast<double>(random()) / 0x1p32; };
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, uniform());
  };
  const auto size = [&] {
    return least + static_cast<std::int64_t>(uniform() * (most - least + 1));
  };
  const std::int64_t mx = size();
  FrictionCase made(mx, size());
  const double stretch = std::sqrt(between(0.1, 10));
  const double a = 3 * stretch;
  const double b = 3 / stretch;
  const double ripple = uniform() < 1.0 / 3 ? 0.15 : 0;
  const Triple wave{between(2, 8), between(2, 8), between(1, 7)};
  const double share = 1 / (1 + std::pow(stretch, 0.9));
  made.make_gap(2.3 * a / static_cast<double>(mx), 2.3 * b / static_cast<double>(made.options.my),
                [&](double x, double y) {
                  return depth * (share * x * x / (a * a) + (1 - share) * y * y / (b * b) +
                                  ripple * (1 + std::cos(wave[0] * x / a + wave[2]) *
                                                    std::cos(wave[1] * y / b)));
                });
  fftlift_contact_friction& f = made.friction;
  f.motion = 1 + static_cast<int>(3 * uniform());
  const double saturation = mu * depth /
                            (f.motion == FFTLIFT_SHIFT            ? 1
                             : f.motion == FFTLIFT_STEADY_ROLLING ? a
                                                                  : made.options.dx);
  const double length = saturation * between(0.01, 30);
  const std::complex<double> creepage = std::polar(length, 2 * M_PI * uniform());
  f.creepage[0] = creepage.real();
  f.creepage[1] = creepage.imag();
  const double turn = uniform();
  f.spin = turn < 0.25 ? 0 : std::copysign(saturation / 3 * between(0.01, 30), turn - 0.6);
  return made;
}

void FrictionCase::make_gap(double dx, double dy, const std::function<double(double, double)>& at) {
  options.dx = dx;
  options.dy = dy;
  gap.clear();
  for (std::int64_t j = 0; j < options.my; ++j) {
    for (std::int64_t i = 0; i < options.mx; ++i)
      gap.push_back(at(centre_of(i, options.mx, dx), centre_of(j, options.my, dy)));
  }
  pressure.assign(elements(), NAN);
  traction = slip = std::vector<double>(2 * elements(), NAN);
  state.assign(elements(), -1);
}

void FrictionCase::step_on() {
  previous_pressure = pressure;
  previous_traction = traction;
}

fftlift_contact_patch FrictionCase::as_patch() {
  friction.previous_pressure = previous_pressure.empty() ? nullptr : previous_pressure.data();
  friction.previous_traction = previous_traction.empty() ? nullptr : previous_traction.data();
  fftlift_contact_patch patch{sizeof patch,
                              options.mx,
                              options.my,
                              options.dx,
                              options.dy,
                              {options.shear_modulus[0], options.shear_modulus[1]},
                              {options.poisson_ratio[0], options.poisson_ratio[1]},
                              load.value,
                              load.given,
                              load.warm_start,
                              gap.data(),
                              {},
                              &friction,
                              pressure.data(),
                              traction.data(),
                              slip.data(),
                              state.data()};
  if (change_patch) change_patch(patch);
  return patch;
}

std::string FrictionCase::solve(Rig& rig) {
  as_patch();
  return message_of(status, [&] {
    contact::Solver(rig.solvers, options, std::nullopt)
        .solve({gap.data(), load, friction, pressure.data(), nullptr, traction.data(), slip.data(),
                state.data()},
               result);
  });
}

std::string FrictionCase::solve_all(Rig& rig, const std::vector<FrictionCase*>& cases,
                                    const fftlift_contact_batch_control& control) {
  const auto patch = [&](std::int64_t k) { return cases[static_cast<std::size_t>(k)]->as_patch(); };
  const auto read = [](const fftlift_contact_friction* given) { return *given; };
  const auto deliver = [&](std::int64_t k, const fftlift_contact_result& found) {
    cases[static_cast<std::size_t>(k)]->result = found;
    cases[static_cast<std::size_t>(k)]->status = static_cast<Status>(found.status);
  };
  Status ignored{};
  return message_of(ignored, [&] {
    contact::Batch(rig.solvers, std::nullopt)
        .solve({static_cast<std::int64_t>(cases.size()), patch, read, deliver}, control);
  });
}

std::string FrictionCase::faults(double tolerance) const {
  const bool rolls = friction.motion != FFTLIFT_SHIFT;
  const bool steady = friction.motion == FFTLIFT_STEADY_ROLLING;
  const double step = !rolls ? 0 : friction.step != 0 ? friction.step : options.dx;
  const auto now = displacements(options, pressure, traction, 0);
  const auto before = displacements(options, steady ? pressure : previous_pressure,
                                    steady ? traction : previous_traction, step);
  const double area = options.dx * options.dy;
  const double limit = friction.coefficient * result.force;
  const double reach = tolerance * (result.approach - *std::min_element(gap.begin(), gap.end()));
  std::string found;
  const auto require = [&](bool holds, const std::string& what) {
    if (!holds && found.size() < 200) found += what + "; ";
  };
  std::complex<double> force;
  Triple totals{};  // The normal force, the moment and the work.
  double longest = 0;
  for (std::size_t k = 0; k < elements(); ++k) {
    const auto index = static_cast<std::int64_t>(k);
    const std::complex at(
        friction.centre[0] + centre_of(index % options.mx, options.mx, options.dx),
        friction.centre[1] + centre_of(index / options.mx, options.my, options.dy));
    const std::complex t(traction[k], traction[elements() + k]);
    const std::complex<double> s =
        (rolls ? step : 1) * (std::complex<double>(result.creepage[0], result.creepage[1]) +
                              std::complex(0.0, friction.spin) * (at + step / 6)) +
        std::complex(now[k][0] - before[k][0], now[k][1] - before[k][1]);
    const double bound = friction.coefficient * pressure[k];
    const double deformed = gap[k] - result.approach + now[k][2];
    const bool slips = state[k] == FFTLIFT_SLIP;
    require(pressure[k] >= 0 && (pressure[k] > 0 ? std::abs(deformed) : -deformed) <= reach,
            "the gap");
    require((pressure[k] > 0) == (slips || state[k] == FFTLIFT_ADHESION), "the state");
    require(std::abs(t) <= bound * (1 + 1e-14), "the bound");
    require(state[k] != FFTLIFT_ADHESION || std::abs(s) <= reach, "adhesion");
    require(!slips || std::abs(bound * s + std::abs(s) * t) <=
                          bound * reach + tolerance * std::abs(s) * limit / area,
            "the direction");
    require(std::abs(std::complex(slip[k], slip[elements() + k]) - (slips ? s : 0.0)) <=
                1e-4 * reach + 1e-12 * std::abs(s),
            "the slip");
    force += area * t;
    totals[0] += area * pressure[k];
    totals[1] += area * (std::conj(at) * t).imag();
    totals[2] -= slips ? area * (std::conj(s) * t).real() : 0;
    longest = std::max({longest, std::abs(at), std::abs(s)});
  }
  require(std::abs(totals[0] - result.force) <= 1e-12 * result.force, "the normal force");
  require(std::abs(force - std::complex(result.tangential_force[0], result.tangential_force[1])) <=
              1e-12 * limit,
          "the force");
  require(std::hypot(totals[1] - result.moment, totals[2] - result.work) <=
              1e-12 * limit * (longest + 1),
          "the moment or the work");
  require(result.slipping == std::count(state.begin(), state.end(), FFTLIFT_SLIP), "the count");
  for (const int c : {0, 1}) {
    require(friction.force_given[c] != 0
                ? std::abs(result.tangential_force[c] - friction.force[c]) <= tolerance * limit
                : std::abs(result.creepage[c] - friction.creepage[c]) <=
                      1e-15 * std::abs(friction.creepage[c]),
            "what was given");
  }
  return found;
}

double FrictionCase::distance_to(const FrictionCase& other) const {
  double worst = 0;
  for (std::size_t k = 0; k < elements(); ++k) {
    const double miss =
        std::hypot(pressure[k] - other.pressure[k], (traction[k] - other.traction[k]) / mu,
                   (traction[elements() + k] - other.traction[elements() + k]) / mu);
    worst = std::isnan(miss) ? INFINITY : std::max(worst, miss);
  }
  return worst > 0 ? worst / *std::max_element(pressure.begin(), pressure.end()) : 0;
}

}  // namespace fftlift::test
