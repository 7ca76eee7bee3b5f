#include <gtest/gtest.h>

#include "base/error.hpp"
#include "engine/rig.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

using Severity = DeviceError::Severity;

// Hides the warnings that the planted failures bring.
class Faults : public testing::Test {
 protected:
  void SetUp() override {
    FFTLIFT_STAND_IN_ONLY();
    testing::internal::CaptureStderr();
    capturing_ = true;
  }
  void TearDown() override { warnings(); }
  std::string warnings() {
    return std::exchange(capturing_, false) ? testing::internal::GetCapturedStderr() : "";
  }

  // Fails the first device call, then in a new engine a later one, and so on to the last. Returns
  // how often the engine said that the data was lost.
  static int fail_calls_in_turn(const Problem& problem, Severity severity, long step,
                                std::size_t cap = 8 * mebibyte) {
    Sample sample(problem);
    int losses = 0;
    for (long call = 1;; call += step) {
      Rig rig(device_settings(cap));
      rig.stand_in.failing_call = call;
      rig.stand_in.severity = severity;
      try {
        EXPECT_EQ(rig.run(sample), "") << "failing call " << call;
      } catch (const Error&) {
        ++losses;
        continue;
      }
      if (!rig.stand_in.has_failed()) {
        EXPECT_EQ(rig.engine.gpu_calls(), 1U);
        return losses;
      }
      EXPECT_EQ(rig.engine.gpu_calls(), 0U);
      EXPECT_TRUE(rig.has_note("planted failure"));
      EXPECT_EQ(rig.calls("no_gpu") + rig.calls("gpu_failed") + rig.calls("out_of_memory"), 1U);
    }
  }

 private:
  bool capturing_ = false;
};

TEST_F(Faults, AnyCallMayFailAndTheAnswerIsStillRight) {
  Problem transposed = dense_problem(Kind::c2r, {16}, 8);
  transposed.dims = {{16, 8, 8}};
  transposed.batch = {{8, 1, 1}};
  std::vector<Problem> problems{transposed, dense_problem(Kind::r2c, {150, 256}, 1, true)};
  for (const Kind kind : {Kind::c2c, Kind::r2c, Kind::c2r}) {
    for (const bool in_place : {false, true}) {
      problems.push_back(dense_problem(kind, {15}, 3, in_place, Precision::f32));
      problems.push_back(dense_problem(kind, {4, 3, 6}, 1, in_place));
    }
  }
  for (const Severity severity :
       {Severity::call_failed, Severity::out_of_memory, Severity::device_lost}) {
    for (const Problem& problem : problems) {
      EXPECT_EQ(fail_calls_in_turn(problem, severity, 1), 0) << describe(problem);
    }
  }
}

TEST_F(Faults, ABatchThatIsPartlyDoneInPlaceIsFinishedOnTheCpu) {
  const Problem batch = dense_problem(Kind::c2c, {64}, 2100, true);
  EXPECT_EQ(fail_calls_in_turn(batch, Severity::call_failed, 17), 0);
}

TEST_F(Faults, ATransformThatIsBegunOnArrivalIsNeverLeftHalfDone) {
  const Problem large = r2r_problem({R2r::redft10, R2r::dht}, {1024, 512}, 1, true);
  EXPECT_EQ(fail_calls_in_turn(large, Severity::call_failed, 61, 64 * mebibyte), 0);
}

TEST_F(Faults, AStreamedTransformIsFinishedOnTheCpuFromAnyPoint) {
  Problem transposed = dense_problem(Kind::c2c, {170, 170}, 1, true);
  transposed.dims = {{170, 170, 1}, {170, 1, 170}};
  Problem split = dense_problem(Kind::c2r, {211, 200}, 1, true);
  split.split = true;
  split.dims[0].in_stride = split.dims[0].out_stride;
  Problem scaled = dense_problem(Kind::r2c, {29, 35, 50}, 1, true);
  scaled.scale = 0.25;
  for (const Problem& problem : {scaled, transposed, split,
                                 r2r_problem({R2r::redft10, R2r::rodft00}, {211, 200}, 1, true)}) {
    EXPECT_EQ(fail_calls_in_turn(problem, Severity::call_failed, 13, mebibyte), 0);
  }
  const Problem apart = dense_problem(Kind::c2r, {211, 280});
  EXPECT_EQ(fail_calls_in_turn(apart, Severity::device_lost, 31, mebibyte), 0);
}

TEST_F(Faults, DataThatIsTrulyLostGivesAnErrorAndNeverWrongNumbers) {
  EXPECT_GT(
      fail_calls_in_turn(dense_problem(Kind::c2c, {288, 256}, 1, true), Severity::device_lost, 11),
      0);
}

// Each round lets the arrays be pinned and the transfer be recorded first.
TEST_F(Faults, AnyCallMayFailOnPinnedArraysToo) {
  for (const Problem& problem :
       {dense_problem(Kind::c2r, {64, 64}), dense_problem(Kind::r2c, {32, 128}, 1, true)}) {
    Sample sample(problem);
    for (long call = 1, last = 1; call <= last; ++call) {
      Rig rig(device_settings(8 * mebibyte));
      const auto plan = rig.plan(sample);
      for (std::uint64_t i = 1; i < PinnedArrays::calls_before_pinning; ++i)
        Rig::run(*plan, sample);
      const long before = rig.stand_in.calls;
      rig.stand_in.failing_call = before + call;
      for (int i = 0; i < 3; ++i) ASSERT_EQ(Rig::run(*plan, sample), "") << "failing call " << call;
      last = rig.stand_in.calls - before;
    }
  }
}

TEST_F(Faults, ALostDeviceIsLeftAloneAfterOneWarning) {
  Rig rig;
  Sample sample(dense_problem(Kind::c2c, {32}));
  ASSERT_EQ(rig.run(sample), "");
  rig.stand_in.severity = Severity::device_lost;
  rig.stand_in.failing_call = rig.stand_in.calls + 1;
  for (int call = 0; call < 3; ++call) EXPECT_EQ(rig.run(sample), "");
  EXPECT_EQ(rig.stand_in.calls, rig.stand_in.failing_call);
  EXPECT_EQ(rig.calls("gpu_failed"), 3U);
  const std::string text = warnings();
  EXPECT_EQ(std::count(text.begin(), text.end(), '\n'), 1) << text;
}

TEST_F(Faults, AFullCardMeansTheCpuUntilThereIsRoom) {
  Rig rig(device_settings(64 * mebibyte));
  Sample sample(dense_problem(Kind::c2c, {128, 128}));
  rig.stand_in.capacity = 100 * kibibyte;
  EXPECT_EQ(rig.run(sample), "");
  EXPECT_EQ(rig.calls("out_of_memory"), 1U);
  EXPECT_EQ(rig.stand_in.device_bytes, 0U);
  rig.stand_in.capacity = 64 * mebibyte;
  EXPECT_EQ(rig.run(sample), "");
  EXPECT_EQ(rig.engine.gpu_calls(), 1U);
}

}  // namespace
}  // namespace fftlift::test
