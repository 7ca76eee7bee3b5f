#include "layout/layout.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "device/kernel_bodies.hpp"
#include "support/random_problem.hpp"
#include "support/sample.hpp"

namespace fftlift::test {
namespace {

// The byte offset from the caller's pointer of each element that the device will see, in order.
std::vector<std::ptrdiff_t> offsets_through(const Layout& layout, Side side, std::size_t element) {
  const bool input = side == Side::input;
  const Walk& walk = input ? layout.in : layout.out;
  std::vector<std::ptrdiff_t> offsets;
  for (std::size_t slice = 0; slice < layout.slices; ++slice) {
    const Stage& stage = layout.stage(slice);
    const auto& reorder = input ? stage.unpack : stage.pack;
    const std::size_t start =
        slice * (input ? layout.full.in_image_bytes : layout.full.out_image_bytes);
    const std::size_t dense_bytes = input ? stage.shape.input_bytes() : stage.shape.output_bytes();
    for (std::int64_t i = 0; i < static_cast<std::int64_t>(dense_bytes / element); ++i) {
      const auto place = static_cast<std::size_t>(reorder ? place_in_image(*reorder, i) : i);
      offsets.push_back(walk.start +
                        static_cast<std::ptrdiff_t>(walk.span_offset(start + place * element)));
    }
  }
  return offsets;
}

TEST(Layout, ReachesEachElementWhereBruteForceFindsIt) {
  RandomProblems random(1, RandomProblems::Use::layout_only);
  int sliced = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    const Problem problem = canonical(random.next(600));
    const Layout layout = std::get<Layout>(lay_out(problem, 256));
    sliced += layout.slices > 1 ? 1 : 0;
    for (const Side side : {Side::input, Side::output}) {
      const std::size_t element =
          side == Side::input ? input_element_bytes(problem) : output_element_bytes(problem);
      std::vector<std::ptrdiff_t> expected = element_offsets(problem, side);
      for (std::ptrdiff_t& offset : expected) offset *= static_cast<std::ptrdiff_t>(element);
      ASSERT_EQ(offsets_through(layout, side, element), expected) << describe(problem);
    }
  }
  EXPECT_GT(sliced, 100);
}

TEST(Layout, GatherAndScatterTakeAnyStretchOfTheImage) {
  RandomProblems random(2, RandomProblems::Use::layout_only);
  for (int trial = 0; trial < 300; ++trial) {
    const Walk walk = std::get<Layout>(lay_out(canonical(random.next(300)))).out;
    std::vector<std::byte> array(walk.span_bytes());
    for (std::byte& byte : array) byte = static_cast<std::byte>(random.between(1, 255));
    const int last = static_cast<int>(walk.image_bytes());
    const int begin = random.between(0, last - 1);
    std::vector<std::byte> piece(static_cast<std::size_t>(random.between(1, last - begin)));
    const auto first = static_cast<std::size_t>(begin);

    gather(walk, array.data(), first, first + piece.size(), piece.data());
    std::vector<std::byte> scattered(array.size());
    scatter(walk, scattered.data(), first, first + piece.size(), piece.data());

    std::vector<std::byte> expected(array.size());
    for (std::size_t i = 0; i < piece.size(); ++i) {
      const std::size_t place = walk.span_offset(first + i);
      ASSERT_EQ(piece[i], expected[place] = array[place]);
    }
    ASSERT_EQ(scattered, expected);
  }
}

TEST(Layout, InterleavedBatchesCrossTheLinkAsOneRun) {
  Problem columns = dense_problem(Kind::c2c, {64});
  columns.dims = {{64, 10, 10}};
  columns.batch = {{10, 1, 1}};
  const Layout layout = std::get<Layout>(lay_out(columns));
  EXPECT_TRUE(layout.in.loops.empty());
  EXPECT_TRUE(layout.full.unpack.has_value());
  EXPECT_FALSE(std::get<Layout>(lay_out(dense_problem(Kind::r2c, {8, 8}, 3, true))).full.unpack);
}

TEST(Layout, SlicesInPlaceOnlyWhereOneCannotOverwriteAnother) {
  Problem problem = dense_problem(Kind::r2c, {64}, 100, true);
  EXPECT_GT(std::get<Layout>(lay_out(problem, 256)).slices, 1U);
  problem.batch[0].in_stride = 64;
  EXPECT_EQ(std::get<Layout>(lay_out(problem, 256)).slices, 1U);
}

TEST(Layout, RefusesAnOutputThatOverlapsItself) {
  Problem problem = dense_problem(Kind::c2c, {16}, 4);
  for (const std::ptrdiff_t distance : {0, 15}) {
    problem.batch[0].out_stride = distance;
    EXPECT_EQ(std::get<Obstacle>(lay_out(problem)), Obstacle::output_overlaps_itself);
  }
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
