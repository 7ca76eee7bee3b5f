#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "layout/schedule.hpp"
#include "support/random_problem.hpp"
#include "support/sample.hpp"

namespace fftlift::test {
namespace {

using Sharing = Placement::Sharing;

Placement usual(const Problem& problem) { return Footprint(problem).usual_placement(); }
Layout laid_out(const Problem& problem) { return lay_out(problem, usual(problem), 256); }

// The byte offset from the caller's pointer of each real in a side, by brute force, sorted.
std::vector<std::ptrdiff_t> reals_of(const Problem& problem, Side side) {
  const bool input = side == Side::input;
  const auto real = static_cast<std::ptrdiff_t>(real_bytes(problem.precision));
  const auto element = static_cast<std::ptrdiff_t>(input ? input_element_bytes(problem)
                                                         : output_element_bytes(problem));
  std::vector<std::ptrdiff_t> reals;
  for (const std::ptrdiff_t offset : element_offsets(problem, side)) {
    reals.push_back(offset * element);
    if (!(input ? has_complex_input(problem.kind) : has_complex_output(problem.kind))) continue;
    reals.push_back(reals.back() + real * (problem.split ? usual(problem).in_imaginary : 1));
  }
  std::sort(reals.begin(), reals.end());
  return reals;
}

// The same from the byte runs of the passes that read the input, or that write the output last.
std::vector<std::ptrdiff_t> reals_of(const Schedule& schedule, Side side) {
  const bool input = side == Side::input;
  std::set<std::ptrdiff_t> reals;
  for (const auto& [layout, from, to] : schedule.passes) {
    if (input ? from != Schedule::Array::input : to != Schedule::Array::output) continue;
    const ByteRuns& runs = input ? layout.in : layout.out;
    const std::size_t real = real_bytes(layout.full.problem.precision);
    for (std::size_t at = 0; at < runs.image_bytes(); at += real) {
      reals.insert(runs.start + static_cast<std::ptrdiff_t>(runs.span_offset(at)));
    }
  }
  return {reals.begin(), reals.end()};
}

TEST(Layout, ReachesEachElementWhereBruteForceFindsIt) {
  RandomProblems random(1, RandomProblems::Use::layout_only);
  int streamed = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Problem problem = canonical(random.next(600));
    ASSERT_FALSE(obstacle_in(problem)) << describe(problem);
    const auto schedule = trial % 2 == 0 ? in_one_pass(problem, usual(problem))
                                         : in_passes(problem, usual(problem), 512);
    if (!schedule) continue;
    streamed += schedule->passes.size() > 1 ? 1 : 0;
    for (const Side side : {Side::input, Side::output}) {
      std::vector<std::ptrdiff_t> expected = reals_of(problem, side);
      expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
      ASSERT_EQ(reals_of(*schedule, side), expected) << describe(problem);
    }
  }
  EXPECT_GT(streamed, 100);
}

TEST(Layout, GatherAndScatterTakeAnyStretchOfTheImage) {
  RandomProblems random(2, RandomProblems::Use::layout_only);
  for (int trial = 0; trial < 300; ++trial) {
    const ByteRuns runs = laid_out(canonical(random.next(300))).out;
    std::vector<std::byte> array(runs.span_bytes());
    for (std::byte& byte : array) byte = static_cast<std::byte>(random.between(1, 255));
    const int last = static_cast<int>(runs.image_bytes());
    const int begin = random.between(0, last - 1);
    std::vector<std::byte> piece(static_cast<std::size_t>(random.between(1, last - begin)));
    const auto first = static_cast<std::size_t>(begin);

    gather(runs, array.data(), first, first + piece.size(), piece.data());
    std::vector<std::byte> scattered(array.size());
    scatter(runs, scattered.data(), first, first + piece.size(), piece.data());

    std::vector<std::byte> expected(array.size());
    for (std::size_t i = 0; i < piece.size(); ++i) {
      const std::size_t place = runs.span_offset(first + i);
      ASSERT_EQ(piece[i], expected[place] = array[place]);
    }
    ASSERT_EQ(scattered, expected);
  }
}

TEST(Layout, InterleavedBatchesCrossTheLinkAsOneRun) {
  Problem columns = dense_problem(Kind::c2c, {64});
  columns.dims = {{64, 10, 10}};
  columns.batch = {{10, 1, 1}};
  const Layout layout = laid_out(columns);
  EXPECT_TRUE(layout.in.loops.empty());
  EXPECT_EQ(layout.full.steps.size(), 3U);
  EXPECT_EQ(layout.full.bytes(Buffer::scratch), 0U);
  EXPECT_EQ(laid_out(dense_problem(Kind::r2c, {8, 8}, 3, true)).full.steps.size(), 1U);
}

TEST(Layout, SlicesInPlaceOnlyWhereOneCannotOverwriteAnother) {
  Problem problem = dense_problem(Kind::r2c, {64}, 100, true);
  EXPECT_GT(laid_out(problem).slices, 1U);
  EXPECT_EQ(lay_out(problem, {Sharing::other}, 256).slices, 1U);
  problem.batch[0].in_stride = 64;
  EXPECT_EQ(laid_out(problem).slices, 1U);
}

TEST(Layout, RefusesExactlyTheOutputsThatOverlapThemselves) {
  RandomProblems random(3);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    Problem problem = dense_problem(Kind::c2c, {random.between(2, 5), random.between(1, 4)},
                                    random.between(2, 4));
    for (auto* dims : {&problem.dims, &problem.batch}) {
      for (Dim& dim : *dims) dim.out_stride = random.between(-20, 20);
    }
    const std::vector<std::ptrdiff_t> reals = reals_of(problem, Side::output);
    const bool overlaps = std::adjacent_find(reals.begin(), reals.end()) != reals.end();
    ASSERT_EQ(obstacle_in(problem) == Obstacle::output_overlaps_itself, overlaps)
        << describe(problem);
    refused += overlaps ? 1 : 0;
  }
  EXPECT_TRUE(refused > 200 && refused < 1800);
}

TEST(Layout, ACubeTakesTwoPassesAndASpareOnlyWhereNoArrayMayHoldItsSpectrum) {
  for (const Kind kind : {Kind::c2c, Kind::r2c, Kind::c2r}) {
    for (const bool in_place : {false, true}) {
      const Problem cube = dense_problem(kind, {512, 512, 512}, 1, in_place);
      const auto schedule = in_passes(cube, usual(cube), 32 * mebibyte);
      std::size_t uploaded = 0;
      for (const auto& pass : schedule->passes) uploaded += pass.layout.in.image_bytes();
      EXPECT_EQ(uploaded / Footprint(cube).in().image_bytes(), 2U);
      EXPECT_EQ(schedule->spare_bytes > 0, kind == Kind::c2r && !in_place);
    }
  }
  EXPECT_FALSE(in_passes(dense_problem(Kind::c2c, {4, 1024}), {}, 8 * kibibyte));
}

TEST(Problem, SpellingsOfOneTransformAreEqual) {
  Problem spelled = dense_problem(Kind::c2c, {4, 1, 6}, 6);
  std::swap(spelled.dims[0], spelled.dims[2]);
  spelled.batch = {{2, 24, 24}, {1, 5, 7}, {3, 48, 48}};
  const Problem plain = canonical(dense_problem(Kind::c2c, {4, 6}, 6));
  EXPECT_TRUE(canonical(spelled) == plain);
  EXPECT_EQ(hash_of(canonical(spelled)), hash_of(plain));
  EXPECT_EQ(canonical(dense_problem(Kind::r2c, {4, 1})).dims.size(), 2U);
}

}  // namespace
}  // namespace fftlift::test
