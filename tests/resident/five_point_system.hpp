#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/rig.hpp"
#include "solvers/five_point/solver.hpp"

namespace fftlift::test {

// Poisson's matrix, until a test changes it.
template <class Real>
struct FivePointSystem {
  FivePointSystem(std::size_t width, std::size_t height)
      : nx(width),
        centre(width * height, 4),
        east(centre.size(), -1),
        north(east),
        active(centre.size(), 1),
        x(centre.size(), NAN) {}

  // Calls `visit` with the two points and the coupling of each link.
  template <class Visit>
  void for_each_link(Visit visit) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (active[i] == 0) continue;
      if (i % nx + 1 < nx && active[i + 1] != 0) visit(i, i + 1, east[i]);
      if (i + nx < x.size() && active[i + nx] != 0) visit(i, i + nx, north[i]);
    }
  }

  // Sets `b` for a known solution. Whatever must not be read is a NaN.
  void aim_at(const std::vector<Real>& wanted) {
    exact = wanted;
    b = wanted;
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (active[i] == 0) exact[i] = 0;
      b[i] = active[i] != 0 ? centre[i] * exact[i] : NAN;
    }
    for_each_link([&](std::size_t i, std::size_t j, Real coupling) {
      b[i] += coupling * exact[j];
      b[j] += coupling * exact[i];
    });
  }
  void aim_at_noise(std::mt19937& random) {
    std::vector<Real> wanted(x.size());
    for (Real& value : wanted) value = std::uniform_real_distribution<Real>(0.5, 1.5)(random);
    aim_at(wanted);
  }

  // Returns the error's message.
  std::string attempt(Rig& rig, int method = FFTLIFT_METHOD_RRB) {
    const fftlift_five_point_options options{
        sizeof options,
        static_cast<std::int64_t>(nx),
        static_cast<std::int64_t>(x.size() / nx),
        centre.data(),
        east.data(),
        north.data(),
        active.data(),
        sizeof(Real) == sizeof(double) ? FFTLIFT_DOUBLE : FFTLIFT_SINGLE,
        method,
        0,
        0};
    try {
      if (!solver) solver = rrb::Solver::make(rig.solvers, options, std::nullopt);
      solver->solve(b.data(), x.data(), control, result);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  double error() const {
    double worst = 0;
    for (std::size_t i = 0; i < x.size(); ++i)
      worst = std::isnan(x[i]) ? HUGE_VAL : std::max<double>(worst, std::abs(x[i] - exact[i]));
    return worst;
  }

  std::size_t nx;
  std::vector<Real> centre, east, north;
  std::vector<std::uint8_t> active;
  std::vector<Real> x, b, exact;
  fftlift_five_point_control control{};
  fftlift_five_point_result result{};

  std::unique_ptr<rrb::Solver> solver;
};

}  // namespace fftlift::test
