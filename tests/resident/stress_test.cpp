#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "resident/friction_case.hpp"
#include "resident/half_space.hpp"
#include "solvers/contact/solver.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

// A soft body on steel, under random loads.
class Stress : public testing::Test {
 protected:
  Stress() { load_randomly(7, 6); }

  void load_randomly(std::int64_t mx, std::int64_t my) {
    options.mx = mx;
    options.my = my;
    std::uniform_real_distribution<double> values(-1, 1);
    pressure.resize(elements());
    traction.resize(2 * elements());
    for (double& p : pressure) p = 1 + values(random);
    for (double& t : traction) t = values(random);
    solver.reset();
  }
  std::size_t elements() const { return static_cast<std::size_t>(options.mx * options.my); }
  Triple centre(std::size_t k, double z) const {
    const auto index = static_cast<std::int64_t>(k);
    return {middle[0] + centre_of(index % options.mx, options.mx, options.dx),
            middle[1] + centre_of(index / options.mx, options.my, options.dy), z};
  }

  struct Found {
    std::vector<double> stress, von_mises, displacement;
    fftlift_contact_peak peak;
  };
  Found find(const double* depths, const double* points, std::size_t count) {
    const std::size_t places = count * (depths != nullptr ? elements() : 1);
    Found found{std::vector<double>(6 * places, NAN),
                std::vector<double>(places, NAN),
                std::vector<double>(3 * places, NAN),
                {}};
    if (!solver) solver.emplace(rig->solvers, options, std::nullopt);
    const std::uint64_t before = rig->engine.gpu_calls();
    found.peak = solver->find_stress({sizeof(fftlift_contact_subsurface),
                                      pressure.data(),
                                      traction.empty() ? nullptr : traction.data(),
                                      static_cast<std::int64_t>(count),
                                      depths,
                                      points,
                                      {middle[0], middle[1]},
                                      found.stress.data(),
                                      found.von_mises.data(),
                                      found.displacement.data()});
    EXPECT_EQ(rig->engine.gpu_calls() - before, static_cast<std::uint64_t>(found.peak.on_gpu));
    EXPECT_TRUE(may_fall_back || (found.peak.on_gpu != 0) == has_device());
    return found;
  }
  Found at_depths(const std::vector<double>& depths) {
    return find(depths.data(), nullptr, depths.size());
  }
  Found at_points(const std::vector<Triple>& points) {
    return find(nullptr, points.data()->data(), points.size());
  }

  void expect_planes_like_points() {
    const std::vector<double> depths{0, 0.2, -0.3, 4};
    std::vector<Triple> points;
    for (const double z : depths) {
      for (std::size_t k = 0; k < elements(); ++k) points.push_back(centre(k, z));
    }
    const Found planes = at_depths(depths);
    const Found each = at_points(points);
    for (std::size_t n = 0; n < points.size(); ++n) {
      const auto on_plane = [&](const std::vector<double>& values, std::size_t c, std::size_t of) {
        return values[(n / elements() * of + c) * elements() + n % elements()];
      };
      for (std::size_t c = 0; c < 6; ++c) {
        ASSERT_NEAR(on_plane(planes.stress, c, 6), each.stress[6 * n + c], 1e-11) << n << " " << c;
        ASSERT_NEAR(on_plane(planes.displacement, c % 3, 3), each.displacement[3 * n + c % 3],
                    1e-11);
      }
    }
    const auto greatest = std::max_element(planes.von_mises.begin(), planes.von_mises.end());
    EXPECT_EQ(planes.peak.von_mises, *greatest);
    EXPECT_NEAR(each.peak.von_mises, *greatest, 1e-11);
    const Triple place = points[static_cast<std::size_t>(greatest - planes.von_mises.begin())];
    for (std::size_t c = 0; c < 3; ++c) EXPECT_NEAR(planes.peak.place[c], place[c], 1e-13);
  }

  // Together with decay at depth, these three fix the solution.
  void expect_elasticity() {
    const Found surface = at_depths({0, -1e-12});
    for (std::size_t k = 0; k < elements(); ++k) {
      for (const std::size_t first : {k, 6 * elements() + k}) {
        ASSERT_NEAR(surface.stress[first + 2 * elements()], -pressure[k], 1e-9);
        for (std::size_t c = 0; c < traction.size() / elements(); ++c)
          ASSERT_NEAR(surface.stress[first + (4 + c) * elements()], -traction[c * elements() + k],
                      1e-9);
      }
    }
    for (const double z : {0.4, -0.7}) expect_hooke_and_balance({0.83, -0.61, z});
  }

  void expect_hooke_and_balance(const Triple& at) {
    constexpr double step = 1e-4;
    constexpr std::array<std::array<std::size_t, 3>, 3> component{
        {{0, 3, 4}, {3, 1, 5}, {4, 5, 2}}};
    std::vector<Triple> points(7, at);
    for (std::size_t n = 0; n < 6; ++n) points[n].at(n / 2) += n % 2 == 0 ? step : -step;
    const Found found = at_points(points);
    const auto slope = [](const std::vector<double>& values, std::size_t c, std::size_t axis) {
      const std::size_t each = values.size() / 7;
      return (values[2 * axis * each + c] - values[(2 * axis + 1) * each + c]) / (2 * step);
    };
    const std::vector<double>& u = found.displacement;
    const double g = options.shear_modulus[at[2] < 0 ? 1 : 0];
    const double nu = options.poisson_ratio[at[2] < 0 ? 1 : 0];
    const double dilation = slope(u, 0, 0) + slope(u, 1, 1) + slope(u, 2, 2);
    for (std::size_t i = 0; i < 3; ++i) {
      double force = 0;
      for (std::size_t j = 0; j < 3; ++j) {
        const double hooke = g * (slope(u, i, j) + slope(u, j, i)) +
                             (i == j ? 2 * g * nu / (1 - 2 * nu) * dilation : 0);
        EXPECT_NEAR(found.stress[36 + component.at(i).at(j)], hooke, 1e-5) << i << j;
        force += slope(found.stress, component.at(i).at(j), j);
      }
      EXPECT_NEAR(force, 0, 1e-5) << i;
    }
  }

  std::unique_ptr<Rig> rig = std::make_unique<Rig>(backend_settings());
  std::optional<contact::Solver> solver;
  fftlift_contact_options options{sizeof options, 0,          0,       0.5, 0.8,
                                  {1, 5},         {0.4, 0.2}, nullptr, 0,   0};
  std::array<double, 2> middle{0.3, -0.1};
  std::vector<double> pressure, traction;
  std::mt19937 random{3};
  bool may_fall_back = false;
};

TEST_F(Stress, UnderHertzsSphereItPeaksWhereTheTextbookSays) {
  options = {sizeof options, 65, 65, 1 / 32.0, 1 / 32.0, {1, 1}, {0.3, 0.3}, nullptr, 0, 0};
  middle = {};
  load_randomly(65, 65);
  traction.clear();
  for (std::size_t k = 0; k < elements(); ++k)
    pressure[k] =
        std::sqrt(std::max(0.0, 1 - std::pow(std::hypot(centre(k, 0)[0], centre(k, 0)[1]), 2)));
  const Found found = at_depths({0.44, 0.48, 0.52, 1});
  EXPECT_NEAR(found.peak.von_mises, 0.620, 1e-3);
  EXPECT_EQ((Triple{found.peak.place[0], found.peak.place[1], found.peak.place[2]}),
            (Triple{0, 0, 0.48}));
  EXPECT_NEAR(found.stress[(3 * 6 + 2) * elements() + elements() / 2], -0.5, 1e-3);
}

TEST_F(Stress, FreeAndPeriodicSurfacesOfAnySizeObeyElasticity) {
  for (const int periodic : {0, 1}) {
    options.periodic = periodic;
    for (const auto& [mx, my] : {std::pair(7, 6), {16, 16}, {1, 5}, {4, 1}, {1, 1}}) {
      SCOPED_TRACE(std::to_string(mx) + " x " + std::to_string(my) +
                   (periodic != 0 ? ", periodic" : ""));
      load_randomly(mx, my);
      expect_elasticity();
      if (mx < 16) expect_planes_like_points();
      traction.clear();
      expect_elasticity();
    }
  }
}

TEST_F(Stress, TheSurfacesMoveAsTheContactSolverTakesThem) {
  const Found found = at_depths({0, -1e-300});
  const std::vector<Triple> expected = displacements(options, pressure, traction, 0);
  for (std::size_t k = 0; k < elements(); ++k) {
    for (std::size_t c = 0; c < 3; ++c) {
      EXPECT_NEAR(
          found.displacement[c * elements() + k] - found.displacement[(3 + c) * elements() + k],
          expected[k].at(c), 1e-12);
    }
  }
}

TEST_F(Stress, APeriodicWaveDiesAwayAsInPlaneStrain) {
  options.periodic = 1;
  load_randomly(12, 3);
  traction.clear();
  const double k = 2 * M_PI / 6;
  for (std::size_t n = 0; n < elements(); ++n) pressure[n] = 2 + std::cos(k * centre(n, 0)[0]);
  const double x = 31.4;
  const double z = 0.9;
  const double fade = std::exp(-k * z);
  const Found found = at_points({{x, 0.123, z}});
  EXPECT_NEAR(found.stress[0], -2 * 0.4 / 0.6 - (1 - k * z) * fade * std::cos(k * x), 1e-9);
  EXPECT_NEAR(found.stress[2], -2 - (1 + k * z) * fade * std::cos(k * x), 1e-9);
  EXPECT_NEAR(found.stress[4], -k * z * fade * std::sin(k * x), 1e-9);
}

TEST_F(Stress, OnEdgesAndCornersAtTheSurfaceItLiesBetweenThatOfTheCentres) {
  options.dy = 0.5;
  middle = {};
  load_randomly(40, 40);
  for (std::size_t k = 0; k < elements(); ++k) {
    pressure[k] = std::exp(-std::pow(std::hypot(centre(k, 0)[0], centre(k, 0)[1]), 2) / 18);
    traction[k] = traction[elements() + k] = 0.3 * pressure[k];
  }
  const Found found =
      at_points({{2, 2.25, 0}, {2, 2, 0}, {1.75, 2.25, 0}, {2.25, 2.25, 0}, {2.25, 1.75, 0}});
  for (std::size_t c = 0; c < 6; ++c) {
    EXPECT_NEAR(found.stress[c], (found.stress[12 + c] + found.stress[18 + c]) / 2, 4e-3) << c;
    EXPECT_NEAR(found.stress[6 + c], (found.stress[12 + c] + found.stress[24 + c]) / 2, 4e-3) << c;
  }
}

TEST_F(Stress, BadInputIsRefusedByName) {
  const auto refused = [&](const std::string& part, const double* depths, const double* points) {
    try {
      find(depths, points, 1);
      ADD_FAILURE() << part;
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find(part), std::string::npos) << error.what();
      EXPECT_EQ(error.status(), Status::bad_argument);
    }
  };
  const Triple wild{NAN, 1e30, 1};
  refused("either depths or points", nullptr, nullptr);
  refused("either depths or points", &wild[2], wild.data());
  refused("a depth is not finite", wild.data(), nullptr);
  refused("a point is not finite", nullptr, wild.data());
  refused("a depth is over a million elements", &wild[1], nullptr);
  pressure[3] = 1e300;
  refused("range of double precision", &wild[2], nullptr);
  traction.back() = INFINITY;
  refused("the traction is not finite at element (6, 5)", &wild[2], nullptr);
  const double kernel = 1;
  options = {sizeof options, 1, 1, 1, 1, {}, {}, &kernel, 0, 0};
  solver.reset();
  refused("needs a solver with materials", &wild[2], nullptr);
}

TEST_F(Stress, AfterAFailedDeviceCallOrCheckTheCpuFindsIt) {
  FFTLIFT_STAND_IN_ONLY();
  const QuietStderr quiet;
  load_randomly(3, 2);
  traction.clear();
  const Found expected = at_depths({0.1, 1});
  const auto expect_right = [&] {
    const Found found = at_depths({0.1, 1});
    for (std::size_t k = 0; k < found.stress.size(); ++k)
      ASSERT_NEAR(found.stress[k], expected.stress[k], 1e-12);
    solver.reset();
  };
  may_fall_back = true;
  for (long call = 1; call == 1 || rig->stand_in.has_failed(); call += 7) {
    solver.reset();
    rig = std::make_unique<Rig>(device_settings(4 * mebibyte));
    rig->stand_in.failing_call = call;
    rig->stand_in.severity = static_cast<DeviceError::Severity>(call % 3);
    expect_right();
  }
  rig = std::make_unique<Rig>(verifying_settings());
  rig->stand_in.after_kernel = [](const Kernel& kernel) {
    if (const auto* const body = body_as<contact::StressKernel>(kernel)) body->values[0] += 1e-3;
  };
  expect_right();
  EXPECT_EQ(totals_of(rig->engine.summary()).wrong_calls, 1U);
}

}  // namespace
}  // namespace fftlift::test
