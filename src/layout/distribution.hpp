// A transform across ranks, as one rank's local transforms with exchanges between them. Slabs and
// pencils both take this form. It depends on the request alone: any choice that a rank's settings
// or memory could sway is made by all ranks together, when they plan.
//
// A local step writes its result into a scratch array, in the order that the next exchange sends.
// That costs a GPU nothing, and spares FFTW's transpose a pass.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "problem/problem.hpp"

namespace fftlift {

// One rank's place among those that share out an axis.
struct RankGroup {
  int size = 1;
  int rank = 0;

  // Blocks are FFTW's: equal but for the last, with nothing for any ranks after it.
  std::ptrdiff_t block_or_default(std::ptrdiff_t n, std::ptrdiff_t block = 0) const {
    return block > 0 ? std::min(block, n) : (n + size - 1) / size;
  }
  std::ptrdiff_t start(std::ptrdiff_t n, std::ptrdiff_t block = 0) const {
    return std::min(n, rank * block_or_default(n, block));
  }
  std::ptrdiff_t count(std::ptrdiff_t n, std::ptrdiff_t block = 0) const {
    return std::min(block_or_default(n, block), n - start(n, block));
  }
};

// A transpose: from [split][this rank's part of gathered] to
// [this rank's part of split][gathered].
struct Exchange {
  std::size_t group;
  std::ptrdiff_t gathered, gathered_block;
  std::ptrdiff_t split, split_block;
  std::ptrdiff_t tuple_reals;
};

// Which exchanges it has depends on the request alone.
struct DistributedPlan {
  enum class Array : std::uint8_t { input, output, scratch, more_scratch };
  struct Step {
    std::variant<Problem, Exchange> work;  // A problem without dimensions is a copy.
    Array from = Array::input;
    Array to = Array::output;
  };

  std::vector<Step> steps;
  std::array<std::size_t, 2> scratch_bytes{};
};

// Slabs lie as FFTW-MPI lays them out. Real arrays are padded.
struct SlabRequest {
  Problem kind;  // It has no strides, and a rank of 2 or more.
  std::ptrdiff_t howmany = 1;
  std::ptrdiff_t in_block = 0;
  std::ptrdiff_t out_block = 0;
  bool transposed_in = false;
  bool transposed_out = false;

  // False where FFTW-MPI has no plan, or departs from the layouts that its manual gives.
  bool is_regular(const RankGroup& group) const;
};
DistributedPlan distributed_plan_of(const SlabRequest& request, const RankGroup& group);

// Sizes and boxes are x first. In memory x is fastest, and real arrays are not padded.
struct PencilRequest {
  struct Box {
    std::array<std::ptrdiff_t, 3> start, count;
  };

  Precision precision = Precision::f64;
  std::array<std::ptrdiff_t, 3> n{};
  bool real = false;
  bool transposed = false;
  std::array<RankGroup, 2> groups;  // The first group shares out y, and the second z.

  Box field() const;
  Box spectrum() const;
};
DistributedPlan distributed_plan_of(const PencilRequest& request, int sign);

}  // namespace fftlift
