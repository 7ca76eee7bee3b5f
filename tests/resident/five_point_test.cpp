#include <gtest/gtest.h>

#include "resident/five_point_system.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

// With land, varying couplings, and in turns ones of either sign and a scaling that leaves no row
// dominant.
template <class Real>
void expect_random_systems_solved(double tolerance, double most_error) {
  Rig rig(backend_settings());
  std::mt19937 random(3);
  const auto between = [&](Real low, Real high) {
    return std::uniform_real_distribution<Real>(low, high)(random);
  };
  for (int trial = 0; trial < 90; ++trial) {
    FivePointSystem<Real> system(1 + random() % (trial % 7 == 0 ? 3 : 50), 1 + random() % 50);
    std::vector<Real> scale(system.x.size(), 1);
    for (std::size_t i = 0; i < scale.size(); ++i) {
      system.active[i] = trial % 2 == 0 || random() % 4 != 0 ? 1 : 0;
      system.centre[i] = system.active[i] != 0 ? between(0.05F, 0.2F) : NAN;
      system.east[i] = system.north[i] = NAN;
      if (trial % 5 == 1) scale[i] = between(0.5, 2);
    }
    system.for_each_link([&](std::size_t i, std::size_t j, Real& coupling) {
      coupling = between(-2, trial % 5 == 2 ? 2 : 0);
      system.centre[i] += std::abs(coupling);
      system.centre[j] += std::abs(coupling);
      coupling *= scale[i] * scale[j];
    });
    for (std::size_t i = 0; i < scale.size(); ++i) system.centre[i] *= scale[i] * scale[i];
    system.aim_at_noise(random);
    system.control.tolerance = tolerance;
    const std::uint64_t before = rig.engine.gpu_calls();
    ASSERT_EQ(system.attempt(rig, trial % 3), "") << trial;
    EXPECT_LT(system.error(), most_error) << trial;
    EXPECT_EQ(rig.engine.gpu_calls() - before, has_device() ? 1U : 0U);
  }
}

TEST(FivePoint, SolvesRandomSystemsByEveryMethod) {
  expect_random_systems_solved<double>(1e-12, 1e-9);
  expect_random_systems_solved<float>(3e-6, 2e-3);
}

TEST(FivePoint, KeepsRowSumsAndNeedsFewIterations) {
  Rig rig(backend_settings());
  std::mt19937 random(1);
  for (const std::size_t n : {63U, 127U, backend() == Backend::gpu ? 2047U : 200U}) {
    FivePointSystem<double> system(n, n);
    system.aim_at(std::vector<double>(n * n, 1));
    ASSERT_EQ(system.attempt(rig), "");
    EXPECT_EQ(system.result.iterations, 1);
    EXPECT_LT(system.error(), 1e-10);
    system.aim_at_noise(random);
    ASSERT_EQ(system.attempt(rig), "");
    EXPECT_LE(system.result.iterations, n > 1000 ? 32 : 22);
  }
}

// Lumping alone would leave such points no pivot.
TEST(FivePoint, CopesWithChannelsOnePointWide) {
  Rig rig(backend_settings());
  std::mt19937 random(1);
  FivePointSystem<double> comb(60, 60);
  for (std::size_t i = 0; i < comb.x.size(); ++i)
    comb.active[i] = i % 60 < 20 || i / 60 % 2 == 1 ? 1 : 0;
  std::fill(comb.centre.begin(), comb.centre.end(), 0);
  comb.centre[0] = 1;
  comb.for_each_link(
      [&](std::size_t i, std::size_t j, double) { ++comb.centre[i], ++comb.centre[j]; });
  comb.aim_at_noise(random);
  comb.control.tolerance = 1e-10;
  ASSERT_EQ(comb.attempt(rig), "");
  EXPECT_LT(comb.error(), 1e-6);
  EXPECT_LT(comb.result.iterations, 500);
}

TEST(FivePoint, AWarmStartGoesOnAndFixedIterationsAreCounted) {
  Rig rig(backend_settings());
  std::mt19937 random(1);
  for (const int method : {FFTLIFT_METHOD_RRB, FFTLIFT_METHOD_DIAGONAL, FFTLIFT_METHOD_JACOBI}) {
    FivePointSystem<double> system(30, 21);
    system.aim_at_noise(random);
    system.control.iterations = 3;
    EXPECT_NE(system.attempt(rig, method).find("did not converge: after 3 iterations"),
              std::string::npos);
    const std::vector<double> after_three = system.x;
    system.control.fixed_iterations = 1;
    EXPECT_EQ(system.attempt(rig), "");
    EXPECT_EQ(system.x, after_three);
    system.control = {sizeof system.control, 1e-9, 0, 1, 0, nullptr, nullptr};
    EXPECT_EQ(system.attempt(rig), "");
    EXPECT_LT(system.error(), 1e-6);
    system.control.tolerance = 1e-8;
    EXPECT_EQ(system.attempt(rig), "");
    EXPECT_EQ(system.result.iterations, 0);
    system.aim_at(std::vector<double>(system.x.size(), 0));
    EXPECT_EQ(system.attempt(rig), "");
    EXPECT_EQ(system.error(), 0);
  }
}

TEST(FivePoint, ProgressIsToldAndMayCancel) {
  Rig rig(backend_settings());
  std::mt19937 random(1);
  FivePointSystem<double> system(30, 21);
  system.aim_at_noise(random);
  std::vector<fftlift_five_point_result> told;
  system.control.progress_data = &told;
  system.control.progress = [](const fftlift_five_point_result* so_far, void* data) {
    static_cast<decltype(&told)>(data)->push_back(*so_far);
    return so_far->iterations == 3 ? 1 : 0;
  };
  EXPECT_EQ(system.attempt(rig), "the progress callback cancelled the solve");
  ASSERT_EQ(told.size(), 3U);
  EXPECT_LT(told[2].residual, told[0].residual);
  EXPECT_EQ(system.result.residual, told[2].residual);
  EXPECT_LT(system.error(), 0.5);
}

TEST(FivePoint, BadInputGetsAClearError) {
  Rig rig(backend_settings());
  std::mt19937 random(1);
  using System = FivePointSystem<double>;
  const auto expect_error = [&](const char* part, auto spoil, int method = FFTLIFT_METHOD_RRB) {
    System system(20, 20);
    system.aim_at_noise(random);
    spoil(system);
    const std::string message = system.attempt(rig, method);
    EXPECT_NE(message.find(part), std::string::npos)
        << part << ", method " << method << ": " << message;
  };
  for (const int method : {FFTLIFT_METHOD_RRB, FFTLIFT_METHOD_DIAGONAL, FFTLIFT_METHOD_JACOBI}) {
    expect_error(
        "not positive definite", [](System& s) { s.east[45] = -9; }, method);
    expect_error(
        "not positive definite", [](System& s) { s.centre.assign(400, 3.8); }, method);
    expect_error(
        "right-hand side is not finite at element (3, 2)", [](System& s) { s.b[43] = INFINITY; },
        method);
  }
  expect_error("centre is not above 0 at element (1, 0)", [](System& s) { s.centre[1] = 0; });
  expect_error("north coupling is not finite at element (0, 1)",
               [](System& s) { s.north[20] = NAN; });
  expect_error("warm start is not finite", [](System& s) { s.control.warm_start = 1; });
  expect_error("check the units", [](System& s) { s.b.assign(400, 1e-200); });
  expect_error("tolerance must be", [](System& s) { s.control.tolerance = -1; });
  expect_error(
      "the method is not", [](System&) {}, 7);
}

TEST(FivePoint, AfterAnyFailedDeviceCallTheCpuSolvesIt) {
  FFTLIFT_STAND_IN_ONLY();
  const QuietStderr quiet;
  std::mt19937 random(1);
  for (long call = 1, failed = 1; failed != 0; call += 2) {
    Rig rig(device_settings(mebibyte));
    rig.stand_in.failing_call = call;
    rig.stand_in.severity = static_cast<DeviceError::Severity>(call % 3);
    FivePointSystem<double> system(21, 18);
    system.aim_at_noise(random);
    ASSERT_EQ(system.attempt(rig), "") << "failing call " << call;
    ASSERT_LT(system.error(), 1e-4);
    failed = rig.stand_in.has_failed() ? 1 : 0;
  }
}

TEST(FivePoint, VerifyPassesItsResultAndCatchesAPlantedError) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  const QuietStderr quiet;
  Rig rig(verifying_settings());
  std::mt19937 random(1);
  FivePointSystem<double> system(21, 18);
  system.aim_at_noise(random);
  ASSERT_EQ(system.attempt(rig), "");
  EXPECT_EQ(totals_of(rig.engine.summary()).verified_calls, 1U);
  EXPECT_EQ(system.result.on_gpu, 1);
  rig.stand_in.flips_bits = true;
  ASSERT_EQ(system.attempt(rig), "");
  EXPECT_LT(system.error(), 1e-4);
  EXPECT_EQ(system.result.on_gpu, backend() == Backend::stand_in ? 0 : 1);
}

TEST(FivePoint, TheBitsAreTheSameOnAnyNumberOfThreads) {
  if (has_device()) GTEST_SKIP() << "needs no device";
  const auto solution_on = [](int threads) {
    Rig rig(with_threads(threads), no_gpu, {threads});
    FivePointSystem<double> system(230, 200);
    std::mt19937 random(1);
    system.aim_at_noise(random);
    EXPECT_EQ(system.attempt(rig), "");
    EXPECT_EQ(rig.engine.summary().threads, threads);
    return system.x;
  };
  const auto alone = solution_on(1);
  for (const int threads : {2, 3}) EXPECT_TRUE(solution_on(threads) == alone) << threads;
}

}  // namespace
}  // namespace fftlift::test
