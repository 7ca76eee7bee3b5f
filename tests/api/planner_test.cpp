// Plans, wisdom and threads keep the meaning that FFTW gives them.
#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <memory>
#include <thread>

#include "api/caller.hpp"
#include "support/subprocess.hpp"

// New in FFTW 3.3.11, so the header may lack it.
extern "C" fftw_plan fftw_copy_plan(fftw_plan plan);  // NOLINT(readability-redundant-declaration)
extern "C" void dfftw_copy_plan_(fftw_plan* copy, const fftw_plan* plan);

namespace fftlift::test {
namespace {

std::string owned(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return text;
}

fftw_plan plan_c2c(Sample& sample, unsigned flags = FFTW_ESTIMATE) {
  return fftw_plan_dft_1d(static_cast<int>(sample.problem().dims[0].n), as_fftw(sample.arrays().in),
                          as_fftw(sample.arrays().out), FFTW_FORWARD, flags);
}

TEST(Planner, BasicPlannersTakeTheSlowestDimensionFirst) {
  for (const std::vector<int>& n : {std::vector{10}, {6, 10}, {4, 6, 10}}) {
    const auto check = [&](Kind kind, auto one, auto two, auto three, auto any, auto* in, auto* out,
                           auto... rest) {
      Sample sample(dense_problem(kind, n));
      in = static_cast<decltype(in)>(sample.arrays().in);
      out = static_cast<decltype(out)>(sample.arrays().out);
      fftw_plan fixed = n.size() == 1   ? one(n[0], in, out, rest...)
                        : n.size() == 2 ? two(n[0], n[1], in, out, rest...)
                                        : three(n[0], n[1], n[2], in, out, rest...);
      EXPECT_EQ(fault_of(fixed, sample), "");
      EXPECT_EQ(fault_of(any(static_cast<int>(n.size()), n.data(), in, out, rest...), sample), "");
    };
    double* const real = nullptr;
    fftw_complex* const complex = nullptr;
    check(Kind::c2c, fftw_plan_dft_1d, fftw_plan_dft_2d, fftw_plan_dft_3d, fftw_plan_dft, complex,
          complex, FFTW_FORWARD, FFTW_ESTIMATE);
    check(Kind::r2c, fftw_plan_dft_r2c_1d, fftw_plan_dft_r2c_2d, fftw_plan_dft_r2c_3d,
          fftw_plan_dft_r2c, real, complex, FFTW_ESTIMATE);
    check(Kind::c2r, fftw_plan_dft_c2r_1d, fftw_plan_dft_c2r_2d, fftw_plan_dft_c2r_3d,
          fftw_plan_dft_c2r, complex, real, FFTW_ESTIMATE);
  }
}

TEST(Planner, GuruTakesNarrowDimensionsToo) {
  Sample sample(dense_problem(Kind::r2c, {6, 10}, 3));
  const std::array<fftw_iodim, 2> dims{{{6, 10, 6}, {10, 1, 1}}};
  const fftw_iodim batch{3, 60, 36};
  EXPECT_EQ(fault_of(fftw_plan_guru_dft_r2c(2, dims.data(), 1, &batch,
                                            static_cast<double*>(sample.arrays().in),
                                            as_fftw(sample.arrays().out), FFTW_ESTIMATE),
                     sample),
            "");
}

TEST(Planner, ADestroyedPlanIsReusedOnlyOnItsOwnArrays) {
  Sample first(dense_problem(Kind::c2c, {96}), 1);
  Sample second(first.problem(), 2);
  fftw_plan plan = plan_c2c(first, FFTW_MEASURE);
  EXPECT_EQ(fault_of(plan, first), "");
  EXPECT_EQ(plan_c2c(first, FFTW_MEASURE), plan);
  fftw_destroy_plan(plan);
  fftw_plan again = plan_c2c(second, FFTW_MEASURE);
  EXPECT_NE(again, plan);
  EXPECT_TRUE(second.input_is_intact());
  EXPECT_EQ(fault_of(again, second), "");
}

TEST(Planner, APlanIsNotReusedForOtherFlagsOrAlignment) {
  Complexes data(65);
  const auto handle = [&](std::size_t offset, unsigned flags) {
    fftw_complex* const a = as_fftw(reinterpret_cast<double*>(data.data()) + offset);
    fftw_plan plan = fftw_plan_dft_1d(64, a, a, FFTW_FORWARD, flags);
    fftw_execute(plan);
    fftw_destroy_plan(plan);
    return plan;
  };
  fftw_plan aligned = handle(0, FFTW_ESTIMATE);
  EXPECT_NE(handle(0, FFTW_ESTIMATE | FFTW_UNALIGNED), aligned);
  if (fftw_alignment_of(reinterpret_cast<double*>(data.data()) + 1) != 0) {
    EXPECT_NE(handle(1, FFTW_ESTIMATE), aligned);
  }
  EXPECT_EQ(handle(0, FFTW_ESTIMATE), aligned);
}

TEST(Planner, ACopyOutlivesTheOriginal) {
  Sample sample(dense_problem(Kind::c2c, {40}));
  Sample other(sample.problem(), 2);
  fftw_plan plan = plan_c2c(sample);
  fftw_plan copy = fftw_copy_plan(plan);
  fftw_plan fortran_copy = nullptr;
  dfftw_copy_plan_(&fortran_copy, &plan);
  fftw_destroy_plan(plan);
  fftw_plan next = plan_c2c(other);
  EXPECT_EQ(fault_of(copy, sample), "");
  EXPECT_EQ(fault_of(fortran_copy, sample), "");
  EXPECT_EQ(fault_of(next, other), "");
  EXPECT_EQ(fftw_copy_plan(nullptr), nullptr);
}

TEST(Planner, PlansAreFftwsOwnAndSoIsTheirWisdom) {
  fftw_forget_wisdom();
  Sample sample(dense_problem(Kind::c2c, {48}));
  fftw_complex* const in = as_fftw(sample.arrays().in);
  fftw_complex* const out = as_fftw(sample.arrays().out);
  fftw_plan ours = plan_c2c(sample, FFTW_MEASURE);
  fftw_plan theirs =
      FFTLIFT_REAL(fftw_plan_many_dft)(1, std::array{48}.data(), 1, in, nullptr, 1, 1, out, nullptr,
                                       1, 1, FFTW_FORWARD, FFTW_WISDOM_ONLY);
  ASSERT_NE(theirs, nullptr);
  EXPECT_EQ(owned(fftw_sprint_plan(ours)), owned(FFTLIFT_REAL(fftw_sprint_plan)(theirs)));
  EXPECT_EQ(fftw_estimate_cost(ours), FFTLIFT_REAL(fftw_estimate_cost)(theirs));
  fftw_destroy_plan(ours);
  EXPECT_EQ(fault_of(theirs, sample, Where::cpu), "");
}

// FFTW's fftw_plan_dft_1d calls fftw_plan_dft, which is ours.
TEST(Planner, FftwReachedDirectlyNeverGetsAReusedPlan) {
  Sample ours(dense_problem(Kind::c2c, {56}), 1);
  Sample theirs(ours.problem(), 2);
  EXPECT_EQ(fault_of(plan_c2c(ours), ours), "");
  fftw_plan plan = FFTLIFT_REAL(fftw_plan_dft_1d)(
      56, as_fftw(theirs.arrays().in), as_fftw(theirs.arrays().out), FFTW_FORWARD, FFTW_ESTIMATE);
  FFTLIFT_REAL(fftw_execute)(plan);
  FFTLIFT_REAL(fftw_destroy_plan)(plan);
  EXPECT_EQ(theirs.fault(), "");
  EXPECT_EQ(fault_of(plan_c2c(ours), ours), "");
}

TEST(Wisdom, IsForgottenAndImportedEvenWithIdlePlans) {
  Sample sample(dense_problem(Kind::c2c, {80}));
  const auto known = [&] { return GuruPlan(sample, FFTW_WISDOM_ONLY).handle() != nullptr; };
  const Scratch scratch;
  fftw_destroy_plan(plan_c2c(sample, FFTW_MEASURE));
  ASSERT_TRUE(known());
  const std::string text = owned(fftw_export_wisdom_to_string());
  ASSERT_EQ(fftw_export_wisdom_to_filename(scratch.path("wisdom").c_str()), 1);

  fftw_forget_wisdom();
  EXPECT_FALSE(known());
  EXPECT_EQ(fftw_import_wisdom_from_string(text.c_str()), 1);
  EXPECT_TRUE(known());
  fftw_cleanup();
  EXPECT_FALSE(known());
  EXPECT_EQ(fftw_import_wisdom_from_filename(scratch.path("wisdom").c_str()), 1);
  EXPECT_TRUE(known());
  EXPECT_EQ(fftw_import_wisdom_from_string("not wisdom"), 0);

  fftw_plan live = plan_c2c(sample, FFTW_MEASURE);
  fftw_forget_wisdom();
  fftw_destroy_plan(live);
  fftw_destroy_plan(plan_c2c(sample, FFTW_MEASURE));
  EXPECT_TRUE(known());
}

TEST(Threads, TheThreadCountIsPartOfAPlan) {
  Sample sample(dense_problem(Kind::c2c, {64}, 64));
  const auto threaded = [&] {
    const GuruPlan plan(sample);
    sample.restore();
    plan.execute();
    EXPECT_EQ(sample.fault(), "");
    return owned(fftw_sprint_plan(static_cast<fftw_plan>(plan.handle()))).find("thr") !=
           std::string::npos;
  };
  EXPECT_FALSE(threaded());
  fftw_plan_with_nthreads(2);  // FFTW forgives the missing init_threads.
  EXPECT_EQ(fftw_planner_nthreads(), 2);
  EXPECT_TRUE(threaded());
  fftw_plan_with_nthreads(1);
  EXPECT_FALSE(threaded());
  fftw_plan_with_nthreads(2);
  fftw_cleanup_threads();
  EXPECT_EQ(fftw_planner_nthreads(), 1);
  EXPECT_FALSE(threaded());
}

template <class Work>
void on_eight_threads(Work work) {
  std::array<std::thread, 8> threads;
  for (std::size_t t = 0; t < threads.size(); ++t) threads.at(t) = std::thread(work, t);
  for (std::thread& thread : threads) thread.join();
}

TEST(Threads, EightMayPlanAtOnce) {
  std::vector<Sample> samples;
  samples.reserve(8);
  for (int t = 0; t < 8; ++t) samples.emplace_back(dense_problem(Kind::r2c, {12, 16 + t % 3}));
  const DeviceCalls calls;
  on_eight_threads([&](std::size_t t) {
    for (int round = 0; round < 30; ++round) {
      const GuruPlan plan(samples[t]);
      samples[t].restore();
      plan.execute();
      EXPECT_EQ(samples[t].fault(), "");
      if (round % 10 == 0) fftw_forget_wisdom();
    }
  });
  EXPECT_TRUE(calls.are(8UL * 30));
}

TEST(Threads, EightMayRunOnePlanAtOnce) {
  std::vector<Sample> samples;
  for (unsigned t = 0; t < 8; ++t) samples.emplace_back(dense_problem(Kind::c2r, {256, 256}), t);
  const GuruPlan plan(samples[0]);
  const DeviceCalls calls;
  on_eight_threads([&](std::size_t t) {
    for (int round = 0; round < 4; ++round) {
      samples[t].restore();
      plan.execute(samples[t].arrays());
      EXPECT_EQ(samples[t].fault(), "");
    }
  });
  EXPECT_TRUE(calls.are(8UL * 4));
}

TEST(Memory, IsAlignedAndRefusesAnOverflowingSize) {
  fftwf_complex* const array = fftwf_alloc_complex(100);
  ASSERT_NE(array, nullptr);
  std::memset(array, 0, 100 * sizeof *array);
  EXPECT_EQ(fftwf_alignment_of(*array), 0);
  fftwf_free(array);
  EXPECT_EQ(fftw_alloc_complex(SIZE_MAX / 8), nullptr);
}

}  // namespace
}  // namespace fftlift::test
