#include "ways/own/extras.hpp"

#include <cstdint>
#include <cstring>

#include "base/host_memory.hpp"

namespace fftlift {
namespace {

template <class Visit>
void for_each_run(const ByteRuns& runs, Visit visit) {
  if (runs.loops.empty()) return visit(runs.start, runs.run);
  runs.for_each_rows(0, runs.image_bytes(), [&](std::size_t offset, std::size_t, const Rows& rows) {
    for (std::size_t row = 0; row < rows.count; ++row) {
      visit(runs.start + static_cast<std::ptrdiff_t>(offset + row * rows.pitch), rows.width);
    }
  });
}

template <class Real>
void scale_array(const ByteRuns& runs, void* array, Real factor) {
  for_each_run(runs, [=](std::ptrdiff_t offset, std::size_t bytes) {
    auto* const values = reinterpret_cast<Real*>(static_cast<std::byte*>(array) + offset);
    for (std::size_t i = 0; i < bytes / sizeof(Real); ++i) values[i] *= factor;
  });
}

}  // namespace

void Extras::execute(const Fftw& fftw, FftwPlan plan, const Arrays& arrays) const {
  if (copies_input(problem_)) {
    constexpr std::size_t alignment = 64;  // The copy's must be the one that the plan was made for.
    const ByteRuns& in = footprint_.in();
    const Memory memory = allocate_on_host(in.span_bytes() + alignment);
    std::byte* const copy = memory.get() + in.span_around(arrays.in).begin % alignment - in.start;
    for_each_run(in, [&](std::ptrdiff_t offset, std::size_t bytes) {
      std::memcpy(copy + offset, static_cast<const std::byte*>(arrays.in) + offset, bytes);
    });
    fftw.execute_on(plan, problem_.kind, false, {copy, arrays.out});
  } else {
    fftw.execute_on(plan, problem_.kind, false, arrays);
  }
  if (problem_.scale == 1) return;
  if (problem_.precision == Precision::f64)
    return scale_array(footprint_.out(), arrays.out, problem_.scale);
  scale_array(footprint_.out(), arrays.out, static_cast<float>(problem_.scale));
}

}  // namespace fftlift
