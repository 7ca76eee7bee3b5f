// Friction's laws and hard input, singly and in batches.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "callers/caller.hpp"
#include "resident/friction_case.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

class Laws : public testing::Test {
 protected:
  // Solves singly and in a batch, and checks each by direct sums.
  void solve() {
    FrictionCase batched = c;
    const std::uint64_t before = rig.engine.gpu_calls();
    ASSERT_EQ(c.solve(rig), "");
    ASSERT_EQ(FrictionCase::solve_all(rig, {&batched}), "");
    EXPECT_EQ(rig.engine.gpu_calls() - before, has_device() ? 2U : 0U);
    EXPECT_EQ(c.faults(), "");
    EXPECT_EQ(batched.faults(), "");
  }
  void roll(int motion, double xi, double eta = 0, double phi = 0) {
    f.motion = motion;
    f.creepage[0] = xi;
    f.creepage[1] = eta;
    f.spin = phi;
    solve();
  }
  void let_friction_fall(int law, double memory) {
    f.law = law;
    f.fall[0] = 0.1;
    f.half_speed[0] = 200;
    f.memory = memory;
    f.least_speed = 1;
    f.speed = 30000;
  }

  Rig rig{backend_settings()};
  FrictionCase c;
  fftlift_contact_friction& f = c.friction;
};

// A case is a step and the one after it. FFTLIFT_TEST_TRIALS=10000 is the whole check.
TEST_F(Laws, RandomMixturesConvergeOrSaySoAndEverySuccessIsRight) {
  const int trials = trials_or(backend() == Backend::stand_in ? 20 : 60);
  int unconverged = 0;
  for (int seed = 0; seed < trials; ++seed) {
    std::mt19937 random(static_cast<unsigned>(seed));
    c = FrictionCase::with_laws(random, 1, trials > 100 ? 24 : 12);
    for (int step = 0; step < 2; ++step) {
      const std::string message = seed % 2 == 1 ? c.solve(rig) : FrictionCase::solve_all(rig, {&c});
      if (c.status != Status::ok) {
        ASSERT_EQ(c.result.status, FFTLIFT_NOT_CONVERGED) << seed << ": " << message;
        ++unconverged;
        break;
      }
      if (c.result.elements == 0) break;
      ASSERT_EQ(c.faults(), "") << "seed " << seed << ", step " << step;
      ASSERT_EQ(c.result.on_gpu != 0, has_device());
      c.step_on_randomly(random);
    }
  }
  EXPECT_LE(unconverged, trials / 1000);
  if (trials > 100) std::printf("%d of %d did not converge\n", unconverged, trials);
}

TEST_F(Laws, ALayerThatIsFarSofterThanTheBodiesGivesTheSimplifiedTheory) {
  f.layer_modulus = 1;
  f.layer_thickness = 100;
  roll(FFTLIFT_SHIFT, 1);
  EXPECT_NEAR(c.traction[5 * 14 + 7], -1 / 100.0, 1e-7);
  roll(FFTLIFT_STEADY_ROLLING, 1);
  const auto row = c.state.begin() + std::ptrdiff_t{5} * 14;
  const auto from_edge = static_cast<double>(std::count(row + 7, row + 14, FFTLIFT_ADHESION));
  EXPECT_NEAR(c.traction[5 * 14 + 7], -from_edge * c.options.dx / 100, 1e-7);
}

TEST_F(Laws, InFullSlipTheForceIsTheLawsAtThatSpeed) {
  constexpr double xi = 0.5;
  for (const auto& [law, share] : {std::pair(FFTLIFT_EXPONENTIAL, std::pow(0.5, 1.5)),
                                   {FFTLIFT_LINEAR, 0.25},
                                   {FFTLIFT_RATIONAL, 0.4}}) {
    let_friction_fall(law, 0);
    f.half_speed[0] = xi * f.speed / 1.5;
    roll(FFTLIFT_STEADY_ROLLING, xi);
    EXPECT_NEAR(-c.result.tangential_force[0] / c.result.force, f.coefficient + 0.1 * share, 1e-4);
  }
}

TEST_F(Laws, ALayerThatYieldsFlowsInPlaceOfSlipping) {
  f.layer_yield = 1;
  roll(FFTLIFT_SHIFT, 0.5);
  EXPECT_EQ(c.result.flowing, c.result.elements);
  EXPECT_NEAR(c.traction[5 * 14 + 7], -1, 1e-6);
  f.layer_hardening = 10;
  roll(FFTLIFT_SHIFT, 0.5);
  EXPECT_NEAR(c.traction[5 * 14 + 7], -(1 + 10 * 0.5), 1e-2);
}

TEST_F(Laws, RollingOnFromRestReachesTheSteadyStateUnderAllOfThemAtOnce) {
  c = FrictionCase(6, 5);
  let_friction_fall(FFTLIFT_EXPONENTIAL, 0.01);
  f.layer_modulus = 8200;
  f.layer_thickness = 0.1;
  f.layer_yield = 60;
  f.layer_hardening = 5000;
  f.direction = M_PI;
  roll(FFTLIFT_STEADY_ROLLING, 4e-3, -2e-3, 3e-4);
  const FrictionCase steady = c;
  EXPECT_TRUE(c.result.flowing > 0 && c.result.slipping > 0);
  for (int step = 0; step < 20; ++step) {
    roll(FFTLIFT_TRANSIENT_ROLLING, 4e-3, -2e-3, 3e-4);
    c.step_on();
  }
  EXPECT_LT(c.distance_to(steady), 1e-5);
}

TEST_F(Laws, RollingAlongYIsRollingAlongXWithTheAxesSwapped) {
  const auto two_steps = [&](double direction, double xi, double eta, double phi) {
    c = FrictionCase(9, 9);
    f.direction = direction;
    roll(FFTLIFT_TRANSIENT_ROLLING, xi, eta, phi);
    c.step_on();
    solve();
    return c.result;
  };
  const auto along_x = two_steps(0, 3e-3, 1e-3, 5e-4);
  const auto along_y = two_steps(M_PI / 2, 1e-3, 3e-3, -5e-4);
  for (const int axis : {0, 1})
    EXPECT_NEAR(along_x.tangential_force[axis] / along_y.tangential_force[1 - axis], 1, 1e-5);
}

TEST_F(Laws, AWildWarmStartGivesTheColdAnswer) {
  c.options.shear_modulus[1] = 9000;
  roll(FFTLIFT_SHIFT, 1e-3);
  const FrictionCase cold = c;
  c.load.warm_start = 1;
  for (const double size : {1e20, 1e300, 1e-20, 1e-320}) {
    std::fill(c.pressure.begin(), c.pressure.end(), size);
    std::fill(c.traction.begin(), c.traction.end(), size);
    solve();
    EXPECT_EQ(c.result.elements, cold.result.elements);
    EXPECT_LT(c.distance_to(cold), 1e-5);
  }
}

TEST_F(Laws, AGivenForceIsMetAfterTheLoadHasFallenToAHundredth) {
  for (const int motion : {FFTLIFT_SHIFT, FFTLIFT_TRANSIENT_ROLLING, FFTLIFT_STEADY_ROLLING}) {
    for (const auto& [side, share] : {std::pair(14, 0.5), {14, 0.99}, {1, 0.999}}) {
      c = FrictionCase(side, side);
      roll(motion, 4e-3, 0, 5e-4);
      if (motion != FFTLIFT_STEADY_ROLLING) c.step_on();
      c.give_force(c.result.force / 100);
      f.force_is_share = f.force_given[0] = f.force_given[1] = 1;
      f.force[0] = 0.6 * share;
      f.force[1] = 0.8 * share;
      solve();
      EXPECT_NEAR(c.result.tangential_force[1] / (f.coefficient * c.load.value), f.force[1], 1e-6);
    }
  }
}

TEST_F(Laws, BadInputIsRefusedByNameAndNothingIsWritten) {
  const auto with = [&](auto& field, auto value, const char* part) {
    const auto good = std::exchange(field, value);
    const std::string message = c.solve(rig);
    EXPECT_NE(message.find(part), std::string::npos) << "'" << message << "' lacks " << part;
    EXPECT_TRUE(c.status == Status::bad_argument && c.state[0] == -1) << part;
    field = good;
  };
  const auto filled = [&](std::size_t grids, double value) {
    return std::vector(grids * c.elements(), value);
  };
  with(c.coefficients, filled(1, -0.1), "coefficients is negative at element (0, 0)");
  with(c.creepages, filled(2, NAN), "creepages is not finite");
  with(c.load.hardness, -1.0, "the hardness cannot be negative");
  with(c.missing, std::vector(c.elements(), 1), "leaves no element");
  with(f.direction, 1.0, "a shift has no direction");
  with(f.layer_thickness, 1.0, "the layer's modulus must be finite and above 0");
  with(f.layer_yield, HUGE_VAL, "yield stress is not finite");
  with(f.layer_hardening, 1.0, "no yield stress");
  with(f.fall[1], 0.1, "FFTLIFT_COULOMB");
  with(f.law, 4, "the law is not");
  with(c.previous_yield, filled(1, 1), "needs the previous traction");
  let_friction_fall(FFTLIFT_LINEAR, 0.01);
  with(f.duration, 0.0, "the duration of the shift");
  f.motion = FFTLIFT_STEADY_ROLLING;
  with(f.speed, 0.0, "the speed of rolling");
  with(f.half_speed[0], 0.0, "a half speed");
  with(f.direction, 1.0, "must be 0 or pi");
  f.force_is_share = f.force_given[0] = 1;
  with(f.force[0], 1.5, "a share of 1.5");
  f.motion = FFTLIFT_TRANSIENT_ROLLING;
  c.previous_pressure = filled(1, 0);
  with(c.previous_traction, filled(2, 0), "needs the previous coefficient");
}

}  // namespace
}  // namespace fftlift::test
