#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <set>

#include "engine/rig.hpp"
#include "kernels/on_lanes.hpp"
#include "layout/layout.hpp"
#include "layout/placement.hpp"
#include "support/random_problem.hpp"
#include "support/subprocess.hpp"

namespace fftlift::test {
namespace {

bool suits_passes(Sample& sample) {
  const Problem problem = canonical(sample.problem());
  if (obstacle_in(problem) || !axis_passes_of(problem, problem.in_place)) return false;
  const auto placement = Footprint(problem).placement_of(sample.arrays());
  return placement && placement->sharing != Placement::Sharing::other &&
         (!problem.in_place || placement->in_imaginary == placement->out_imaginary);
}

std::vector<Sample> random_samples(unsigned seed, std::size_t count) {
  RandomProblems random(seed, RandomProblems::Use::layout_only);
  std::vector<Sample> samples;
  while (samples.size() < count) {
    Problem problem = random.next(random.one_in(10) ? 6000 : 700);
    problem.keeps_input = !problem.in_place && !problem.split;
    problem.scale = problem.kind != Kind::r2r && random.one_in(3) ? -0.75 : 1;
    if (Sample sample(problem, seed); suits_passes(sample)) samples.push_back(std::move(sample));
  }
  return samples;
}

// The three kinds with a spectrum come first, and then those of r2r.
constexpr int kinds = 3 + r2r_count;
Problem batch_of(int kind, int n, int lines, bool are_columns, Precision precision) {
  Problem problem = kind < 3
                        ? dense_problem(static_cast<Kind>(kind), {n}, lines, false, precision)
                        : r2r_problem({static_cast<R2r>(kind - 3)}, {n}, lines, false, precision);
  if (are_columns) {
    problem.dims = {{n, lines, lines}};
    problem.batch = {{lines, 1, 1}};
  }
  return problem;
}

class EachInstructionSet : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (8 * kernels_.vector_bytes != GetParam())
      GTEST_SKIP() << "the processor lacks these vectors";
  }

  std::string fault_of(Sample& sample) const {
    if (!run_on_lanes(sample.problem(), sample.arrays(), kernels_)) return "it did not run";
    return sample.problem().in_place || sample.input_is_intact() ? sample.fault()
                                                                 : "the input changed";
  }

  const LaneKernels& kernels_ = lane_kernels_up_to(GetParam());
};
INSTANTIATE_TEST_SUITE_P(Kernels, EachInstructionSet, testing::Values(128, 256, 512));

TEST_P(EachInstructionSet, RandomProblemsMatchTheOracleAndKeepTheirInputAndGaps) {
  std::set<std::tuple<Kind, bool, bool>> seen;
  for (Sample& sample : random_samples(static_cast<unsigned>(GetParam()), 300)) {
    const Problem& problem = sample.problem();
    ASSERT_EQ(fault_of(sample), "") << describe(problem);
    seen.insert({problem.kind, problem.in_place, problem.split});
  }
  EXPECT_GE(seen.size(), 11U);
}

TEST_P(EachInstructionSet, EveryRadixWorksInEveryStage) {
  for (const int radix : {2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 16}) {
    for (const int n : {radix, radix * radix, radix * 13, radix * radix * radix}) {
      for (int variant = 0; variant < (n > 600 ? 1 : 4); ++variant) {
        Sample sample(batch_of(0, n, n > 600 ? 2 : 19, variant % 2 == 1,
                               variant < 2 ? Precision::f64 : Precision::f32));
        ASSERT_EQ(fault_of(sample), "") << describe(sample.problem());
      }
    }
  }
}

TEST_P(EachInstructionSet, DenseRowsAreSpreadOverTheLanesInEitherDirection) {
  RandomProblems random(5);
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    const int lanes = kernels_.vector_bytes / static_cast<int>(real_bytes(precision));
    for (const int part : {lanes, 16, 27, 32, 63, 210}) {
      for (const int sign : {forward_sign, backward_sign}) {
        Problem problem =
            dense_problem(Kind::c2c, {lanes * part}, random.between(2, part > 30 ? 3 : 19),
                          random.one_in(2), precision);
        problem.sign = sign;
        problem.scale = random.one_in(2) ? 1 : 0.3;
        Sample sample(problem);
        ASSERT_EQ(fault_of(sample), "") << describe(problem);
      }
    }
  }
}

// Wide rows are cut where their vectors are aligned, and large arrays are fetched ahead.
TEST_P(EachInstructionSet, TheBitsDoNotDependOnAnArraysAlignment) {
  for (const Problem& problem : {dense_problem(Kind::c2c, {18, 64, 64}, 1, true),
                                 r2r_problem({R2r::redft10, R2r::r2hc}, {144, 1024}, 1, true)}) {
    Sample sample(problem);
    const auto* const first = static_cast<std::byte*>(sample.arrays().in);
    const std::size_t bytes = moved_bytes(problem) / 2;
    const std::vector<std::byte> input(first, first + bytes);
    ASSERT_EQ(fault_of(sample), "");
    const Memory memory = allocate_on_host(bytes + 64);
    for (const int offset : {0, 8, 16, 48}) {
      std::byte* const array = memory.get() + offset;
      std::memcpy(array, input.data(), bytes);
      ASSERT_TRUE(run_on_lanes(problem, {array, array}, kernels_));
      EXPECT_EQ(std::memcmp(array, first, bytes), 0) << offset;
    }
  }
}

TEST_P(EachInstructionSet, EveryKindWorksAtEveryShortLength) {
  for (int kind = 0; kind < kinds; ++kind) {
    for (int n = 2; n <= 19; ++n) {
      Sample sample(batch_of(kind, n, 17, (n / 2 + kind) % 2 == 0,
                             n / 4 % 2 == 0 ? Precision::f64 : Precision::f32));
      ASSERT_EQ(fault_of(sample), "") << describe(sample.problem());
    }
  }
}

TEST_P(EachInstructionSet, ErrorsAreAtMostOneAndAHalfTimesFftws) {
  Settings settings;
  settings.route = RouteMode::cpu;
  Rig fftw(settings);
  for (int kind = 0; kind < kinds; ++kind) {
    for (const int n : {45, 128, 780}) {
      const auto is = [&](R2r other) { return kind - 3 == static_cast<int>(other) ? 1 : 0; };
      Sample sample(batch_of(kind, n + is(R2r::redft00) - is(R2r::rodft00), 1 + 2000 / n, false,
                             n == 128 ? Precision::f32 : Precision::f64));
      ASSERT_EQ(fault_of(sample), "");
      const double ours = sample.error();
      ASSERT_EQ(fftw.run(sample), "");
      EXPECT_LE(ours, 1.5 * sample.error()) << describe(sample.problem());
    }
  }
}

TEST_P(EachInstructionSet, ANanStaysInItsLine) {
  constexpr int n = 15;
  constexpr int lines = 21;
  std::vector<double> values(std::size_t{n} * lines, 1);
  values[3 * n + 1] = NAN;
  Problem problem = batch_of(3, n, lines, false, Precision::f64);
  problem.in_place = true;
  ASSERT_TRUE(run_on_lanes(problem, {values.data(), values.data()}, kernels_));
  for (std::size_t i = 0; i < values.size(); i += n)
    EXPECT_EQ(std::isnan(values[i]), i / n == 3) << i;
}

TEST_P(EachInstructionSet, ScratchDoesNotGrowWithTheArray) {
  const auto scratch_for = [&](int n, int batch) {
    const Problem problem = canonical(dense_problem(Kind::c2c, {n, n, n}, batch, true));
    return PassesIn<double>(problem, axis_passes_of(problem, true).value(), kernels_, true)
        .scratch_bytes(1);
  };
  EXPECT_EQ(scratch_for(256, 1), scratch_for(256, 1000));
  EXPECT_LE(scratch_for(4096, 1), 1280 * kibibyte);
}

TEST(Kernels, RandomProblemsMatchTheOracleOnNeon) {
#ifndef FFTLIFT_ON_ARM
  GTEST_SKIP() << "needs a compiler for Arm and qemu";
#else
  std::vector<Sample> samples = random_samples(64, 300);
  std::string calls;
  for (Sample& sample : samples) {
    Problem problem = sample.problem();
    const auto offset = [&](void* array) {
      return array != nullptr ? static_cast<std::byte*>(array) - sample.memory().data() + 1 : 0;
    };
    const Arrays arrays = sample.arrays();
    std::array<std::ptrdiff_t, 4> offsets{offset(arrays.in), offset(arrays.out),
                                          offset(arrays.in_imag), offset(arrays.out_imag)};
    exchange_call(
        [&](void* from, std::size_t bytes) { calls.append(static_cast<char*>(from), bytes); },
        problem, offsets, sample.memory());
  }
  const Scratch scratch;
  write_file(scratch.path("calls"), calls);
  const Outcome outcome = run(FFTLIFT_ON_ARM " <" + scratch.path("calls"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  std::size_t at = 0;
  for (Sample& sample : samples) {
    std::vector<std::byte>& memory = sample.memory();
    at += outcome.out.copy(reinterpret_cast<char*>(memory.data()), memory.size(), at);
    ASSERT_EQ(sample.fault(), "");
  }
#endif
}

}  // namespace
}  // namespace fftlift::test
