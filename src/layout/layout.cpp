#include "layout/layout.hpp"

#include <algorithm>
#include <numeric>

#include "layout/side.hpp"

namespace fftlift {
namespace {

constexpr std::size_t most_slices = 16;
constexpr std::size_t slice_alignment = 16;  // cuFFT wants its arrays aligned as complex numbers.

// Batch dimensions, then transform dimensions.
Side side_of(const Problem& problem, std::ptrdiff_t Dim::*stride, bool complex) {
  Side side{{}, real_bytes(problem.precision) * (complex ? 2 : 1)};
  for (const auto* dims : {&problem.batch, &problem.dims}) {
    for (const Dim& dim : *dims) side.axes.push_back({dim.n, dim.*stride});
  }
  if (complex && has_half_spectrum(problem.kind)) side.axes.back().n = side.axes.back().n / 2 + 1;
  return side;
}

Side input_of(const Problem& problem) {
  return side_of(problem, &Dim::in_stride, has_complex_input(problem.kind));
}

Side output_of(const Problem& problem) {
  return side_of(problem, &Dim::out_stride, has_complex_output(problem.kind));
}

std::optional<Reorder> reorder_of(const Side& side) {
  Reorder reorder;
  reorder.element_bytes = side.element_bytes;
  const auto [first, image_strides] = image_strides_of(side);
  reorder.first = first;
  for (std::size_t a = side.axes.size(); a-- > 0;) {
    const std::int64_t n = side.axes[a].n;
    if (n == 1) continue;
    reorder.elements *= n;
    const int inner = reorder.rank - 1;
    if (inner >= 0 && image_strides[a] == reorder.n[inner] * reorder.stride[inner]) {
      reorder.n[inner] *= n;
    } else {
      reorder.n[reorder.rank] = n;
      reorder.stride[reorder.rank++] = image_strides[a];
    }
  }
  const bool identity = reorder.rank == 0 || (reorder.rank == 1 && reorder.stride[0] == 1);
  return identity ? std::nullopt : std::optional(reorder);
}

std::optional<Obstacle> obstacle_in(const Problem& problem) {
  if (problem.kind == Kind::r2r) return Obstacle::r2r;
  if (count_of(problem.dims) == 1 || count_of(problem.batch) == 0) return Obstacle::no_arithmetic;
  if (problem.split) return Obstacle::split_arrays;
  if (problem.dims.size() > FftShape::max_rank ||
      problem.dims.size() + problem.batch.size() > Reorder::max_rank) {
    return Obstacle::high_rank;
  }
  if (overlaps_itself(output_of(problem))) return Obstacle::output_overlaps_itself;
  return std::nullopt;
}

Stage stage_of(const Problem& problem) {
  Stage stage;
  stage.shape.precision = problem.precision;
  stage.shape.kind = problem.kind;
  stage.shape.batch = count_of(problem.batch);
  for (const Dim& dim : problem.dims) stage.shape.n[stage.shape.rank++] = dim.n;
  const Side in = input_of(problem);
  const Side out = output_of(problem);
  stage.unpack = reorder_of(in);
  stage.pack = reorder_of(out);
  stage.in_image_bytes = walk_of(in).image_bytes();
  stage.out_image_bytes = walk_of(out).image_bytes();
  return stage;
}

Problem first_items(Problem problem, std::ptrdiff_t items) {
  problem.batch.front().n = items;
  return problem;
}

// Whether the outermost batch dimension also leads the image, so that a slice is one stretch of it.
bool batch_leads(const Side& side) {
  return side.axes.front().stride > 0 && memory_order(side).back() == 0;
}

bool items_work_in_place(const Problem& problem) {
  const Problem item = first_items(problem, 1);
  const Walk in = walk_of(input_of(item));
  const Walk out = walk_of(output_of(item));
  const Dim& outer = problem.batch.front();
  const auto step = static_cast<std::size_t>(outer.in_stride) * input_element_bytes(problem);
  return step == static_cast<std::size_t>(outer.out_stride) * output_element_bytes(problem) &&
         in.start == out.start && std::max(in.span_bytes(), out.span_bytes()) <= step;
}

void cut_into_slices(const Problem& problem, std::size_t least_slice_bytes, Layout& layout) {
  if (problem.batch.empty() || !batch_leads(input_of(problem)) ||
      !batch_leads(output_of(problem))) {
    return;
  }
  layout.slices_work_in_place = items_work_in_place(problem);
  if (problem.in_place && !layout.slices_work_in_place) return;

  const auto items = static_cast<std::size_t>(problem.batch.front().n);
  const std::size_t in_bytes = layout.in.image_bytes();
  const std::size_t wanted = std::clamp(in_bytes / least_slice_bytes, std::size_t{1}, most_slices);
  const std::size_t item_alignment =
      std::gcd(std::gcd(in_bytes / items, layout.out.image_bytes() / items), slice_alignment);
  const std::size_t per_slice =
      round_up(divide_up(items, wanted), slice_alignment / item_alignment);
  if (per_slice >= items) return;

  layout.slices = divide_up(items, per_slice);
  layout.items_per_slice = static_cast<std::ptrdiff_t>(per_slice);
  const auto rest = static_cast<std::ptrdiff_t>(items - (layout.slices - 1) * per_slice);
  layout.full = stage_of(first_items(problem, layout.items_per_slice));
  layout.last = stage_of(first_items(problem, rest));
}

}  // namespace

std::variant<Layout, Obstacle> lay_out(const Problem& problem, std::size_t least_slice_bytes) {
  if (const auto obstacle = obstacle_in(problem)) return *obstacle;
  Layout layout;
  layout.in = walk_of(input_of(problem));
  layout.out = walk_of(output_of(problem));
  layout.sign = problem.sign;
  layout.full = layout.last = stage_of(problem);
  cut_into_slices(problem, least_slice_bytes, layout);
  return layout;
}

}  // namespace fftlift
