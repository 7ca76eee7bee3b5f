#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "layout/byte_runs.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// One of the caller's arrays, with its axes in logical order. Strides count elements.
struct StridedArray {
  struct Axis {
    std::int64_t n;
    std::int64_t stride;
  };
  std::vector<Axis> axes;
  std::size_t element_bytes;
};

// Batch dimensions, then transform dimensions. A split array is a real one with a last axis of two,
// whose stride is `to_imaginary`.
StridedArray input_of(const Problem& problem, std::int64_t to_imaginary);
StridedArray output_of(const Problem& problem, std::int64_t to_imaginary);

// The axes that move through memory, shortest stride first.
std::vector<std::size_t> memory_order(const StridedArray& array);

ByteRuns runs_of(const StridedArray& array);

// Where the elements lie once the byte runs have closed the gaps between them.
struct ImageStrides {
  std::int64_t first = 0;  // The place of element 0.
  std::vector<std::int64_t> strides;
};
ImageStrides image_strides_of(const StridedArray& array);

// Whether two indices name one element, which makes an output depend on the order of writing.
// Also true where the axes interleave too intricately to tell.
bool overlaps_itself(const StridedArray& array);

}  // namespace fftlift
