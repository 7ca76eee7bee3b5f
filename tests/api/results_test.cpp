// Cases in which real programs were once given wrong results by an FFT library.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <thread>

#include "api/caller.hpp"
#include "support/backend.hpp"

namespace fftlift::test {
namespace {

template <class Real>
void expect_ones_from_dc(int n, Precision precision) {
  std::vector<std::complex<Real>> spectrum(static_cast<std::size_t>(n / 2 + 1));
  std::vector<Real> signal(static_cast<std::size_t>(n));
  const GuruPlan plan(dense_problem(Kind::c2r, {n}, 1, false, precision),
                      {spectrum.data(), signal.data()});
  spectrum.front() = {1, 100};
  const DeviceCalls calls;
  plan.execute();
  EXPECT_TRUE(calls.are(1));
  for (const Real value : signal) ASSERT_NEAR(value, 1, tolerance(precision));
}

TEST(Results, C2rIgnoresTheImaginaryPartOfDc) {
  for (const int n : {8192, 16384}) {
    expect_ones_from_dc<float>(n, Precision::f32);
    expect_ones_from_dc<double>(n, Precision::f64);
  }
}

TEST(Results, C2rTakesAnyHalfSpectrumAsFftwDoes) {
  for (const std::vector<int>& n :
       {std::vector{64, 64}, {15, 22}, {16, 9}, {8, 6, 10}, {5, 7, 9}}) {
    EXPECT_EQ(fault_of(dense_problem(Kind::c2r, n)), "");
    EXPECT_EQ(fault_of(dense_problem(Kind::c2r, n, 3, true, Precision::f32)), "");
  }
}

TEST(Results, InputIsPreservedWhereFftwPromisesIt) {
  const Problem cosine = r2r_problem({R2r::redft10, R2r::rodft11}, {30, 20});
  for (const Problem& problem :
       {dense_problem(Kind::c2c, {30, 20}), cosine, dense_problem(Kind::r2c, {30, 20}),
        dense_problem(Kind::c2r, {600})}) {
    Sample sample(problem);
    const DeviceCalls calls;
    GuruPlan(sample, FFTW_ESTIMATE | (problem.kind == Kind::c2r ? FFTW_PRESERVE_INPUT : 0))
        .execute();
    EXPECT_EQ(sample.fault(), "");
    EXPECT_TRUE(sample.input_is_intact());
    EXPECT_TRUE(calls.are(1));
  }
  Sample square(dense_problem(Kind::c2r, {8, 8}));
  EXPECT_EQ(GuruPlan(square, FFTW_ESTIMATE | FFTW_PRESERVE_INPUT).handle(), nullptr);
}

TEST(Results, InPlaceRealRowsArePadded) {
  Sample sample(dense_problem(Kind::r2c, {19, 17, 13}, 1, true));
  auto* const array = static_cast<double*>(sample.arrays().in);
  EXPECT_EQ(
      fault_of(fftw_plan_dft_r2c_3d(19, 17, 13, array, as_fftw(array), FFTW_ESTIMATE), sample), "");
}

TEST(Results, StridesApplyWithANullEmbedding) {
  Problem problem = dense_problem(Kind::r2c, {19, 17, 13}, 1, true);
  for (Dim& dim : problem.dims) dim = {dim.n, 2 * dim.in_stride, 2 * dim.out_stride};
  Sample sample(problem);
  auto* const array = static_cast<double*>(sample.arrays().in);
  const std::array n{19, 17, 13};
  EXPECT_EQ(fault_of(fftw_plan_many_dft_r2c(3, n.data(), 1, array, nullptr, 2, 0, as_fftw(array),
                                            nullptr, 2, 0, FFTW_ESTIMATE),
                     sample),
            "");
}

// A gap that was written with its old value would lose some of the other thread's increments.
void expect_gap_left_to_its_owner(const Problem& problem, std::size_t gap_element) {
  Complexes in(2000, 1.0);
  Complexes out(2000);
  auto* const counter = new (&out[gap_element]) std::atomic<long>(0);
  std::atomic<bool> done{false};
  long increments = 0;
  std::thread owner([&] {
    for (; !done; ++increments) ++*counter;
  });
  const GuruPlan plan(problem, {in.data(), out.data()});
  const DeviceCalls calls;
  for (int call = 0; call < 200; ++call) plan.execute();
  done = true;
  owner.join();
  EXPECT_EQ(*counter, increments);
  EXPECT_TRUE(calls.are(200));
  EXPECT_EQ(fault_of(problem), "");
}

TEST(Results, GapsAreNeverWritten) {
  Problem spaced = dense_problem(Kind::c2c, {64});
  spaced.batch = {{4, 70, 70}};
  expect_gap_left_to_its_owner(spaced, 66);
  Problem strided = dense_problem(Kind::c2c, {64});
  strided.dims = {{64, 2, 2}};
  expect_gap_left_to_its_owner(strided, 31);
  Problem embedded = dense_problem(Kind::c2c, {12, 20});
  embedded.dims[0] = {12, 25, 32};
  expect_gap_left_to_its_owner(embedded, 5 * 32 + 20);
}

TEST(Results, GapsAreNotEvenRead) {
  const auto page = static_cast<std::size_t>(getpagesize());
  auto* const memory = static_cast<std::byte*>(
      mmap(nullptr, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(memory + page, page, PROT_NONE), 0);
  const int n = static_cast<int>(page / sizeof(fftw_complex));
  Problem problem = dense_problem(Kind::c2c, {n}, 1, true);
  problem.batch = {{2, 2L * n, 2L * n}};
  auto* const second = reinterpret_cast<std::complex<double>*>(memory + 2 * page);
  second[0] = 3;
  const DeviceCalls calls;
  GuruPlan(problem, {memory, memory}).execute();
  EXPECT_NEAR(second[n - 1].real(), 3, 1e-14);
  EXPECT_TRUE(calls.are(1));
  munmap(memory, 3 * page);
}

TEST(Results, ATrailingOneStaysInARealTransform) {
  Sample sample(dense_problem(Kind::r2c, {4, 1}));
  ASSERT_EQ(element_offsets(sample.problem(), Side::output).size(), 4U);
  const Arrays a = sample.arrays();
  EXPECT_EQ(fault_of(fftw_plan_dft_r2c_2d(4, 1, static_cast<double*>(a.in), as_fftw(a.out),
                                          FFTW_ESTIMATE),
                     sample),
            "");
  EXPECT_EQ(fault_of(dense_problem(Kind::c2r, {6, 5, 1}, 2)), "");
}

TEST(Results, RankZeroCopiesAndTransposes) {
  EXPECT_EQ(fault_of(dense_problem(Kind::c2c, {}, 50), Where::cpu), "");
  Problem transpose = dense_problem(Kind::r2r, {}, 1, true);
  transpose.batch = {{6, 9, 1}, {9, 1, 6}};
  EXPECT_EQ(fault_of(transpose, Where::cpu), "");
}

TEST(Results, UnusualShapesGetFftwsResult) {
  EXPECT_EQ(fault_of(dense_problem(Kind::c2c, {2, 3, 4, 3, 5})), "");
  EXPECT_EQ(fault_of(dense_problem(Kind::c2r, std::vector(12, 2), 3)), "");
  EXPECT_EQ(fault_of(dense_problem(Kind::r2c, {16}, 0), Where::cpu), "");

  Problem problem = dense_problem(Kind::c2c, {10, 12});
  problem.dims = {{10, -12, 12}, {12, 1, -1}};
  EXPECT_EQ(fault_of(problem), "");
  problem = dense_problem(Kind::r2c, {32}, 5);
  problem.batch[0].in_stride = 0;
  EXPECT_EQ(fault_of(problem), "");
  problem = dense_problem(Kind::c2c, {16});
  problem.batch = {{3, 100, 16}, {5, 18, 50}};
  EXPECT_EQ(fault_of(problem), "");
  problem = dense_problem(Kind::c2c, {16}, 1, true);
  problem.dims = {{16, 1, 16}};
  problem.batch = {{16, 16, 1}};
  EXPECT_EQ(fault_of(problem), "");
  problem = dense_problem(Kind::c2c, {16});
  problem.batch = {{3, 0, 0}};
  EXPECT_EQ(fault_of(problem), "");
  problem.dims = {{16, 1, 2}};
  problem.batch = {{2, 16, 3}};  // The outputs interleave, but never meet.
  EXPECT_EQ(fault_of(problem), "");
}

// With its parts swapped, the split interface transforms ordinary complex numbers backwards.
TEST(Results, SplitPartsMayInterleave) {
  for (const bool in_place : {false, true}) {
    Problem backward = dense_problem(Kind::c2c, {6, 10}, 3, in_place);
    backward.sign = backward_sign;
    Sample sample(backward);
    Problem split = backward;
    split.split = true;
    for (auto* dims : {&split.dims, &split.batch}) {
      for (Dim& dim : *dims) dim = {dim.n, 2 * dim.in_stride, 2 * dim.out_stride};
    }
    auto* const in = static_cast<double*>(sample.arrays().in);
    auto* const out = static_cast<double*>(sample.arrays().out);
    const DeviceCalls calls;
    GuruPlan(split, {in + 1, out + 1, in, out}).execute();
    EXPECT_EQ(sample.fault(), "");
    EXPECT_TRUE(calls.are(1));
  }
}

TEST(Results, SplitPartsMayLieFarApartInEitherOrder) {
  Problem problem = dense_problem(Kind::c2c, {64}, 1, true);
  problem.split = true;
  std::array<double, 64> on_stack{};
  std::vector<double> on_heap(64);
  const DeviceCalls calls;
  for (const auto& [re, im] :
       {std::pair(on_stack.data(), on_heap.data()), {on_heap.data(), on_stack.data()}}) {
    std::fill_n(re, 64, 1.0);
    std::fill_n(im, 64, 2.0);
    GuruPlan(problem, {re, re, im, im}).execute();
    EXPECT_DOUBLE_EQ(re[0], 64);
    EXPECT_DOUBLE_EQ(im[0], 128);
  }
  EXPECT_TRUE(calls.are(2));
}

TEST(Results, EveryRealKindAtEveryShortLengthAndSomeLongOnes) {
  for (int k = 0; k < r2r_count; ++k) {
    const auto kind = static_cast<R2r>(k);
    for (const int n : {2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 131, 262}) {
      EXPECT_EQ(fault_of(r2r_problem({kind}, {n}, 3)), "");
    }
    for (const int n : {16383, 16384}) {
      EXPECT_EQ(fault_of(r2r_problem({kind}, {n}, 1, true)), "");
      EXPECT_EQ(fault_of(r2r_problem({kind}, {n}, 1, false, Precision::f32)), "");
    }
    if (kind == R2r::redft00) continue;
    EXPECT_EQ(fault_of(r2r_problem({kind, R2r::dht, kind}, {1, 5, 1})), "");
  }
}

TEST(Results, AnUnknownRealKindIsHalfcomplexAsInFftw) {
  Sample sample(r2r_problem({R2r::r2hc}, {12}));
  Problem unknown = sample.problem();
  unknown.r2r_kinds = {13};
  GuruPlan(unknown, sample.arrays()).execute();
  EXPECT_EQ(sample.fault(), "");
}

TEST(Results, APrimeLengthRunsAgainAndAgain) {
  Sample sample(dense_problem(Kind::c2c, {65537}));
  const GuruPlan plan(sample);
  const DeviceCalls calls;
  for (unsigned seed = 1; seed <= 3; ++seed) {
    sample.fill(seed);
    plan.execute();
    EXPECT_EQ(sample.fault(), "");
  }
  EXPECT_TRUE(calls.are(3));
}

TEST(Results, ANanStaysInItsOwnTransform) {
  for (const std::vector<int>& n :
       {std::vector{15}, {16}, {22}, {131}, {262}, {3, 131}, {5, 254}}) {
    for (const Kind kind : {Kind::r2c, Kind::c2r, Kind::r2r}) {
      Problem problem = dense_problem(kind, n, 4);
      if (kind == Kind::r2r) problem.r2r_kinds.assign(n.size(), FFTW_REDFT10);
      const auto in_reals =
          static_cast<std::size_t>(problem.batch[0].in_stride * (kind == Kind::c2r ? 2 : 1));
      const auto out_reals =
          static_cast<std::size_t>(problem.batch[0].out_stride * (kind == Kind::r2c ? 2 : 1));
      std::vector<double> in(4 * in_reals, 1.0);
      std::vector<double> out(4 * out_reals);
      std::fill_n(&in[in_reals], in_reals, std::nan(""));
      const DeviceCalls calls;
      GuruPlan(problem, {in.data(), out.data()}).execute();
      for (std::size_t i = 0; i < out.size(); ++i) {
        ASSERT_TRUE(i / out_reals == 1 || std::isfinite(out[i])) << describe(problem);
      }
      EXPECT_TRUE(calls.are(1));
    }
  }
}

TEST(Results, ImpossibleRequestsGiveANullPlan) {
  Complexes data(64);
  fftw_complex* const a = as_fftw(data.data());
  double* const real = *a;
  const int n = 8;
  EXPECT_EQ(fftw_plan_dft_1d(0, a, a, FFTW_FORWARD, FFTW_ESTIMATE), nullptr);
  EXPECT_EQ(fftw_plan_dft_r2c_2d(4, -4, real, a, FFTW_ESTIMATE), nullptr);
  EXPECT_EQ(fftw_plan_dft(-1, &n, a, a, FFTW_FORWARD, FFTW_ESTIMATE), nullptr);
  EXPECT_EQ(fftw_plan_many_dft(1, &n, -1, a, nullptr, 1, n, a, nullptr, 1, n, FFTW_FORWARD,
                               FFTW_ESTIMATE),
            nullptr);
  EXPECT_EQ(fftw_plan_r2r_1d(1, real, real, FFTW_REDFT00, FFTW_ESTIMATE), nullptr);
  fftw_forget_wisdom();
  EXPECT_EQ(fftw_plan_dft_1d(64, a, a, FFTW_FORWARD, FFTW_WISDOM_ONLY), nullptr);
}

TEST(Results, APlanMadeOnNullArraysRunsOnRealOnes) {
  fftw_plan plan = fftw_plan_dft_1d(65536, nullptr, nullptr, FFTW_FORWARD, FFTW_ESTIMATE);
  ASSERT_NE(plan, nullptr);
  const DeviceCalls calls;
  for (const bool in_place : {true, false}) {
    Sample sample(dense_problem(Kind::c2c, {65536}, 1, in_place));
    fftw_execute_dft(plan, as_fftw(sample.arrays().in), as_fftw(sample.arrays().out));
    EXPECT_LE(sample.error(), tolerance(Precision::f64));
  }
  EXPECT_TRUE(calls.are(2));
  fftw_destroy_plan(plan);
}

}  // namespace
}  // namespace fftlift::test
