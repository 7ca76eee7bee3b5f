#include "layout/placement.hpp"

#include <algorithm>

#include "layout/strided_array.hpp"

namespace fftlift {

bool operator==(const Placement& a, const Placement& b) {
  return a.sharing == b.sharing && a.in_imaginary == b.in_imaginary &&
         a.out_imaginary == b.out_imaginary;
}

Footprint::Footprint(const Problem& problem)
    : in_(runs_of(input_of(problem, 0))),
      out_(runs_of(output_of(problem, 0))),
      real_bytes_(static_cast<std::int64_t>(real_bytes(problem.precision))),
      in_place_(problem.in_place) {}

std::optional<Placement> Footprint::placement_of(const Arrays& arrays) const {
  const std::int64_t in_bytes = bytes_to_imaginary(arrays.in, arrays.in_imag);
  const std::int64_t out_bytes = bytes_to_imaginary(arrays.out, arrays.out_imag);
  if (in_bytes % real_bytes_ != 0 || out_bytes % real_bytes_ != 0) return std::nullopt;
  Placement placement{Placement::Sharing::none, in_bytes / real_bytes_, out_bytes / real_bytes_};
  for (const void* const in : {arrays.in, arrays.in_imag}) {
    for (const void* const out : {arrays.out, arrays.out_imag}) {
      if (in == nullptr || out == nullptr) continue;
      if (!in_.span_around(in).overlaps(out_.span_around(out))) continue;
      placement.sharing =
          arrays.in == arrays.out ? Placement::Sharing::same_start : Placement::Sharing::other;
    }
  }
  return placement;
}

Placement Footprint::usual_placement() const {
  const auto apart = static_cast<std::int64_t>(std::max(in_.span_bytes(), out_.span_bytes()));
  return {in_place_ ? Placement::Sharing::same_start : Placement::Sharing::none,
          apart / real_bytes_, apart / real_bytes_};
}

// The axes on which input and output agree must move a cell that holds all the others clear of
// itself.
bool items_are_independent(const Problem& problem, const Placement& placement, std::size_t cuts) {
  if (placement.sharing != Placement::Sharing::same_start) {
    return placement.sharing == Placement::Sharing::none;
  }
  StridedArray in = input_of(problem, placement.in_imaginary);
  StridedArray out = output_of(problem, placement.out_imaginary);
  StridedArray cells{{}, 1};
  for (std::size_t a = 0; a < std::min(in.axes.size(), out.axes.size()); ++a) {
    const std::int64_t step = in.axes[a].stride * static_cast<std::int64_t>(in.element_bytes);
    if (in.axes[a].n == out.axes[a].n &&
        step == out.axes[a].stride * static_cast<std::int64_t>(out.element_bytes)) {
      cells.axes.push_back({in.axes[a].n, step});
      in.axes[a].n = out.axes[a].n = 1;
    } else if (a < cuts) {
      return false;
    }
  }
  const ByteRuns read = runs_of(in);
  const ByteRuns written = runs_of(out);
  const auto end_of = [](const ByteRuns& runs) {
    return runs.start + static_cast<std::ptrdiff_t>(runs.span_bytes());
  };
  cells.axes.push_back(
      {std::max(end_of(read), end_of(written)) - std::min(read.start, written.start), 1});
  return !overlaps_itself(cells);
}

}  // namespace fftlift
