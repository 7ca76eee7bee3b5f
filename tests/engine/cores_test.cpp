#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <set>
#include <thread>

#include "base/cores.hpp"
#include "engine/rig.hpp"
#include "layout/axis_passes.hpp"
#include "support/backend.hpp"
#include "support/random_problem.hpp"

namespace fftlift::test {
namespace {

// Returns false if the cores do not take it.
bool run_on_cores(Rig& rig, Sample& sample) {
  const PlanPointer plan = rig.plan(sample);
  if (!plan || as_transform(plan).transform->transformers.size() < 3) return false;
  const Arrays arrays = sample.arrays();
  TransformCall call{*as_transform(plan).own, arrays};
  return !as_transform(plan).transform->transformers[1]->run(call, std::nullopt).refusal;
}

TEST(IdleCores, RandomProblemsMatchTheOracleAndKeepTheirInput) {
  Rig rig(with_threads(3), no_gpu, with_kernels(3));
  RandomProblems random(31);
  std::set<std::tuple<Kind, bool, bool>> seen;
  for (unsigned trial = 0; trial < 400; ++trial) {
    Problem problem = random.next(30000);
    if (points_of(problem) < 8192) continue;
    problem.keeps_input = !problem.in_place && !problem.split;
    problem.scale = problem.kind != Kind::r2r && random.one_in(3) ? -0.75 : 1;
    Sample sample(problem, trial);
    if (!run_on_cores(rig, sample)) continue;
    ASSERT_EQ(sample.fault(), "");
    ASSERT_TRUE(problem.in_place || sample.input_is_intact()) << describe(problem);
    seen.insert({problem.kind, problem.in_place, problem.split});
  }
  EXPECT_GE(seen.size(), 11U);
}

// Each kind in place, dense, strided and split; then strided in place.
Problem long_line(int n, std::size_t trial, RandomProblems& random) {
  const Kind kind = std::array{Kind::c2c, Kind::r2c, Kind::c2r}.at(trial % 3);
  const bool in_place = trial % 4 == 0;
  Problem problem =
      dense_problem(kind, {n}, 1, in_place, random.one_in(2) ? Precision::f32 : Precision::f64);
  problem.keeps_input = !in_place;
  problem.scale = random.one_in(2) ? -0.75 : 1;
  if (trial % 4 >= 2 || trial == 12) {
    problem.split = trial % 4 == 3 || (in_place && n % 3 == 0);
    problem.keeps_input &= !problem.split;
    const int stride = random.one_in(2) ? -1 : 2;
    problem.dims[0] = {n, stride, in_place ? stride : random.between(1, 3)};
  }
  if (kind == Kind::c2c && !problem.split && random.one_in(2)) problem.sign = backward_sign;
  return problem;
}

TEST(IdleCores, OneLongLineIsFoldedWhateverItsKindAndLayout) {
  Rig rig(with_threads(3), no_gpu, with_kernels(3));
  RandomProblems random(37);
  // In place, these fold into one square, two, or more, and not always into whole tiles.
  for (const int n : {1 << 13, 1 << 14, 30000, 2 * 17 * 17 * 15, 2 * 105 * 105}) {
    for (std::size_t trial = 0; trial <= 12; ++trial) {
      const Problem problem = long_line(n, trial, random);
      Sample sample(problem);
      ASSERT_TRUE(run_on_cores(rig, sample)) << describe(problem);
      ASSERT_EQ(sample.fault(), "");
      ASSERT_TRUE(problem.in_place || sample.input_is_intact()) << describe(problem);
    }
  }
}

TEST(IdleCores, OneLongLineNeedsTheFactorsToBeFolded) {
  Rig rig(with_threads(3), no_gpu, with_kernels(3));
  Sample two_primes(dense_problem(Kind::c2c, {17 * 1009}));
  ASSERT_TRUE(run_on_cores(rig, two_primes));
  EXPECT_EQ(two_primes.fault(), "");
  for (const Problem& problem :
       {dense_problem(Kind::c2c, {16411}), dense_problem(Kind::c2c, {17 * 1009}, 1, true),
        dense_problem(Kind::r2c, {105 * 105}), dense_problem(Kind::c2r, {2 * 17 * 1009})})
    EXPECT_FALSE(axis_passes_of(canonical(problem), problem.in_place)) << describe(problem);
}

TEST(IdleCores, ALargeTransformGetsThemAtItsFirstCallAndLeavesNoWisdom) {
  Rig rig(with_threads(2), no_gpu, with_kernels(2));
  FftwLibrary& fftw = rig.engine.fftw(Precision::f32);
  fftw.serves_program = true;
  Sample sample(dense_problem(Kind::r2c, {61 * 17, 512}, 1, false, Precision::f32));
  const PlanPointer plan = rig.plan(sample);
  const auto wisdom_bytes = [&] {
    std::size_t bytes = 0;
    fftw.functions().export_wisdom([](char, void* count) { ++*static_cast<std::size_t*>(count); },
                                   &bytes);
    return bytes;
  };
  const std::size_t before = wisdom_bytes();
  EXPECT_EQ(Rig::run(*plan, sample), "");
  EXPECT_EQ(rig.calls("idle_cores"), 1U);
  EXPECT_EQ(wisdom_bytes(), before);
  EXPECT_EQ(rig.engine.summary().threads, 2);
}

TEST(IdleCores, TheRoutesThatNameAProcessorUseNeitherThemNorTheKernels) {
  for (const RouteMode route : {RouteMode::cpu, RouteMode::gpu}) {
    Settings settings = with_threads(2);
    settings.route = route;
    Rig rig(settings, no_gpu, with_kernels(2));
    rig.engine.gpu().close();
    Sample sample(dense_problem(Kind::r2c, {256, 512}));
    EXPECT_EQ(rig.run(sample), "");
    EXPECT_EQ(rig.calls("cpu_kernels") + rig.calls("idle_cores"), 0U);
  }
}

// That route takes the kernels however slow a sanitizer makes them.
Settings repeatable_on(int threads) {
  Settings settings = with_threads(threads);
  settings.route = RouteMode::repeatable;
  return settings;
}

TEST(IdleCores, RepeatableHasTheKernelsWithTheSameBitsOnAnyNumberOfThreads) {
  const auto result_on = [](int threads) {
    Rig rig(repeatable_on(threads), no_gpu, with_kernels(threads));
    Sample sample(dense_problem(Kind::r2c, {45, 50, 54}));
    const PlanPointer plan = rig.plan(sample, flag::patient);
    for (int call = 0; call < (threads > 1 ? 20 : 1); ++call) {
      sample.restore();
      plan->execute(sample.arrays());
    }
    EXPECT_EQ(sample.fault(), "");
    EXPECT_GE(rig.calls(threads > 1 ? "idle_cores" : "cpu_kernels"), 1U);
    return sample.memory();
  };
  EXPECT_TRUE(result_on(1) == result_on(3));
}

TEST(OneCore, VerifyChecksEachCallOnTheKernels) {
  Settings settings = repeatable_on(1);
  settings.verify = true;
  Rig rig(settings, no_gpu, with_kernels(1));
  Sample sample(dense_problem(Kind::c2r, {90, 90}));
  for (int call = 0; call < 3; ++call) ASSERT_EQ(rig.run(sample), "");
  EXPECT_EQ(rig.calls("cpu_kernels"), 3U);
  EXPECT_EQ(rig.engine.summary().rows.at(0).verified_calls, 3U);
}

TEST(IdleCores, ThreadsOfTheProgramTakeTurnsOrDoWithout) {
  Rig rig(repeatable_on(3), no_gpu, with_kernels(3));
  std::vector<Sample> samples(3, Sample(dense_problem(Kind::c2r, {240, 512})));
  std::vector<std::thread> threads;
  threads.reserve(samples.size());
  for (Sample& sample : samples) {
    threads.emplace_back([&] {
      for (int call = 0; call < 10; ++call) ASSERT_EQ(rig.run(sample), "");
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_GE(rig.calls("idle_cores"), 1U);
}

TEST(Crew, EachPieceIsDoneOnceAndEachWorkerIsAlone) {
  Crew crew(4, true);
  for (int round = 0; round < 2000; ++round) {
    Crew::Shift shift(crew, 1 + round % 5);
    std::vector<int> done(static_cast<std::size_t>(round % 50));
    std::array<int, 4> by_worker{};
    shift.share_out(static_cast<std::int64_t>(done.size()), [&](std::int64_t piece, int worker) {
      ++done.at(static_cast<std::size_t>(piece));
      by_worker.at(static_cast<std::size_t>(worker)) += worker < shift.threads() ? 1 : 1000;
    });
    ASSERT_EQ(done, std::vector<int>(done.size(), 1));
    ASSERT_EQ(by_worker[0] + by_worker[1] + by_worker[2] + by_worker[3], round % 50);
    ASSERT_EQ(Crew::Shift(crew, 4).threads(), round % 5 == 0 ? 4 : 1);
  }
}

// At a lower one, a helper that had lost its core could keep the caller waiting for seconds.
TEST(Crew, HelpersHaveTheWeightOfTheProgramsThreads) {
  if (usable_cores(1) < 2) GTEST_SKIP() << "needs two cores";
  for (const bool insists : {true, false}) {
    Crew crew(2, insists);
    std::atomic<int> policy{-1};
    // Without insisting, it gets a helper only while the other tests leave a core idle.
    for (int round = 0; policy < 0 && (insists || round < 200); ++round) {
      Crew::Shift(crew, 2).share_out(10, [&](std::int64_t, int worker) {
        if (worker > 0) policy = sched_getscheduler(0);
        usleep(100);
      });
    }
    EXPECT_NE(policy, SCHED_IDLE);
  }
}

TEST(Crew, TakesNoCoreWhileAllAreBusy) {
  std::atomic<bool> done{false};
  std::atomic<unsigned> spinning{0};
  std::vector<std::thread> busy;
  for (unsigned t = 0; t < std::thread::hardware_concurrency(); ++t) {
    busy.emplace_back([&] {
      for (++spinning; !done;) continue;
    });
  }
  while (spinning < busy.size()) std::this_thread::yield();
  Crew crew(4, false);
  EXPECT_FALSE(crew.has_room());
  EXPECT_EQ(Crew::Shift(crew, 4).threads(), 1);
  done = true;
  for (std::thread& thread : busy) thread.join();
}

}  // namespace
}  // namespace fftlift::test
