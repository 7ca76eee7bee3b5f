#include <gtest/gtest.h>

#include "engine/rig.hpp"
#include "support/backend.hpp"
#include "support/random_problem.hpp"

namespace fftlift::test {
namespace {

TEST(Cache, PlansOfOneShapeShareOneDevicePlan) {
  FFTLIFT_STAND_IN_ONLY();
  Rig rig;
  for (const bool in_place : {false, true}) {
    for (const int sign : {forward_sign, backward_sign}) {
      Problem problem = dense_problem(Kind::c2c, {12, 10}, 1, in_place);
      problem.sign = sign;
      Sample sample(problem);
      for (int call = 0; call < 5; ++call) ASSERT_EQ(rig.run(sample), "");
    }
  }
  EXPECT_EQ(rig.engine.gpu_calls(), 20U);
  EXPECT_EQ(rig.stand_in.ffts_made, 1);
}

TEST(Cache, StaysUnderItsCapAndEvictedPlansStillRun) {
  constexpr std::size_t cap = 4 * mebibyte;
  constexpr int shapes = 100;
  Rig rig(device_settings(cap));
  std::vector<Sample> samples;
  std::vector<PlanPointer> plans;
  for (int batch = 1; batch <= shapes; ++batch) {
    plans.push_back(rig.plan(samples.emplace_back(dense_problem(Kind::r2c, {64}, batch))));
  }
  for (int round = 0; round < 2; ++round) {
    for (std::size_t i = 0; i < shapes; ++i) ASSERT_EQ(Rig::run(*plans[i], samples[i]), "");
  }
  EXPECT_EQ(rig.engine.gpu_calls(), 2U * shapes);
  if (backend() != Backend::stand_in) return;
  EXPECT_EQ(rig.stand_in.ffts_made, 2 * shapes);
  EXPECT_LE(rig.stand_in.peak_device_bytes, cap);
  EXPECT_LE(rig.stand_in.pinned_bytes, cap);
}

TEST(Cache, ASingleLineOverTheCapRunsOnTheCpu) {
  Rig rig(device_settings(4 * mebibyte));
  Sample large(dense_problem(Kind::c2c, {512 * 512}));
  Sample small(dense_problem(Kind::c2c, {64, 64}));
  EXPECT_EQ(rig.run(large), "");
  EXPECT_EQ(rig.run(small), "");
  EXPECT_EQ(rig.calls("over_memory_cap"), 1U);
  EXPECT_EQ(rig.engine.gpu_calls(), 1U);
}

TEST(Cache, IdlePlansAreBoundedInBytes) {
  Rig rig;
  Planner& planner = rig.engine.planner(Precision::f64);
  const auto plan_of = [&](int n) {
    return planner.plan(dense_problem(Kind::c2c, {n}, 1, true), {}, flag::estimate);
  };
  auto first = plan_of(8);
  const std::weak_ptr<Transform> shared_by_plans = as_transform(first).transform;
  first.reset();
  const long owners_while_idle = shared_by_plans.use_count();
  for (const int n : {1 << 16, 3 << 15, 1 << 17}) plan_of(n).reset();
  EXPECT_EQ(shared_by_plans.use_count(), owners_while_idle - 1);
}

TEST(Cache, AFloodOfNewProblemsIsNotKeptButTheNextHabitIs) {
  Rig rig;
  Planner& planner = rig.engine.planner(Precision::f64);
  const auto is_kept = [&](std::ptrdiff_t stride) {
    Problem problem = dense_problem(Kind::c2c, {2}, 1, true);
    problem.dims[0] = {2, stride, stride};
    auto plan = planner.plan(problem, {}, flag::estimate);
    const void* const handle = plan->handle;
    plan.reset();
    return planner.pool().holds(handle);
  };
  int kept = 0;
  for (int stride = 1; stride <= 20000; ++stride) kept += is_kept(stride) ? 1 : 0;
  EXPECT_LT(kept, 17000);
  for (int call = 0; call < 100; ++call) is_kept(30000);
  EXPECT_TRUE(is_kept(30000) && is_kept(30001));
}

TEST(Cache, AnEstimateIsNotReusedOnceFftwHasMeasured) {
  Rig rig;
  Sample sample(dense_problem(Kind::c2c, {32}));
  rig.plan(sample, flag::estimate).reset();
  rig.plan(sample, flag::measure).reset();
  EXPECT_EQ(as_transform(rig.plan(sample, flag::estimate)).rigour, 1);
}

// The arrays are long enough for the copy threads to join in, and for batches to be sliced.
TEST(Pipeline, LargeRandomProblemsMatchTheOracle) {
  Rig rig;
  RandomProblems random(7);
  std::uint64_t sliced = 0;
  for (unsigned trial = 0; trial < 12 || sliced < 3; ++trial) {
    Problem problem = random.next(400000);
    while (points_of(problem) < 200000) problem = random.next(400000);
    Sample sample(problem, trial);
    const auto plan = rig.plan(sample);
    ASSERT_EQ(Rig::run(*plan, sample), "");
    ASSERT_EQ(rig.engine.gpu_calls(), trial + 1) << describe(problem);
    const Layout layout =
        lay_out(as_transform(plan).transform->problem, scheduler_of(plan).placement());
    sliced += layout.slices > 1 ? 1U : 0U;
  }
}

// An eighth of the cap goes to each ring.
TEST(Pipeline, ArraysLongerThanTheRingsPassThrough) {
  Rig rig(device_settings(16 * mebibyte));
  for (const Problem& problem :
       {dense_problem(Kind::r2c, {800, 700}, 1, true), dense_problem(Kind::c2r, {250}, 2500)}) {
    Sample sample(problem);
    EXPECT_EQ(rig.run(sample), "");
  }
  EXPECT_EQ(rig.engine.gpu_calls(), 2U);
}

}  // namespace
}  // namespace fftlift::test
