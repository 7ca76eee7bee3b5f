// What the engine puts in the report, and FFTLIFT_VERIFY.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>

#include "engine/rig.hpp"
#include "report/report.hpp"
#include "support/backend.hpp"
#include "support/random_problem.hpp"

namespace fftlift::test {
namespace {

TEST(Verify, PassesRightResultsOfEveryLayout) {
  Rig rig(verifying_settings());
  RandomProblems random(11);
  for (unsigned trial = 0; trial < 200; ++trial) {
    Sample sample(random.next(3000), trial);
    ASSERT_EQ(rig.run(sample), "");
  }
  const Summary summary = rig.engine.summary();
  EXPECT_EQ(rig.engine.gpu_calls(), 200U);
  EXPECT_EQ(totals_of(summary).verified_calls, rig.engine.gpu_calls());
  EXPECT_EQ(totals_of(summary).wrong_calls, 0U);
  EXPECT_TRUE(std::any_of(summary.rows.begin(), summary.rows.end(),
                          [](const auto& row) { return row.worst_error > 0; }));
}

TEST(Verify, CatchesAPlantedErrorWarnsOnceAndGivesFftwsResult) {
  FFTLIFT_STAND_IN_ONLY();
  Sample sample(dense_problem(Kind::r2c, {16, 32}, 1, true));
  Rig unchecked;
  unchecked.stand_in.flips_bits = true;
  ASSERT_NE(unchecked.run(sample), "");

  Rig rig(verifying_settings());
  rig.stand_in.flips_bits = true;
  testing::internal::CaptureStderr();
  for (int call = 0; call < 3; ++call) EXPECT_EQ(rig.run(sample), "");
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::count(warnings.begin(), warnings.end(), '\n'), 1);
  EXPECT_NE(warnings.find("r2c double 16x32 differs from FFTW's"), std::string::npos) << warnings;
  EXPECT_EQ(rig.engine.summary().rows[0].wrong_calls, 3U);
  EXPECT_GT(rig.engine.summary().rows[0].worst_error, 1e-9);
}

TEST(EngineReport, SplitsCopiesFromTransformsAndSeesNewArrays) {
  constexpr int length = 8192;
  constexpr std::size_t array_bytes = 16 * std::size_t{length};
  for (const bool renewed : {false, true}) {
    Rig rig;
    const auto plan = rig.engine.planner(Precision::f64)
                          .plan(dense_problem(Kind::c2c, {length}, 1, true), {}, flag::estimate);
    void* const array =
        mmap(nullptr, array_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int call = 0; call < 40; ++call) {
      if (renewed) madvise(array, array_bytes, MADV_DONTNEED);
      std::fill_n(static_cast<double*>(array), 2 * length, 1.0);
      plan->execute({array, array});
    }
    munmap(array, array_bytes);
    const Summary summary = rig.engine.summary();
    const Totals totals = totals_of(summary);
    EXPECT_TRUE(totals.copy_seconds > 0 && totals.transform_seconds > 0);
    EXPECT_LE(totals.copy_seconds + totals.transform_seconds, totals.gpu_seconds);
    const auto advice = advice_for(summary);
    EXPECT_EQ(!advice.empty() && advice[0].name == std::string("new_arrays"),
              renewed && !rig.has_note("staged"));
    EXPECT_EQ(rig.stand_in.open_turns, 0);
    EXPECT_EQ(rig.stand_in.last_label, backend() == Backend::gpu ? "" : "fftlift c2c double 8192");
  }
}

}  // namespace
}  // namespace fftlift::test
