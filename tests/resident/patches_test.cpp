#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "callers/caller.hpp"
#include "resident/friction_case.hpp"
#include "solvers/contact/batch/batch.hpp"
#include "solvers/contact/kernels.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

class Patches : public testing::Test {
 protected:
  void add_random(int count, int least, int most) {
    for (int k = 0; k < count; ++k) cases.push_back(FrictionCase::random(random, least, most));
  }
  std::string attempt(const fftlift_contact_batch_control& control = {}) {
    return FrictionCase::solve_all(*rig, pointers_to(cases), control);
  }
  void solve() {
    const std::uint64_t before = rig->engine.gpu_calls();
    ASSERT_EQ(attempt(), "");
    EXPECT_EQ(rig->engine.gpu_calls() > before, has_device());
    for (const FrictionCase& c : cases)
      EXPECT_EQ(c.result.on_gpu != 0, has_device() && c.result.elements > 0);
  }
  void expect_right() const {
    for (const FrictionCase& c : cases) {
      if (c.result.elements > 0) {
        EXPECT_EQ(c.faults(), "") << c.options.mx << " x " << c.options.my;
      }
    }
  }
  bool same_bits(const std::vector<FrictionCase>& others) const {
    return std::equal(cases.begin(), cases.end(), others.begin(), [](const auto& a, const auto& b) {
      return a.distance_to(b) == 0 && a.result.moment == b.result.moment;
    });
  }

  std::unique_ptr<Rig> rig = std::make_unique<Rig>(backend_settings());
  std::mt19937 random{7};
  std::vector<FrictionCase> cases;
};

TEST_F(Patches, EveryKindAgreesWithDirectSumsAndWithTheSingleSolver) {
  add_random(40, 1, 13);
  for (std::size_t k = 1; k < cases.size(); k += 2) cases[k].options.shear_modulus[1] = 5000;
  solve();
  expect_right();
  for (std::size_t k = 0; k < cases.size(); ++k) {
    FrictionCase& c = cases[k];
    if (c.friction.motion != FFTLIFT_STEADY_ROLLING) c.step_on();
    c.give_force(1.1 * c.result.force);
    c.load.warm_start = k % 3 == 0 ? 1 : 0;
    c.friction.force_given[0] = k % 4 < 2 ? 1 : 0;
    c.friction.force[0] = -0.5 * c.result.tangential_force[0];
  }
  std::vector<FrictionCase> singles = cases;
  solve();
  expect_right();
  Rig on_cpu(with_threads(1), no_gpu);
  for (std::size_t k = 0; k < cases.size(); ++k) {
    ASSERT_EQ(singles[k].solve(on_cpu), "");
    EXPECT_LT(cases[k].distance_to(singles[k]), 1e-5) << k;
    EXPECT_EQ(cases[k].result.touches_edge, singles[k].result.touches_edge) << k;
  }
}

// Each radix in each place, each size of block, and transforms that shared memory cannot hold.
TEST_F(Patches, RandomLengthsAndSizesAreAllRight) {
  for (const std::int64_t n :
       {2, 3, 4, 5, 6, 7, 8, 9, 10, 14, 18, 25, 32, 36, 41, 49, 64, 81, 100, 130}) {
    cases.emplace_back(n, 2);
    cases.emplace_back(3, (n + 1) / 2);
  }
  for (const auto& [mx, my] : {std::pair{20, 21}, {33, 30}, {40, 35}, {1001, 1}})
    cases.emplace_back(mx, my);
  if (backend() == Backend::gpu) cases.emplace_back(71, 81);
  rig->stand_in.shared_bytes = 80 * kibibyte;
  for (FrictionCase& c : cases) {
    c.friction.motion = FFTLIFT_STEADY_ROLLING;
    c.friction.creepage[0] = c.friction.spin = 1e-3;
  }
  solve();
  expect_right();
}

TEST_F(Patches, RandomCasesAllConverge) {
  add_random(trials_or(40), 11, backend() == Backend::gpu || trials_or(0) > 0 ? 50 : 20);
  solve();
  for (const FrictionCase& c : cases) EXPECT_LT(c.result.friction_iterations, 200);
}

TEST_F(Patches, BitsDependOnNeitherNeighboursNorPlaceNorThreads) {
  add_random(12, 3, 16);
  add_random(1, 24, 25);
  if (backend() == Backend::gpu) {  // Alone, each of these has a cluster of blocks.
    add_random(30, 35, 75);
    for (const auto& [mx, my] : {std::pair{700, 2}, {3, 450}})
      cases.emplace_back(mx, my).friction.spin = 1e-3;
  }
  solve();
  const std::vector<FrictionCase> together = cases;
  std::reverse(cases.begin(), cases.end());
  solve();
  std::reverse(cases.begin(), cases.end());
  EXPECT_TRUE(same_bits(together));
  for (FrictionCase& c : cases) FrictionCase::solve_all(*rig, {&c});
  EXPECT_TRUE(same_bits(together));

  if (has_device()) return;
  rig = std::make_unique<Rig>(with_threads(3), no_gpu, Allowance{3});
  solve();
  EXPECT_EQ(rig->engine.summary().threads, 3);
  EXPECT_TRUE(same_bits(together));
}

TEST_F(Patches, CurvaturesStandForAGapAndFieldsAndFrictionAreOptional) {
  cases.assign(3, FrictionCase());
  cases.resize(5, FrictionCase(1001, 1));
  for (FrictionCase& c : cases) c.friction.creepage[1] = 2e-3;
  cases[1].change_patch = cases[4].change_patch = [](fftlift_contact_patch& patch) {
    patch.gap = patch.pressure = patch.traction = patch.slip = nullptr;
    patch.state = nullptr;
    patch.curvature[0] = patch.curvature[1] = 1 / FrictionCase::radius;
  };
  cases[2].change_patch = [](fftlift_contact_patch& patch) {
    patch.friction = nullptr;
    patch.traction = patch.slip = nullptr;
    patch.state = nullptr;
  };
  solve();
  for (const std::size_t k : {1U, 4U})
    EXPECT_NEAR(cases[k].result.tangential_force[1] / cases[k - 1].result.tangential_force[1], 1,
                1e-6);
  EXPECT_TRUE(cases[2].pressure == cases[0].pressure);
  EXPECT_EQ(cases[2].result.friction_iterations, 0);
}

TEST_F(Patches, ABadOrUnconvergedOneIsNamedAndSpoilsNoOther) {
  cases.assign(7, FrictionCase());
  for (FrictionCase& c : cases) c.friction.creepage[0] = 1;
  cases[1].friction.force_given[0] = 1;
  cases[1].friction.force[0] = 1e9;
  cases[2].gap[3] = NAN;
  cases[3].friction.creepage[0] = 1e-5;
  cases[4].load.value = 1e200;
  cases[5].options.mx = -3;
  const std::string message = attempt({0, 0, 22, nullptr, nullptr});
  EXPECT_EQ(message.rfind("patch 1, counted from 0: a tangential force of 1e+09", 0), 0U)
      << message;
  EXPECT_NE(message.find("5 patches failed"), std::string::npos);
  for (const std::size_t k : {1U, 2U, 4U, 5U}) {
    EXPECT_EQ(cases[k].status, Status::bad_argument) << k;
    EXPECT_EQ(cases[k].state[0], -1) << k;
  }
  EXPECT_EQ(cases[3].status, Status::not_converged);
  EXPECT_EQ(cases[0].faults() + cases[6].faults(), "");
}

TEST_F(Patches, ALongBatchStaysUnderTheCapAndCanBeCancelled) {
  Settings settings = backend_settings();
  settings.memory_cap = mebibyte;
  rig = std::make_unique<Rig>(settings);
  add_random(150, 4, 8);
  std::vector<std::int64_t> seen;
  const auto progress = [](std::int64_t done, std::int64_t count, void* data) {
    static_cast<std::vector<std::int64_t>*>(data)->push_back(done);
    return 2 * done > count ? 1 : 0;
  };
  EXPECT_NE(attempt({0, 0, 0, progress, &seen}).find("cancelled"), std::string::npos);
  ASSERT_GT(seen.size(), 1U);
  for (std::size_t k = 0; k < cases.size(); ++k)
    EXPECT_EQ(cases[k].status,
              static_cast<std::int64_t>(k) < seen.back() ? Status::ok : Status::cancelled);
  solve();
  expect_right();
  EXPECT_LE(rig->stand_in.peak_device_bytes, mebibyte);
  EXPECT_LE(rig->engine.summary().peak_device_bytes, mebibyte);
}

// They repeat a thousand that direct sums have checked, and must have the same bits.
TEST_F(Patches, AMillionStayUnderTheCapWithProgressAndCanBeCancelled) {
  if (backend() != Backend::gpu) GTEST_SKIP() << "slow without a GPU";
  constexpr std::int64_t million = 1000000;
  constexpr std::size_t cap = 64 * mebibyte;
  rig = std::make_unique<Rig>(device_settings(cap));
  add_random(1000, 11, 11);
  solve();
  expect_right();

  const double heap_before = heap_bytes();
  double heap_peak = 0;
  std::int64_t same = 0;
  std::int64_t cancelled = 0;
  const auto case_of = [&](std::int64_t k) -> auto& {
    return cases[static_cast<std::size_t>(k) % cases.size()];
  };
  const auto patch = [&](std::int64_t k) { return case_of(k).as_patch(); };
  const auto read = [](const fftlift_contact_friction* given) { return *given; };
  const auto deliver = [&](std::int64_t k, const fftlift_contact_result& found) {
    const fftlift_contact_result& known = case_of(k).result;
    if (found.status == FFTLIFT_OK && found.on_gpu == known.on_gpu && found.force == known.force &&
        found.moment == known.moment)
      ++same;
    if (found.status == FFTLIFT_CANCELLED) ++cancelled;
    if (k % 1000 == 0) heap_peak = std::max(heap_peak, heap_bytes());
  };
  struct Watcher {
    std::int64_t cancels_at = million + 1;
    std::vector<std::int64_t> seen;
  } watcher;
  const auto progress = [](std::int64_t done, std::int64_t /*count*/, void* data) {
    auto& own = *static_cast<Watcher*>(data);
    own.seen.push_back(done);
    return done >= own.cancels_at ? 1 : 0;
  };
  contact::Batch batch(rig->solvers, std::nullopt);
  const auto solve_all = [&] {
    batch.solve({million, patch, read, deliver}, {0, 0, 0, progress, &watcher});
  };

  solve_all();
  EXPECT_EQ(same, million);
  ASSERT_GT(watcher.seen.size(), 10U);
  EXPECT_TRUE(std::is_sorted(watcher.seen.begin(), watcher.seen.end()));
  EXPECT_EQ(watcher.seen.back(), million);
  EXPECT_LE(rig->engine.summary().peak_device_bytes, cap);
  EXPECT_LE(heap_peak, heap_before + cap);

  same = 0;
  watcher.cancels_at = million / 10;
  EXPECT_THROW(solve_all(), Error);
  EXPECT_LT(watcher.seen.back(), million / 5);
  EXPECT_EQ(same, watcher.seen.back());
  EXPECT_EQ(cancelled, million - same);
}

TEST_F(Patches, AfterAnyFailedDeviceCallTheCpuSolvesThemWithNothingLost) {
  FFTLIFT_STAND_IN_ONLY();
  const QuietStderr quiet;
  cases.assign(50, FrictionCase(5, 5));
  solve();
  for (FrictionCase& c : cases) {
    c.step_on();
    c.friction.creepage[0] = 1;
    c.load.warm_start = 1;
  }
  const std::vector<FrictionCase> before = cases;
  solve();
  const std::vector<FrictionCase> on_gpu = std::exchange(cases, before);
  Settings on_the_cpu;
  on_the_cpu.route = RouteMode::cpu;
  rig = std::make_unique<Rig>(on_the_cpu);
  ASSERT_EQ(attempt(), "");
  const std::vector<FrictionCase> on_cpu = cases;
  for (long call = 1; call == 1 || rig->stand_in.has_failed(); ++call) {
    cases = before;
    rig = std::make_unique<Rig>(device_settings(mebibyte));
    rig->stand_in.failing_call = call;
    rig->stand_in.severity = static_cast<DeviceError::Severity>(call % 3);
    ASSERT_EQ(attempt(), "") << "failing call " << call;
    std::vector<FrictionCase> expected = on_cpu;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      if (cases[i].result.on_gpu != 0) expected[i] = on_gpu[i];
    }
    ASSERT_TRUE(same_bits(expected)) << "failing call " << call;
  }
  EXPECT_EQ(cases.back().result.on_gpu, 1);
}

TEST_F(Patches, ASlowCardGetsSmallerChunks) {
  FFTLIFT_STAND_IN_ONLY();
  cases.assign(64, FrictionCase(5, 5));
  rig->stand_in.relative_speed = 32 * 3 * 25.0 / (1 << 25);
  EXPECT_EQ(attempt(), "");
  EXPECT_EQ(rig->engine.gpu_calls(), 2U);
}

// With no time at all, each launch does one phase of each block's patch.
TEST_F(Patches, KernelsThatRunOutOfTimeGoOnInTheNextWithTheSameBits) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  for (int k = 0; k < 6; ++k) cases.push_back(FrictionCase::with_laws(random, 4, 16));
  if (backend() == Backend::gpu) add_random(300, 30, 50);
  solve();
  const std::vector<FrictionCase> whole = cases;
  int launches = 0;
  rig->stand_in.after_kernel = [&](const Kernel& /*kernel*/) { ++launches; };
  for (const std::size_t count : {cases.size(), std::size_t{3}}) {  // A few are given clusters.
    cases.assign(whole.end() - static_cast<std::ptrdiff_t>(count), whole.end());
    const std::vector<FrictionCase> expected = cases;
    for (FrictionCase& c : cases) c.traction.assign(c.traction.size(), NAN);
    EXPECT_EQ(FrictionCase::solve_all(*rig, pointers_to(cases), {}, -1), "");
    EXPECT_TRUE(same_bits(expected));
  }
  EXPECT_TRUE(backend() == Backend::gpu || launches > 20) << launches;
}

TEST_F(Patches, VerifyPassesThemAndCatchesAPlantedError) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  const QuietStderr quiet;
  rig = std::make_unique<Rig>(verifying_settings());
  add_random(6, 5, 9);
  solve();
  EXPECT_EQ(totals_of(rig->engine.summary()).verified_calls, 1U);
  rig->stand_in.after_kernel = [](const Kernel& kernel) {
    if (const auto* const body = body_as<contact::SolvePatches>(kernel))
      body->jobs[0].scalars.pressure_sum *= 1.001;
  };
  EXPECT_EQ(attempt(), "");
  expect_right();
  EXPECT_EQ(cases[0].result.on_gpu, backend() == Backend::stand_in ? 0 : 1);
}

}  // namespace
}  // namespace fftlift::test
