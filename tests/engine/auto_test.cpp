#include <gtest/gtest.h>

#include <array>
#include <thread>

#include "engine/rig.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

// Whether calls come to be made for this reason, all with the right result.
bool runs_until(Rig& rig, Sample& sample, const char* reason) {
  const std::uint64_t before = rig.calls(reason);
  for (int call = 0; call < 5000 && rig.calls(reason) == before; ++call) {
    if (!rig.run(sample).empty()) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return rig.calls(reason) > before;
}

TEST(Auto, LeavesTheDeviceAloneUntilEnoughWorkHasBeenDone) {
  FFTLIFT_STAND_IN_ONLY();
  Sample sample(dense_problem(Kind::c2c, {128, 128}));
  for (const StartThresholds& thresholds :
       {StartThresholds{1e12, 0, 0}, StartThresholds{0, 1e3, 0}, StartThresholds{0, 0, 1e3}}) {
    Rig rig(automatic_settings(), thresholds);
    for (int call = 0; call < 20; ++call) ASSERT_EQ(rig.run(sample), "");
    EXPECT_EQ(rig.calls("warming_up"), 20U);
    EXPECT_EQ(rig.stand_in.calls, 0);
  }
}

// These would hang if a call waited.
TEST(Auto, NoCallWaitsForTheStartOrForAPlan) {
  FFTLIFT_STAND_IN_ONLY();
  Rig rig(automatic_settings());
  Sample first(dense_problem(Kind::c2c, {128, 128}));
  Sample second(dense_problem(Kind::r2c, {128, 256}));
  rig.stand_in.hold_start = true;
  EXPECT_TRUE(runs_until(rig, first, "gpu_starting"));
  rig.stand_in.hold_start = false;
  EXPECT_TRUE(runs_until(rig, first, "gpu_trial"));

  rig.stand_in.hold_planning = true;
  EXPECT_TRUE(runs_until(rig, second, "gpu_starting"));
  EXPECT_TRUE(runs_until(rig, first, "gpu_busy"));
  rig.stand_in.hold_planning = false;
  EXPECT_TRUE(runs_until(rig, second, "gpu_trial"));
}

TEST(Auto, ManyThreadsGetRightAnswersWhileItLearns) {
  Rig rig(automatic_settings());
  std::vector<Sample> samples;
  std::array<std::thread, 4> threads;
  for (unsigned t = 0; t < threads.size(); ++t) {
    samples.emplace_back(dense_problem(Kind::c2r, {128, t < 2 ? 256 : 200}), t);
  }
  for (std::size_t t = 0; t < threads.size(); ++t) {
    threads.at(t) = std::thread([&, t] {
      for (int call = 0; call < 100 || (call < 100000 && rig.engine.gpu_calls() < 2); ++call) {
        ASSERT_EQ(rig.run(samples[t]), "");
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  // That is a first trial. Any more calls depend on the timings.
  EXPECT_GE(rig.engine.gpu_calls(), 2U);
}

TEST(Auto, AProblemOverTheCapSaysSo) {
  Settings settings = automatic_settings();
  settings.memory_cap = mebibyte;
  Rig rig(settings);
  Sample sample(dense_problem(Kind::c2c, {256 * 256}));
  EXPECT_TRUE(runs_until(rig, sample, "over_memory_cap"));
  EXPECT_EQ(rig.engine.gpu_calls(), 0U);
}

TEST(Auto, EachFftwThreadCountIsJudgedApart) {
  Rig rig(automatic_settings());
  Sample sample(dense_problem(Kind::c2c, {64, 64}));
  FftwLibrary& fftw = rig.engine.fftw(Precision::f64);
  fftw.init_threads();
  const auto alone = rig.plan(sample);
  fftw.plan_with_threads(2);
  EXPECT_NE(as_transform(rig.plan(sample)).transform, as_transform(alone).transform);
  fftw.plan_with_threads(1);
}

}  // namespace
}  // namespace fftlift::test
