#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/rig.hpp"
#include "solvers/five_point/solver.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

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

// Rows sum to 0, with the conductance of a link the lesser of its two points'.
template <class Real>
void put_walls_all_round(FivePointSystem<Real>& system, const std::vector<double>& conductance) {
  std::fill(system.centre.begin(), system.centre.end(), 0);
  system.for_each_link([&](std::size_t i, std::size_t j, Real& coupling) {
    coupling = -static_cast<Real>(std::min(conductance[i], conductance[j]));
    system.centre[i] -= coupling;
    system.centre[j] -= coupling;
  });
}

template <class Real>
void expect_a_straight_line(std::size_t n, Real penalty, int method, double most_error) {
  Rig rig(backend_settings());
  FivePointSystem<Real> system(n, n);
  put_walls_all_round(system, std::vector<double>(n * n, 1));
  system.b = system.exact = std::vector<Real>(n * n);
  for (std::size_t i = 0; i < n * n; ++i) {
    system.exact[i] = 1 - static_cast<Real>(i % n) / static_cast<Real>(n - 1);
    if (i % n == 0 || i % n == n - 1) system.centre[i] = penalty;
    if (i % n == 0) system.b[i] = penalty;
  }
  ASSERT_EQ(system.attempt(rig, method), "") << penalty << ", method " << method;
  EXPECT_LT(system.error(), most_error) << penalty << ", method " << method;
  EXPECT_LE(system.result.residual, 1e-6);
  EXPECT_EQ(rig.engine.gpu_calls(), has_device() ? 1U : 0U);
}

TEST(FivePoint, APenaltyOnTheDiagonalHoldsItsPointsAndHidesNoOthers) {
  for (const double penalty : {1e10, 1e20, 1e30, 1e60})
    expect_a_straight_line<double>(200, penalty, FFTLIFT_METHOD_RRB, 1e-5);
  expect_a_straight_line<double>(200, 1e20, FFTLIFT_METHOD_DIAGONAL, 1e-3);
  expect_a_straight_line<double>(30, 1e20, FFTLIFT_METHOD_JACOBI, 1e-3);
  for (const float penalty : {1e10F, 1e20F, 1e30F})
    expect_a_straight_line<float>(200, penalty, FFTLIFT_METHOD_RRB, 2e-5);
}

// Gaussian elimination in the band, in quadruple precision.
template <class Real>
std::vector<Real> directly_solved(FivePointSystem<Real>& system) {
  using Wide = __float128;
  const std::size_t count = system.x.size();
  const std::size_t band = system.nx;
  std::vector<std::vector<Wide>> upper(count, std::vector<Wide>(band + 1));
  std::vector<Wide> x(system.b.begin(), system.b.end());
  for (std::size_t i = 0; i < count; ++i) upper[i][0] = system.centre[i];
  system.for_each_link([&](std::size_t i, std::size_t j, Real value) { upper[i][j - i] = value; });
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 1; j <= band && i + j < count; ++j) {
      const Wide factor = upper[i][j] / upper[i][0];
      for (std::size_t k = j; k <= band; ++k) upper[i + j][k - j] -= factor * upper[i][k];
      x[i + j] -= factor * x[i];
    }
  }
  std::vector<Real> rounded(count);
  for (std::size_t i = count; i-- > 0;) {
    for (std::size_t j = 1; j <= band && i + j < count; ++j) x[i] -= upper[i][j] * x[i + j];
    rounded[i] = static_cast<Real>(x[i] /= upper[i][0]);
  }
  return rounded;
}

enum class Scaling { penalties, rows_and_columns, unknowns_too, materials, islands, slope, kinds };

template <class Real>
void scale_over_twenty_decades(FivePointSystem<Real>& system, Scaling kind, std::mt19937& random) {
  const auto decades = [&](double most) {
    return std::pow(10.0, std::uniform_real_distribution<double>(0, most)(random));
  };
  const std::size_t count = system.x.size();
  const std::size_t nx = system.nx;
  const double contrast = decades(20);
  std::vector<double> conductance(count);
  std::vector<double> scale(count, 1);
  for (std::size_t i = 0; i < count; ++i) {
    conductance[i] = decades(kind == Scaling::materials ? 20 : 0.5);
    if (kind == Scaling::islands && i % nx % 7 > 2 && i / nx % 7 > 2) conductance[i] *= contrast;
    if (kind == Scaling::slope)
      conductance[i] *= std::pow(1e20, static_cast<double>(i % nx) / static_cast<double>(nx));
    if (kind == Scaling::rows_and_columns || kind == Scaling::unknowns_too) scale[i] = decades(10);
  }
  put_walls_all_round(system, conductance);
  std::vector<Real> wanted(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (i < nx) system.centre[i] += static_cast<Real>(conductance[i]);
    if (kind == Scaling::penalties && random() % 20 == 0)
      system.centre[i] *= static_cast<Real>(decades(20));
    system.centre[i] *= static_cast<Real>(scale[i] * scale[i]);
    wanted[i] = static_cast<Real>(decades(0.3) / (kind == Scaling::unknowns_too ? scale[i] : 1));
  }
  system.for_each_link([&](std::size_t i, std::size_t j, Real& coupling) {
    coupling *= static_cast<Real>(scale[i] * scale[j]);
  });
  system.aim_at(wanted);
  system.exact = directly_solved(system);
}

// Returns how many were solved.
template <class Real>
int expect_scaled_systems_right_or_refused(int trials) {
  Rig rig(backend_settings());
  std::mt19937 random(7);
  int solved = 0;
  for (int trial = 0; trial < trials; ++trial) {
    FivePointSystem<Real> system(2 + random() % 30, 2 + random() % 30);
    const auto kind = static_cast<Scaling>(trial / 3 % static_cast<int>(Scaling::kinds));
    scale_over_twenty_decades(system, kind, random);
    const int method = trial % 3;
    system.control.iterations = 3000;
    const std::string refusal = system.attempt(rig, method);
    if (kind == Scaling::penalties && method == FFTLIFT_METHOD_RRB) {
      EXPECT_EQ(refusal, "") << trial;
    }
    const double largest = *std::max_element(system.exact.begin(), system.exact.end());
    if (!refusal.empty()) continue;
    ++solved;
    EXPECT_LT(system.error() / largest, method == FFTLIFT_METHOD_RRB ? 1e-3 : 1e-2) << trial;
  }
  return solved;
}

TEST(FivePoint, RowsScaledOverTwentyDecadesAreRightOrRefused) {
  const int trials = 108;
  EXPECT_GT(expect_scaled_systems_right_or_refused<double>(trials), trials / 2);
  EXPECT_GT(expect_scaled_systems_right_or_refused<float>(trials), trials / 4);
}

template <class Real>
void expect_singular_systems_told_apart(int method) {
  Rig rig(backend_settings());
  std::mt19937 random(2);
  FivePointSystem<Real> system(21, 18);
  std::vector<double> conductance(system.x.size());
  for (double& value : conductance) value = std::uniform_real_distribution<double>(1, 2)(random);
  for (std::size_t i = 2; i < system.x.size(); i += 21) system.active[i] = 0;
  put_walls_all_round(system, conductance);
  system.centre[0] += 1;  // The strip left of the land is held.
  system.aim_at_noise(random);
  ASSERT_EQ(system.attempt(rig, method), "") << method;
  const Real constant = system.x[3] - system.exact[3];
  for (std::size_t i = 0; i < system.x.size(); ++i) system.x[i] -= i % 21 > 2 ? constant : 0;
  EXPECT_LT(system.error(), 2e-3) << method;

  system.b[100] += Real{0.0625};
  const std::string message = system.attempt(rig, method);
  EXPECT_EQ(message.find("the matrix is singular, and the system has no solution"), 0U) << message;
  EXPECT_NE(message.find("324 points with walls all round that begin at element (3, 0)"),
            std::string::npos);
}

TEST(FivePoint, ASingularSystemIsSolvedOnlyIfItHasASolution) {
  for (const int method : {FFTLIFT_METHOD_RRB, FFTLIFT_METHOD_DIAGONAL}) {
    expect_singular_systems_told_apart<double>(method);
    expect_singular_systems_told_apart<float>(method);
  }
  // With these signs the null vector is a checkerboard.
  Rig rig(backend_settings());
  for (std::size_t n = 10; n < 60; n += 7) {
    FivePointSystem<double> system(n, n + 1);
    put_walls_all_round(system, std::vector<double>(system.x.size(), 0.1 * static_cast<double>(n)));
    system.for_each_link([](std::size_t, std::size_t, double& coupling) { coupling *= -1; });
    system.b.resize(system.x.size());
    system.b[n] = 1;
    EXPECT_NE(system.attempt(rig), "") << n;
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
