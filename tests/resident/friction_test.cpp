#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "resident/friction_case.hpp"
#include "solvers/contact/solver.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

class Friction : public testing::Test {
 protected:
  static constexpr double mu = FrictionCase::mu;
  static constexpr double shear = FrictionCase::shear;
  static constexpr double nu = FrictionCase::ratio;

  void solve() {
    const std::uint64_t before = rig->engine.gpu_calls();
    ASSERT_EQ(c.solve(*rig), "");
    const bool on_gpu = has_device() && c.result.elements > 0;
    EXPECT_EQ(rig->engine.gpu_calls() - before, on_gpu ? 1U : 0U);
    EXPECT_EQ(c.result.on_gpu != 0, on_gpu);
    EXPECT_LE(c.result.residual, 1e-7);
    if (c.result.elements > 0) {
      EXPECT_EQ(c.faults(), "");
    }
  }
  void move(int motion, double xi, double eta = 0, double phi = 0) {
    c.friction.motion = motion;
    c.friction.creepage[0] = xi;
    c.friction.creepage[1] = eta;
    c.friction.spin = phi;
    solve();
  }
  double share_of_limit(int axis = 0) const {
    return c.result.tangential_force[axis] / (mu * c.result.force);
  }
  void make_dissimilar() {
    c.options.shear_modulus[1] = 9000;
    c.options.poisson_ratio[1] = 0.1;
  }

  std::unique_ptr<Rig> rig = std::make_unique<Rig>(backend_settings());
  FrictionCase c;
};

TEST_F(Friction, AShiftedSphereFollowsCattaneoAndMindlinThereAndBack) {
  c = FrictionCase(36, 36);
  // Of a load that is raised from 0, with a = 3.
  const auto share_after = [&](double shift) {
    return 1 - std::pow(1 - shift * 8 * shear * 3 / (3 * mu * c.result.force * (2 - nu)), 1.5);
  };
  move(FFTLIFT_SHIFT, 0.004);
  const double loaded = share_after(0.004);
  EXPECT_NEAR(share_of_limit(), -loaded, 3e-3);
  EXPECT_NEAR(1 - static_cast<double>(c.result.slipping) / static_cast<double>(c.result.elements),
              std::pow(1 - loaded, 2.0 / 3), 0.03);
  EXPECT_EQ(c.result.touches_edge, 0);
  c.step_on();
  move(FFTLIFT_SHIFT, -0.003);
  EXPECT_NEAR(share_of_limit(), 2 * share_after(0.0015) - loaded, 5e-3);
}

TEST_F(Friction, OneRowOfWideElementsFollowsCarter) {
  constexpr double roller = 500;
  c = FrictionCase(120, 1);
  c.make_gap(0.02, 400, [](double x, double) { return x * x / (2 * roller); });
  c.load.given = FFTLIFT_GIVEN_FORCE;
  c.load.value = 400 * M_PI * shear / (1 - nu) / (4 * roller);  // The half-width is 1.
  for (const double share : {0.1, 0.4, 0.8}) {
    move(FFTLIFT_STEADY_ROLLING, -share * mu / roller);
    EXPECT_NEAR(share_of_limit(), 1 - (1 - share) * (1 - share), 0.01);
  }
  EXPECT_EQ(c.result.touches_edge, FFTLIFT_EDGE_Y);
}

// The error is of first order in the spacing, so two grids extrapolate to none.
TEST_F(Friction, SmallCreepagesGiveKalkersLinearCoefficients) {
  const auto coefficients = [&](std::int64_t n) {
    c = FrictionCase(n, n);
    c.options.poisson_ratio[0] = c.options.poisson_ratio[1] = 0.25;
    std::array<double, 3> found{};
    move(FFTLIFT_STEADY_ROLLING, 1e-9, 1e-9);
    found[0] = -c.result.tangential_force[0] / (shear * 9e-9);
    found[1] = -c.result.tangential_force[1] / (shear * 9e-9);
    move(FFTLIFT_STEADY_ROLLING, 0, 0, 1e-9);
    found[2] = -c.result.tangential_force[1] / (shear * 27e-9);
    return found;
  };
  const auto coarse = coefficients(21);
  const auto fine = coefficients(42);
  const std::array table{4.12, 3.67, 1.47};  // C11, C22 and C23 of a circle.
  for (std::size_t k = 0; k < table.size(); ++k)
    EXPECT_NEAR((2 * fine[k] - coarse[k]) / table[k], 1, 0.03) << k;
}

TEST_F(Friction, RollingOnFromRestReachesTheSteadyState) {
  c = FrictionCase(8, 7);
  make_dissimilar();
  c.friction.centre[0] = 1.5;
  move(FFTLIFT_STEADY_ROLLING, 1e-3, -5e-4, 3e-4);
  const FrictionCase steady = c;
  for (int step = 0; step < 60; ++step) {
    move(FFTLIFT_TRANSIENT_ROLLING, 1e-3, -5e-4, 3e-4);
    c.step_on();
    c.load.warm_start = 1;
  }
  EXPECT_LT(c.distance_to(steady), 1e-5);
}

TEST_F(Friction, RandomCasesMeetTheConditionsByDirectSums) {
  std::mt19937 random(1);
  for (int round = 0; round < 36; ++round) {
    SCOPED_TRACE(round);
    c = FrictionCase::random(random, 1, 12);
    if (round % 2 == 1) make_dissimilar();
    if (c.friction.motion == FFTLIFT_TRANSIENT_ROLLING)
      c.friction.step = c.options.dx * (round % 4 + 1) / 2;
    c.friction.centre[1] = round % 3;
    solve();
    if (c.friction.motion != FFTLIFT_STEADY_ROLLING) c.step_on();
    c.give_force(0.8 * c.result.force);
    c.load.warm_start = round % 2;
    for (const int axis : {0, 1}) {
      c.friction.force_given[axis] = round >> axis & 1;
      c.friction.force[axis] = -0.6 * c.result.tangential_force[axis];
    }
    solve();
  }
}

TEST_F(Friction, GivenForcesBringBackTheirCreepages) {
  for (const int motion : {FFTLIFT_SHIFT, FFTLIFT_TRANSIENT_ROLLING, FFTLIFT_STEADY_ROLLING}) {
    c = FrictionCase();
    move(motion, 1e-3, -6e-4, 2e-4);
    std::copy_n(c.result.tangential_force, 2, c.friction.force);
    c.friction.force_given[0] = c.friction.force_given[1] = 1;
    move(motion, 0, 0, 2e-4);
    EXPECT_NEAR(c.result.creepage[0], 1e-3, 1e-8);
    EXPECT_NEAR(c.result.creepage[1], -6e-4, 1e-8);
  }
}

TEST_F(Friction, LimitingCasesAreAnswers) {
  const std::vector<double> zeros(2 * c.elements());
  move(FFTLIFT_STEADY_ROLLING, 1);
  EXPECT_EQ(c.result.slipping, c.result.elements);
  EXPECT_NEAR(share_of_limit(), -1, 1e-6);
  c.load.warm_start = 1;
  move(FFTLIFT_STEADY_ROLLING, 0);
  EXPECT_NEAR(share_of_limit(), 0, 1e-12);
  c.load.warm_start = 0;
  move(FFTLIFT_STEADY_ROLLING, 0);
  EXPECT_TRUE(c.traction == zeros && c.result.slipping == 0);
  c.friction.coefficient = 0;
  move(FFTLIFT_SHIFT, 1e-3);
  EXPECT_TRUE(c.traction == zeros && c.result.slipping == c.result.elements);
  c.load.value = -1;
  move(FFTLIFT_SHIFT, 1e-3);
  EXPECT_TRUE(c.slip == zeros && c.state == std::vector(c.elements(), 0));

  c = FrictionCase(1, 1);
  move(FFTLIFT_STEADY_ROLLING, 1e-4);
  EXPECT_EQ(c.result.touches_edge, FFTLIFT_EDGE_X + FFTLIFT_EDGE_Y);
  c = FrictionCase(24, 9);
  c.make_gap(0.7, 0.8,
             [](double x, double y) { return (std::pow(std::abs(x) - 4.5, 2) + y * y) / 700; });
  move(FFTLIFT_STEADY_ROLLING, 1e-3, 0, 1e-4);
  EXPECT_TRUE(c.state[4 * 24 + 5] != 0 && c.state[4 * 24 + 12] == 0 && c.state[4 * 24 + 18] != 0);
}

TEST_F(Friction, OneSolverRepeatsItsBitsBetweenOtherKindsAndMayStepInPlace) {
  make_dissimilar();
  contact::Solver solver(rig->solvers, c.options, std::nullopt);
  const auto two_steps = [&](int motion, double step) {
    fftlift_contact_friction friction = c.friction;
    friction.motion = motion;
    friction.step = step;
    friction.creepage[0] = 1e-3;
    for (int k = 0; k < (motion == FFTLIFT_STEADY_ROLLING ? 1 : 2); ++k) {
      solver.solve({c.gap.data(), c.load, friction, c.pressure.data(), nullptr, c.traction.data()},
                   c.result);
      friction.previous_pressure = c.pressure.data();
      friction.previous_traction = c.traction.data();
    }
    return c.traction;
  };
  const auto first = two_steps(FFTLIFT_TRANSIENT_ROLLING, 0.3);
  two_steps(FFTLIFT_STEADY_ROLLING, 0);
  two_steps(FFTLIFT_TRANSIENT_ROLLING, 0.4);
  solver.solve({c.gap.data(), c.load, std::nullopt, c.pressure.data()}, c.result);
  two_steps(FFTLIFT_SHIFT, 0);
  EXPECT_TRUE(two_steps(FFTLIFT_TRANSIENT_ROLLING, 0.3) == first);
  c.friction.step = 0.3;
  move(FFTLIFT_TRANSIENT_ROLLING, 1e-3);
  c.step_on();
  solve();
  EXPECT_TRUE(c.traction == first);
}

TEST_F(Friction, ProgressCanCancelAnywhereAndAWarmStartGoesOn) {
  move(FFTLIFT_STEADY_ROLLING, 5e-4, 0, 1e-4);
  const FrictionCase cold = c;
  for (int last : {2, cold.result.iterations - 6}) {
    c.load.warm_start = 0;
    c.load.progress_data = &last;
    c.load.progress = [](const fftlift_contact_result* so_far, void* data) {
      return so_far->iterations == *static_cast<int*>(data) ? 1 : 0;
    };
    c.solve(*rig);
    EXPECT_EQ(c.status, Status::cancelled);
    EXPECT_EQ(c.result.iterations, last);
    EXPECT_EQ(c.faults().find("the bound"), std::string::npos);
    c.load.progress = nullptr;
    c.load.warm_start = 1;
    solve();
    EXPECT_LT(c.distance_to(cold), 1e-5);
  }
  EXPECT_LT(c.result.iterations, cold.result.iterations / 2);

  c.load = cold.load;
  c.load.iterations = cold.result.iterations - 6;
  EXPECT_NE(c.solve(*rig).find("did not converge"), std::string::npos);
  EXPECT_EQ(c.result.status, FFTLIFT_NOT_CONVERGED);
}

TEST_F(Friction, BadInputIsRefusedByNameAndNothingIsWritten) {
  const auto refused = [&](const std::string& part) {
    const std::string message = c.solve(*rig);
    EXPECT_NE(message.find(part), std::string::npos) << "'" << message << "' lacks " << part;
    EXPECT_EQ(c.status, Status::bad_argument) << part;
    EXPECT_EQ(c.state[0], -1) << part;
  };
  const auto with = [&](auto& field, auto value, const char* part) {
    const auto good = std::exchange(field, value);
    refused(part);
    field = good;
  };
  with(c.friction.motion, 4, "the motion");
  with(c.friction.coefficient, -0.1, "friction cannot be negative");
  with(c.friction.creepage[1], HUGE_VAL, "the creepage is not finite");
  with(c.friction.creepage[1], 1e200, "range of double precision");
  with(c.friction.spin, std::nan(""), "the spin is not finite");
  with(c.friction.step, 1.0, "a shift has no step");
  with(c.options.periodic, 1, "not periodic");
  with(c.load.warm_start, 1, "warm start is not finite");
  with(c.previous_pressure, c.gap, "give both");
  c.step_on();
  refused("the previous traction is not finite at element (0, 0)");
  with(c.friction.motion, int{FFTLIFT_STEADY_ROLLING}, "no previous step");
  c = FrictionCase();
  c.friction.motion = FFTLIFT_STEADY_ROLLING;
  with(c.friction.step, 1.0, "the step must be dx");
  c.friction.force_given[1] = 1;
  c.friction.force[1] = 3000;
  refused("force of 3000 is beyond the 27");
  with(c.load.value, -1.0, "beyond the 0 that");
}

TEST_F(Friction, AfterAFailedDeviceCallTheCpuSolvesIt) {
  FFTLIFT_STAND_IN_ONLY();
  const QuietStderr quiet;
  c = FrictionCase(3, 3);
  c.friction.creepage[0] = 1e-3;
  for (long call = 1; call == 1 || rig->stand_in.has_failed(); call += 3) {
    rig = std::make_unique<Rig>(device_settings(mebibyte));
    rig->stand_in.failing_call = call;
    rig->stand_in.severity = static_cast<DeviceError::Severity>(call / 3 % 3);
    ASSERT_EQ(c.solve(*rig), "") << "failing call " << call;
    ASSERT_EQ(c.faults(), "") << "failing call " << call;
  }
  EXPECT_EQ(c.result.on_gpu, 1);
}

TEST_F(Friction, VerifyPassesItsResultAndCatchesAPlantedError) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  const QuietStderr quiet;
  rig = std::make_unique<Rig>(verifying_settings());
  c.load.value = 0.1;
  move(FFTLIFT_SHIFT, 0.01);
  EXPECT_EQ(totals_of(rig->engine.summary()).verified_calls, 1U);
  rig->stand_in.after_kernel = [](const Kernel& kernel) {
    if (const auto* const body = body_as<contact::Evaluate>(kernel)) body->traction.x[80] *= 0.9;
  };
  EXPECT_EQ(c.solve(*rig), "");
  EXPECT_EQ(c.faults(), "");
  EXPECT_EQ(c.result.on_gpu, backend() == Backend::stand_in ? 0 : 1);
}

}  // namespace
}  // namespace fftlift::test
