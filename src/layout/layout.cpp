#include "layout/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "layout/strided_array.hpp"

namespace fftlift {
namespace {

constexpr std::size_t most_slices = 16;
constexpr std::size_t slice_alignment = 16;  // cuFFT wants its arrays aligned as complex numbers.
constexpr std::size_t streamed_slots = 2;

Layout in_one_slice(const Problem& problem, const Placement& placement) {
  Layout layout;
  layout.placement = placement;
  layout.in = runs_of(input_of(problem, placement.in_imaginary));
  layout.out = runs_of(output_of(problem, placement.out_imaginary));
  layout.full = layout.last = step_list_of(problem, placement);
  return layout;
}

Problem first_items(Problem problem, std::size_t items) {
  problem.batch.front().n = static_cast<std::ptrdiff_t>(items);
  return problem;
}

// Whether the outermost batch dimension also leads the image, so that a slice is one stretch of it.
bool batch_leads(const StridedArray& array) {
  return array.axes.front().stride > 0 && memory_order(array).back() == 0;
}

Layout in_batch_slices(const Problem& problem, const Placement& placement,
                       std::size_t least_slice_bytes) {
  Layout layout = in_one_slice(problem, placement);
  if (problem.batch.empty() || !batch_leads(input_of(problem, placement.in_imaginary)) ||
      !batch_leads(output_of(problem, placement.out_imaginary)) ||
      !items_are_independent(problem, placement, 1)) {
    return layout;
  }
  const Dim& outer = problem.batch.front();
  const auto items = static_cast<std::size_t>(outer.n);
  const std::size_t in_bytes = layout.in.image_bytes();
  const std::size_t wanted = std::clamp(in_bytes / least_slice_bytes, std::size_t{1}, most_slices);
  const std::size_t item_alignment =
      std::gcd(std::gcd(in_bytes / items, layout.out.image_bytes() / items), slice_alignment);
  const std::size_t per_slice =
      round_up(divide_up(items, wanted), slice_alignment / item_alignment);
  if (per_slice >= items) return layout;

  layout.slices = divide_up(items, per_slice);
  const auto step = static_cast<std::ptrdiff_t>(per_slice);
  layout.slicing = {{static_cast<std::ptrdiff_t>(layout.slices), step * outer.in_stride,
                     step * outer.out_stride}};
  layout.full = step_list_of(first_items(problem, per_slice), placement);
  layout.last =
      step_list_of(first_items(problem, items - (layout.slices - 1) * per_slice), placement);
  return layout;
}

// An r2r transform is too much work to leave the link idle for. All its axes but the outermost can
// be done on a slice while the next is uploaded.
std::optional<Layout> begun_on_arrival(const Problem& problem, std::size_t least_slice_bytes) {
  if (problem.kind != Kind::r2r || !problem.batch.empty() || problem.dims.size() < 2 ||
      overlaps_itself(input_of(problem, 0))) {
    return std::nullopt;
  }
  Problem inner = problem;
  inner.scale = 1;
  for (Dim& dim : inner.dims) dim.out_stride = dim.in_stride;
  inner.batch = {inner.dims.front()};
  inner.dims.erase(inner.dims.begin());
  inner.r2r_kinds.erase(inner.r2r_kinds.begin());
  Layout layout = in_batch_slices(inner, {}, least_slice_bytes);
  if (layout.slices == 1) return std::nullopt;

  Problem outer = problem;
  outer.batch.assign(problem.dims.begin() + 1, problem.dims.end());
  outer.dims.resize(1);
  outer.r2r_kinds.resize(1);
  layout.closing = step_list_of(outer, {});
  layout.out = runs_of(output_of(problem, 0));
  for (StepList* const list : {&layout.full, &layout.last, &*layout.closing}) {
    for (Step& step : list->steps) {
      if (auto* const shape = std::get_if<Step::Transform>(&step.work)) shape->may_mix = true;
    }
  }
  return layout;
}

void repeat(ByteRuns& runs, const Layout& layout, std::ptrdiff_t Dim::*stride,
            std::size_t element_bytes) {
  const auto bytes = static_cast<std::ptrdiff_t>(element_bytes);
  runs.start += layout.first.*stride * bytes;
  for (auto dim = layout.slicing.rbegin(); dim != layout.slicing.rend(); ++dim) {
    const std::ptrdiff_t step = (*dim).*stride * bytes;
    if (step < 0) runs.start += (dim->n - 1) * step;
    runs.loops.push_back(
        {static_cast<std::size_t>(dim->n), static_cast<std::size_t>(std::abs(step)), step < 0});
  }
}

}  // namespace

Slots Layout::slots(Buffer image) const {
  const std::size_t bytes = full.bytes(image);
  if (!streamed) return {slices, bytes, bytes};
  return {std::min(slices, streamed_slots), bytes, round_up<std::size_t>(bytes, 256)};
}

BufferBytes Layout::buffer_bytes() const {
  const auto image = [&](Buffer buffer, const ByteRuns& runs) {
    return streamed ? slots(buffer).count * slots(buffer).pitch : runs.image_bytes();
  };
  const auto scratch = [&](Buffer buffer) {
    return std::max({full.bytes(buffer), last.bytes(buffer), closing ? closing->bytes(buffer) : 0});
  };
  return {image(Buffer::in_image, in), image(Buffer::out_image, out), scratch(Buffer::scratch),
          scratch(Buffer::more_scratch)};
}

Arrays Layout::arrays_of(std::size_t slice, void* in_array, void* out_array) const {
  Dim offsets = first;
  auto rest = static_cast<std::ptrdiff_t>(slice);
  for (auto dim = slicing.rbegin(); dim != slicing.rend(); rest /= dim++->n) {
    offsets.in_stride += rest % dim->n * dim->in_stride;
    offsets.out_stride += rest % dim->n * dim->out_stride;
  }
  const Problem& problem = full.problem;
  const auto at = [](void* array, std::ptrdiff_t elements, std::size_t bytes) -> void* {
    return static_cast<std::byte*>(array) + elements * static_cast<std::ptrdiff_t>(bytes);
  };
  Arrays arrays{at(in_array, offsets.in_stride, input_element_bytes(problem)),
                at(out_array, offsets.out_stride, output_element_bytes(problem))};
  if (problem.split && has_complex_input(problem.kind)) {
    arrays.in_imag = at(arrays.in, placement.in_imaginary, real_bytes(problem.precision));
  }
  if (problem.split && has_complex_output(problem.kind)) {
    arrays.out_imag = at(arrays.out, placement.out_imaginary, real_bytes(problem.precision));
  }
  return arrays;
}

std::optional<Obstacle> obstacle_in(const Problem& problem) {
  if (count_of(problem.dims) == 1 || count_of(problem.batch) == 0) return Obstacle::no_arithmetic;
  if (points_of(problem) >= std::int64_t{1} << (Reorder::max_rank - 1)) return Obstacle::high_rank;
  StridedArray output = output_of(problem, 0);
  if (problem.split && has_complex_output(problem.kind)) output.axes.pop_back();
  if (overlaps_itself(output)) return Obstacle::output_overlaps_itself;
  return std::nullopt;
}

Layout lay_out(const Problem& problem, const Placement& placement, std::size_t least_slice_bytes) {
  auto layout = begun_on_arrival(problem, 2 * least_slice_bytes);
  if (!layout) return in_batch_slices(problem, placement, least_slice_bytes);
  layout->placement = placement;
  return std::move(*layout);
}

Layout lay_out_tiles(const Problem& tile, const Placement& placement, const Dim& first,
                     const std::vector<Dim>& slicing) {
  Layout layout = in_one_slice(tile, placement);
  layout.streamed = true;
  layout.first = first;
  layout.slicing = slicing;
  layout.slices = static_cast<std::size_t>(count_of(slicing));
  repeat(layout.in, layout, &Dim::in_stride, input_element_bytes(tile));
  repeat(layout.out, layout, &Dim::out_stride, output_element_bytes(tile));
  return layout;
}

}  // namespace fftlift
