#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "engine/rig.hpp"
#include "solvers/contact/solver.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

constexpr double steel = 82000 / (1 - 0.28);

// A sphere on a plane, until a test changes it.
class ContactSolver : public testing::Test {
 protected:
  static constexpr double radius = 400;
  static constexpr double hertz_approach = 0.02;
  const double hertz_force = 4.0 / 3 * steel * std::sqrt(radius) * std::pow(hertz_approach, 1.5);

  ContactSolver() { make_sphere(61, 67, 0.1, 0.1); }

  void make_gap(std::int64_t mx, std::int64_t my, double dx, double dy,
                const std::function<double(double, double)>& at) {
    std::tie(options.mx, options.my, options.dx, options.dy) = std::tie(mx, my, dx, dy);
    gap.clear();
    for (std::int64_t j = -my / 2; j < my - my / 2; ++j) {
      for (std::int64_t i = -mx / 2; i < mx - mx / 2; ++i) {
        gap.push_back(at(static_cast<double>(i) * dx, static_cast<double>(j) * dy));
      }
    }
    pressure = displacement = std::vector<double>(gap.size(), NAN);
    solver.reset();
  }
  void make_sphere(std::int64_t mx, std::int64_t my, double dx, double dy) {
    make_gap(mx, my, dx, dy, [](double x, double y) { return (x * x + y * y) / (2 * radius); });
  }

  // Returns the error's message, with its status in `status`.
  std::string attempt(int given, double value) {
    load.given = given;
    load.value = value;
    status = Status::ok;
    try {
      if (!solver) solver.emplace(rig->solvers, options, std::nullopt);
      solver->solve({gap.data(), load, std::nullopt, pressure.data(), displacement.data()}, result);
      return "";
    } catch (const Error& error) {
      status = error.status();
      return error.what();
    }
  }

  void solve(int given, double value) {
    const std::uint64_t before = rig->engine.gpu_calls();
    ASSERT_EQ(attempt(given, value), "");
    EXPECT_EQ(rig->engine.gpu_calls() - before, has_device() ? 1U : 0U);
    EXPECT_EQ(result.on_gpu != 0, has_device());
    EXPECT_LE(result.residual, 1e-7);
    expect_contact_conditions();
  }

  void expect_contact_conditions() const {
    const double lowest = std::accumulate(gap.begin(), gap.end(), HUGE_VAL,
                                          [](double a, double b) { return std::fmin(a, b); });
    const double allowed = 1e-6 * std::abs(result.approach - lowest);
    const double hardness = load.hardness > 0 ? load.hardness : HUGE_VAL;
    for (std::size_t i = 0; i < gap.size(); ++i) {
      const double deformed = gap[i] - result.approach + displacement[i];
      ASSERT_TRUE(pressure[i] >= 0 && pressure[i] <= (std::isnan(gap[i]) ? 0 : hardness)) << i;
      ASSERT_TRUE(pressure[i] == 0 || deformed <= allowed) << i;
      ASSERT_FALSE(pressure[i] < hardness && deformed < -allowed) << i;
    }
    EXPECT_EQ(result.elements,
              std::count_if(pressure.begin(), pressure.end(), [](double p) { return p > 0; }));
    EXPECT_NEAR(std::accumulate(pressure.begin(), pressure.end(), 0.0) * options.dx * options.dy /
                    result.force,
                1, 1e-12);
  }

  void expect_hertz() const {
    const double area = M_PI * radius * hertz_approach;
    EXPECT_NEAR(result.force / hertz_force, 1, 1e-3);
    EXPECT_NEAR(result.approach / hertz_approach, 1, 1e-3);
    EXPECT_NEAR(peak() / (1.5 * hertz_force / area), 1, 1e-3);
    EXPECT_NEAR(static_cast<double>(result.elements) * options.dx * options.dy / area, 1, 2e-2);
    EXPECT_LE(result.iterations, 20);
  }

  double peak() const { return *std::max_element(pressure.begin(), pressure.end()); }

  void expect_refusal(const std::string& part, int given = FFTLIFT_GIVEN_FORCE, double value = 1) {
    const std::string message = attempt(given, value);
    EXPECT_NE(message.find(part), std::string::npos) << "'" << message << "' lacks " << part;
    EXPECT_EQ(status, Status::bad_argument) << part;
    solver.reset();
  }

  void use_kernel(const std::function<double(int, int)>& at) {
    const auto mx = static_cast<int>(options.mx);
    const auto my = static_cast<int>(options.my);
    kernel.clear();
    for (int j = 1 - my; j < my; ++j) {
      for (int i = 1 - mx; i < mx; ++i) kernel.push_back(at(i, j));
    }
    options.shear_modulus[0] = 0;
    options.kernel = kernel.data();
    solver.reset();
  }

  std::unique_ptr<Rig> rig = std::make_unique<Rig>(backend_settings());

  std::optional<contact::Solver> solver;
  fftlift_contact_options options{sizeof options, 0, 0, 0, 0, {82000}, {0.28}, nullptr, 0, 0};
  fftlift_contact_load load{};
  fftlift_contact_result result{};
  Status status = Status::ok;
  std::vector<double> gap, pressure, displacement, kernel;
};

TEST_F(ContactSolver, MatchesHertzForEitherLoadAndRepeatsBitForBit) {
  solve(FFTLIFT_GIVEN_APPROACH, hertz_approach);
  expect_hertz();
  const std::vector<double> first = pressure;
  solve(FFTLIFT_GIVEN_FORCE, hertz_force);
  expect_hertz();
  solve(FFTLIFT_GIVEN_APPROACH, hertz_approach);
  EXPECT_TRUE(pressure == first);
  EXPECT_EQ(rig->stand_in.ffts_made, 0);
}

TEST_F(ContactSolver, MatchesHertzWithOblongElementsAndTwoMaterials) {
  make_sphere(80, 50, 0.08, 0.125);
  options.shear_modulus[0] = 0.9 * steel / 1.5;  // This body has three quarters of the compliance.
  options.poisson_ratio[0] = 0.1;
  options.shear_modulus[1] = 0.5 * steel / 0.5;
  options.poisson_ratio[1] = 0.5;
  solve(FFTLIFT_GIVEN_FORCE, hertz_force);
  expect_hertz();
}

TEST_F(ContactSolver, TheCallersKernelGivesTheDisplacementOfADirectSum) {
  make_sphere(21, 18, 0.3, 0.3);
  const auto skewed = [](int i, int j) {
    return 3e-6 / std::sqrt(0.1 + i * i + i * j + 2 * j * j);
  };
  use_kernel(skewed);
  solve(FFTLIFT_GIVEN_FORCE, 1e3);
  for (int to = 0; to < 21 * 18; ++to) {
    double sum = 0;
    for (int from = 0; from < 21 * 18; ++from) {
      sum += skewed(to % 21 - from % 21, to / 21 - from / 21) *
             pressure[static_cast<std::size_t>(from)];
    }
    ASSERT_NEAR(displacement[static_cast<std::size_t>(to)], sum, 1e-13 * result.approach);
  }
}

TEST_F(ContactSolver, APeriodicWaveMatchesWestergaard) {
  constexpr double amplitude = 1e-3;
  const double full_contact = M_PI * steel * amplitude;
  options.periodic = 1;
  for (const auto& [mx, my] : {std::pair{256, 16}, {250, 3}, {256, 1}}) {
    make_gap(mx, my, 1.0 / mx, 0.01,
             [](double x, double) { return -amplitude * std::cos(2 * M_PI * x); });
    const double area = 0.01 * my;
    solve(FFTLIFT_GIVEN_FORCE, 0.25 * full_contact * area);
    EXPECT_NEAR(static_cast<double>(result.elements) / (mx * my), 1.0 / 3, 0.01);
    EXPECT_NEAR(peak() / full_contact, 1, 2e-3);

    const double force = result.force;
    solve(FFTLIFT_GIVEN_APPROACH, result.approach);
    EXPECT_NEAR(result.force / force, 1, 1e-6);
    solve(FFTLIFT_GIVEN_FORCE, 2 * full_contact * area);
    EXPECT_NEAR(peak() / full_contact, 3, 1e-6);
    expect_refusal("below the mean gap", FFTLIFT_GIVEN_APPROACH, amplitude);
  }
}

TEST_F(ContactSolver, PeriodicContactConvergesUpToFullContactWithTheApproachGiven) {
  std::mt19937 random(4);
  options.periodic = 1;
  for (const auto& [mx, my, waves] :
       {std::tuple{64, 64, 25}, {96, 50, 6}, {64, 64, 1}, {400, 1, 30}, {1, 90, 4}, {128, 6, 2}}) {
    std::vector<double> phases(static_cast<std::size_t>(waves * waves));
    for (double& phase : phases) phase = static_cast<double>(random() % 6283) / 1000;
    make_gap(mx, my, 1.0 / mx, 1.0 / my, [&, waves = waves](double x, double y) {
      double height = 0;
      for (std::size_t k = 0; k < phases.size(); ++k) {
        const auto along = static_cast<int>(k) % waves + 1;
        const auto across = static_cast<int>(k) / waves + 1;
        height += 1e-3 * std::pow(std::hypot(along, across), -1.8) *
                  std::cos(2 * M_PI * (along * x + across * y) + phases[k]);
      }
      return height;
    });
    solve(FFTLIFT_GIVEN_FORCE, 1e5);
    const double full_contact = 1e5 - *std::min_element(pressure.begin(), pressure.end());
    for (const double share : {0.1, 0.4, 0.7, 0.9, 0.99, 0.999}) {
      solve(FFTLIFT_GIVEN_FORCE, share * full_contact);
      const fftlift_contact_result by_force = result;
      solve(FFTLIFT_GIVEN_APPROACH, by_force.approach);
      EXPECT_NEAR(result.force / by_force.force, 1, 1e-5) << mx << " x " << my << ", " << share;
      EXPECT_LE(result.iterations, 45) << mx << " x " << my << ", " << share;
    }
  }
}

TEST_F(ContactSolver, RandomSurfacesOfAnySizeMeetTheConditions) {
  std::mt19937 random(1);
  const auto uniform = [&] { return static_cast<double>(random()) / 0x1p32; };
  for (int round = 0; round < 24; ++round) {
    const auto size = [&] { return static_cast<std::int64_t>(1 + 20 * uniform() * uniform()); };
    const std::int64_t mx = round == 0 ? 1 : size();
    const double height = round % 6 == 1 ? 0 : 1e-3;  // With no height, the body is a flat punch.
    make_gap(mx, round == 0 ? 1 : size(), 0.1, 0.05 + 0.1 * uniform(),
             [&](double, double) { return height * uniform(); });
    SCOPED_TRACE(round);
    solve(FFTLIFT_GIVEN_FORCE, std::pow(10, 6 * uniform() - 2));
    const double force = result.force;
    solve(FFTLIFT_GIVEN_APPROACH, result.approach);
    EXPECT_NEAR(result.force / force, 1, 1e-5);
  }
}

TEST_F(ContactSolver, SurfacesWithSpikesAHardnessOrMissingPointsTakeFewIterations) {
  const int trials = trials_or(8);
  const std::int64_t side = trials > 8 || backend() == Backend::gpu ? 128 : 32;
  options.shear_modulus[0] = 1 - options.poisson_ratio[0];
  int most = 0;
  for (int seed = 0; seed < trials; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(static_cast<unsigned>(seed));
    std::normal_distribution<double> heights(0, 0.05);
    options.periodic = seed % 2;
    make_gap(side, side, 1, 1, [&](double, double) { return heights(random); });
    for (int spike = 0; spike < 8; ++spike) gap[random() % gap.size()] = -8 - spike / 4.0;
    std::vector<int> missing(gap.size());
    for (std::size_t i = 0; i < gap.size() && seed % 8 >= 4; ++i) {
      missing[i] = random() % 10 == 0 ? 1 : 0;
      if (missing[i] != 0) gap[i] = NAN;
    }
    load.missing = seed % 8 >= 4 ? missing.data() : nullptr;
    load.hardness = seed % 4 >= 2 ? std::array{0.25, 0.7, 3.0}.at(random() % 3) : 0;
    solve(FFTLIFT_GIVEN_FORCE, 96);
    EXPECT_NEAR(result.force, 96, 1e-9);
    EXPECT_EQ(result.capped > 0, load.hardness > 0);
    most = std::max(most, result.iterations);
    if (options.periodic != 0) continue;
    solve(FFTLIFT_GIVEN_APPROACH, result.approach);
    EXPECT_NEAR(result.force, 96, 1e-3);
    most = std::max(most, result.iterations);
  }
  EXPECT_LT(most, 100);
  if (trials > 8) std::printf("the most iterations were %d\n", most);
}

TEST_F(ContactSolver, ASoftSphereCarriesItsHardnessAllOver) {
  make_sphere(21, 21, 0.25, 0.25);
  load.hardness = 0.125;
  for (const double elements : {100.0, 100.5, 0.25, 440.5}) {
    solve(FFTLIFT_GIVEN_FORCE, elements / 128);
    EXPECT_NEAR(static_cast<double>(result.elements), elements, 8);
    EXPECT_LE(result.elements - result.capped, 8);
  }
  expect_refusal("not below the 3.44", FFTLIFT_GIVEN_FORCE, 441.0 / 128);
}

TEST_F(ContactSolver, ProgressCanCancelAndAWarmStartGoesOn) {
  make_sphere(31, 33, 0.2, 0.2);
  solve(FFTLIFT_GIVEN_FORCE, hertz_force);
  const fftlift_contact_result cold = result;

  std::vector<int> seen;
  load.progress_data = &seen;
  load.progress = [](const fftlift_contact_result* so_far, void* data) {
    static_cast<std::vector<int>*>(data)->push_back(so_far->iterations);
    return so_far->iterations == 5 ? 1 : 0;
  };
  attempt(FFTLIFT_GIVEN_FORCE, hertz_force);
  EXPECT_EQ(status, Status::cancelled);
  EXPECT_EQ(seen, (std::vector{1, 2, 3, 4, 5}));
  EXPECT_EQ(result.iterations, 5);

  load.progress = nullptr;
  load.warm_start = 1;
  solve(FFTLIFT_GIVEN_FORCE, hertz_force);
  EXPECT_LT(result.iterations, cold.iterations);
  solve(FFTLIFT_GIVEN_APPROACH, result.approach);
  EXPECT_LE(result.iterations, 2);
  for (const double factor : {0.01, 1.0}) solve(FFTLIFT_GIVEN_APPROACH, factor * cold.approach);
  EXPECT_EQ(result.elements, cold.elements);
}

TEST_F(ContactSolver, NotConvergingIsAnErrorThatSaysSo) {
  load.iterations = 3;
  EXPECT_NE(attempt(FFTLIFT_GIVEN_APPROACH, 0.02).find("did not converge: after 3 iterations"),
            std::string::npos);
  EXPECT_EQ(status, Status::not_converged);
  EXPECT_GT(result.residual, 1e-7);

  make_sphere(9, 9, 0.5, 0.5);
  use_kernel([](int i, int j) { return i == 0 && j == 0 ? 1e-6 : -1e-6; });
  EXPECT_NE(attempt(FFTLIFT_GIVEN_APPROACH, 0.02).find("not positive definite"), std::string::npos);
}

TEST_F(ContactSolver, NoContactIsAnAnswer) {
  for (const int given : {FFTLIFT_GIVEN_APPROACH, FFTLIFT_GIVEN_FORCE}) {
    pressure[7] = displacement[7] = 1;
    EXPECT_EQ(attempt(given, 0), "");
    EXPECT_TRUE(pressure == std::vector(gap.size(), 0.0) && displacement == pressure);
    EXPECT_EQ(result.elements, 0);
  }
}

TEST_F(ContactSolver, BadInputIsRefusedByName) {
  make_sphere(5, 4, 0.1, 0.1);
  expect_refusal("cannot be negative", FFTLIFT_GIVEN_FORCE, -1);
  expect_refusal("load is not finite", FFTLIFT_GIVEN_APPROACH, NAN);
  expect_refusal("`given`", 0);
  expect_refusal("range of double precision", FFTLIFT_GIVEN_APPROACH, 1e200);
  const auto with = [&](auto& field, auto value, const char* message) {
    const auto good = std::exchange(field, value);
    expect_refusal(message);
    field = good;
  };
  with(gap[7], HUGE_VAL, "the gap is not finite at element (2, 1)");
  with(options.my, 0, "has a size of 0");
  with(options.dx, -1.0, "dx must be finite and above 0, not -1");
  with(options.shear_modulus[0], 0.0, "the shear modulus must be");
  with(options.poisson_ratio[0], 0.6, "at most 0.5, not 0.6");
  with(load.tolerance, -1.0, "the tolerance");
  pressure.assign(gap.size(), -1);
  with(load.warm_start, 1, "warm start is negative");
  use_kernel([](int i, int j) { return 1.0 / (1 + i * i + j * j); });
  with(kernel[3], 5.0, "not symmetric");
  with(kernel[3], std::nan(""), "the kernel is not finite");
  with(options.shear_modulus[0], 1.0, "either materials or a kernel");
}

TEST_F(ContactSolver, AProblemTooLargeForAnyMemoryIsRefused) {
  options.mx = options.my = 200000;
  EXPECT_NE(attempt(FFTLIFT_GIVEN_FORCE, 1).find("200000 x 200000 elements needs"),
            std::string::npos);
  EXPECT_EQ(status, Status::out_of_memory);
}

TEST_F(ContactSolver, AfterAnyFailedDeviceCallTheCpuSolvesIt) {
  FFTLIFT_STAND_IN_ONLY();
  const QuietStderr quiet;
  make_sphere(4, 3, 1, 1);
  for (long call = 1; call == 1 || rig->stand_in.has_failed(); ++call) {
    solver.reset();
    ASSERT_EQ(rig->stand_in.device_bytes, 0U);
    rig = std::make_unique<Rig>(device_settings(mebibyte));
    rig->stand_in.failing_call = call;
    rig->stand_in.severity = static_cast<DeviceError::Severity>(call % 3);
    ASSERT_EQ(attempt(FFTLIFT_GIVEN_FORCE, 1e3), "") << "failing call " << call;
    expect_contact_conditions();
    EXPECT_EQ(rig->has_note("planted failure"), rig->stand_in.has_failed());
  }
  EXPECT_EQ(result.on_gpu, 1);
}

TEST_F(ContactSolver, VerifyPassesItsResultAndCatchesAPlantedError) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  const QuietStderr quiet;
  rig = std::make_unique<Rig>(verifying_settings());
  make_sphere(15, 12, 0.5, 0.5);
  solve(FFTLIFT_GIVEN_FORCE, 1e3);
  EXPECT_EQ(totals_of(rig->engine.summary()).verified_calls, 1U);
  rig->stand_in.flips_bits = true;
  EXPECT_EQ(attempt(FFTLIFT_GIVEN_FORCE, 1e3), "");
  expect_contact_conditions();
  EXPECT_EQ(result.on_gpu, backend() == Backend::stand_in ? 0 : 1);
}

TEST_F(ContactSolver, AfterAFailedCheckAWarmSolveStartsFromTheCallersPressures) {
  FFTLIFT_STAND_IN_ONLY();
  const QuietStderr quiet;
  const auto warm_solve = [&](const Settings& settings) {
    make_sphere(15, 12, 0.5, 0.5);
    rig = std::make_unique<Rig>(settings);
    rig->stand_in.flips_bits = true;
    std::fill(pressure.begin(), pressure.end(), 100);
    load.warm_start = 1;
    EXPECT_EQ(attempt(FFTLIFT_GIVEN_FORCE, 1e3), "");
    EXPECT_EQ(result.on_gpu, 0);
    return std::pair(result.iterations, pressure);
  };
  Settings on_cpu = verifying_settings();
  on_cpu.route = RouteMode::cpu;
  const auto expected = warm_solve(on_cpu);
  EXPECT_EQ(warm_solve(verifying_settings()), expected);
  EXPECT_EQ(totals_of(rig->engine.summary()).wrong_calls, 1U);
}

TEST_F(ContactSolver, TheBitsAreTheSameOnAnyNumberOfThreads) {
  if (has_device()) GTEST_SKIP() << "needs no device";
  const auto pressure_on = [&](int threads) {
    make_sphere(150, 170, 0.05, 0.05);
    rig = std::make_unique<Rig>(with_threads(threads), no_gpu, Allowance{threads});
    EXPECT_EQ(attempt(FFTLIFT_GIVEN_FORCE, hertz_force), "");
    EXPECT_EQ(rig->engine.summary().threads, threads);
    return pressure;
  };
  const auto alone = pressure_on(1);
  expect_hertz();
  for (const int threads : {2, 3}) EXPECT_TRUE(pressure_on(threads) == alone) << threads;
}

}  // namespace
}  // namespace fftlift::test
