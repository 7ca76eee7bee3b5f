// Cuts passes into pieces for the cache and for threads. The cuts depend on the problem alone, so
// the number of threads changes no bit of a result.
#pragma once

#include "layout/axis_passes.hpp"

namespace fftlift {

// One trip through the array. Its passes share their first `depth + 1` loops. A piece has one turn
// of each of those but the last, and `chunk` turns of that. All the passes are done on one piece,
// while it is in the cache, before the next is begun.
struct Sweep {
  std::size_t first_pass, end_pass;
  std::size_t depth;
  std::ptrdiff_t chunk;
  std::ptrdiff_t chunks;  // The last takes all that is left.
  std::int64_t pieces;
};

// Also joins each pass's inner loops where they follow on. Where a pass is cut between its
// innermost lines, that is at a multiple of its entry in `granules`.
std::vector<Sweep> cut_into_sweeps(std::vector<AxisPasses::Pass>& passes,
                                   const std::vector<std::ptrdiff_t>& granules);

}  // namespace fftlift
