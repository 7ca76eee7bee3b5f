#include <gtest/gtest.h>

#include "engine/rig.hpp"
#include "route/measuring.hpp"

namespace fftlift::test {
namespace {

// FFTW's wisdom belongs to the process, so each test begins and ends with none.
class Postponing : public testing::Test {
 protected:
  Postponing() {
    fftw_.serves_program = true;
    fftw_.set_time_limit(0.01);
    fftw_.forget_wisdom();
  }
  ~Postponing() override {
    fftw_.forget_wisdom();
    fftw_.set_time_limit(-1);
  }

  bool fftw_has_measured(unsigned flags = flag::measure) {
    return fftw_.plan(sample_.problem(), sample_.arrays(), flags | flag::wisdom_only) != nullptr;
  }
  // As if calls had taken so long on FFTW and on the kernels.
  static void teach(const PlanPointer& plan, double own, double kernels) {
    Learner& learner = as_transform(plan).transform->learner;
    learner.trust(1);
    learner.record({own_way, Reason::faster}, own);
    learner.record({1, Reason::faster}, kernels);
  }

  Rig rig_{automatic_settings(), no_gpu, with_kernels(1)};
  FftwLibrary& fftw_ = rig_.engine.fftw(Precision::f64);
  Sample sample_{dense_problem(Kind::c2c, {8}, 256)};
};

TEST_F(Postponing, MeasureAndPatientLeaveTheArraysAloneAndTimeNothing) {
  for (const unsigned flags : {flag::measure, flag::patient}) {
    sample_.restore();
    const std::vector<std::byte> before = sample_.memory();
    const PlanPointer plan = rig_.plan(sample_, flags);
    EXPECT_TRUE(sample_.memory() == before);
    EXPECT_FALSE(fftw_has_measured());
    EXPECT_EQ(Rig::run(*plan, sample_), "");
  }
}

TEST_F(Postponing, AProblemThatTheKernelsCannotServeIsMeasuredAtOnce) {
  sample_ = Sample(dense_problem(Kind::c2c, {17}, 128));
  EXPECT_FALSE(as_transform(rig_.plan(sample_, flag::measure)).postponed);
  EXPECT_TRUE(fftw_.has_timed_wisdom);
}

TEST_F(Postponing, WisdomOnlyIsAnsweredAsIfFftwHadMeasured) {
  EXPECT_FALSE(rig_.plan(sample_, flag::wisdom_only));
  EXPECT_TRUE(rig_.plan(sample_, flag::measure));
  const PlanPointer plan = rig_.plan(sample_, flag::wisdom_only);
  ASSERT_TRUE(plan);
  EXPECT_FALSE(fftw_.has_timed_wisdom);
  EXPECT_EQ(Rig::run(*plan, sample_), "");
  EXPECT_FALSE(rig_.plan(sample_, flag::wisdom_only | flag::patient));
  fftw_.forget_wisdom();
  EXPECT_FALSE(rig_.plan(sample_, flag::wisdom_only));
}

TEST_F(Postponing, AnExportHasTheWisdomOfPlansThatAreGoneAndNoneThatWasForgotten) {
  fftw_.set_time_limit(-1);
  rig_.plan(sample_, flag::measure);
  fftw_.forget_wisdom();
  fftw_.before_export();
  EXPECT_FALSE(fftw_has_measured());

  rig_.plan(sample_, flag::measure);
  fftw_.set_time_limit(0);  // The limit that counts is the one at the time of planning.
  const std::vector<std::byte> before = sample_.memory();
  fftw_.before_export();
  EXPECT_TRUE(sample_.memory() == before);
  EXPECT_EQ(fftw_.time_limit, 0);
  fftw_.set_time_limit(-1);
  EXPECT_TRUE(fftw_has_measured());
  EXPECT_FALSE(fftw_has_measured(flag::patient));
}

TEST_F(Postponing, FftwMeasuresBetweenCallsOnceThatCouldPay) {
  const PlanPointer plan = rig_.plan(sample_, flag::measure);
  const PlanPointer estimated = rig_.plan(sample_, flag::estimate);
  teach(plan, 1, 1);
  for (int call = 0; call < 200 && !fftw_.has_timed_wisdom; ++call) {
    teach(plan, 1, 1);
    ASSERT_EQ(Rig::run(*plan, sample_), "");
  }
  ASSERT_TRUE(fftw_.has_timed_wisdom);
  EXPECT_NE(as_transform(estimated).postponed->plan(), nullptr);
  const std::uint64_t trials = rig_.calls("cpu_trial");
  EXPECT_EQ(Rig::run(*estimated, sample_), "");
  EXPECT_EQ(rig_.calls("cpu_trial"), trials + 1);
}

TEST_F(Postponing, AnAbsurdProblemGetsFftwsAnswerAndNoMemory) {
  Planner& planner = rig_.engine.planner(Precision::f64);
  const auto plan_of = [&](std::ptrdiff_t length, std::ptrdiff_t batch) {
    return planner.plan(
        {Precision::f64, Kind::c2c, forward_sign, {{length, 1, 1}}, {{batch, length, length}}},
        sample_.arrays(), flag::measure);
  };
  EXPECT_FALSE(plan_of(0, 4096));
  EXPECT_FALSE(plan_of(-4096, -4096));
  fftw_.forget_wisdom();
  EXPECT_TRUE(plan_of(4096, 1 << 26));  // Its arrays would have four terabytes.
  fftw_.before_export();
  EXPECT_FALSE(fftw_.has_timed_wisdom);
}

TEST(Measuring, ComesEarlyWhereFftwIsCloseAndCostsLittleWhereItIsNot) {
  EXPECT_FALSE(is_time_to_measure(1e9, 0, 0, 0));
  EXPECT_FALSE(is_time_to_measure(100, 1e-4, 1e-4, 0));
  EXPECT_TRUE(is_time_to_measure(300, 1e-4, 1e-4, 0));
  EXPECT_FALSE(is_time_to_measure(50000, 3e-4, 1e-4, 0));
  EXPECT_TRUE(is_time_to_measure(60000, 3e-4, 1e-4, 0));
  // The next level would take 25 times as long as the last.
  EXPECT_TRUE(is_time_to_measure(7000, 1e-4, 1e-4, 0.1));
  EXPECT_FALSE(is_time_to_measure(1e5, 1.4e-4, 1e-4, 0.1));
}

}  // namespace
}  // namespace fftlift::test
