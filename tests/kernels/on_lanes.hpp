// Runs a problem on the lane kernels with no engine, here or in a program built for another
// processor.
#pragma once

#include "base/host_memory.hpp"
#include "ways/cpu/passes.hpp"

namespace fftlift::test {

// Returns false if the problem cannot be done in passes.
inline bool run_on_lanes(const Problem& as_asked, const Arrays& arrays,
                         const LaneKernels& kernels) {
  const Problem problem = canonical(as_asked);
  auto layout = axis_passes_of(problem, arrays.in == arrays.out);
  if (!layout) return false;
  const auto passes =
      make_in<PassesIn, Passes>(problem.precision, problem, std::move(*layout), kernels, false);
  passes->run(one_by_one, arrays, allocate_on_host(passes->scratch_bytes(1)).get());
  return true;
}

// Reads or writes the plain data of a call, by `bytes(first, count)`. The arrays are offsets into
// `memory`, from 1.
template <class Bytes>
void exchange_call(Bytes bytes, Problem& problem, std::array<std::ptrdiff_t, 4>& arrays,
                   std::vector<std::byte>& memory) {
  const auto values = [&](auto&... each) { (bytes(&each, sizeof each), ...); };
  const auto list = [&](auto& entries) {
    std::size_t count = entries.size();
    values(count);
    entries.resize(count);
    bytes(entries.data(), count * sizeof entries[0]);
  };
  values(problem.precision, problem.kind, problem.sign, problem.split, problem.in_place,
         problem.scale, problem.keeps_input, arrays);
  list(problem.dims);
  list(problem.batch);
  list(problem.r2r_kinds);
  list(memory);
}

}  // namespace fftlift::test
