#include "layout/resident.hpp"

#include <algorithm>

#include "layout/strided_array.hpp"

namespace fftlift {
namespace {

// This reorders between the image and the array itself.
Reorder gathering(const ByteRuns& runs, Reach reach, std::size_t element_bytes,
                  Precision precision) {
  const std::size_t word_bytes = reach == Reach::aligned ? element_bytes : real_bytes(precision);
  Reorder reorder;
  reorder.element_bytes = word_bytes;
  reorder.elements = static_cast<std::int64_t>(runs.image_bytes() / word_bytes);
  const auto add = [&](std::size_t count, std::size_t step) {
    reorder.n[reorder.rank] = static_cast<std::int64_t>(count);
    reorder.stride[reorder.rank++] = static_cast<std::int64_t>(step / word_bytes);
  };
  add(runs.run / word_bytes, word_bytes);
  for (const ByteRuns::Loop& loop : runs.loops) add(loop.count, loop.step);
  return reorder;
}

bool has_padded_rows(const ByteRuns& runs, const FftShape& shape) {
  const auto n = static_cast<std::size_t>(shape.n[shape.rank - 1]);
  const std::size_t real = real_bytes(shape.precision);
  return runs.run == n * real && runs.loops.size() == 1 &&
         runs.loops[0].step == 2 * (n / 2 + 1) * real;
}

bool moves(const Step& step) { return step.from != step.to; }

bool uses(const std::vector<Step>& steps, Buffer buffer) {
  return std::any_of(steps.begin(), steps.end(),
                     [&](const Step& step) { return step.from == buffer || step.to == buffer; });
}

// Whether the one step that moves the data is an FFT that can do so within the caller's array.
bool runs_in_place(const Layout& layout, FunctionRef<bool(const FftShape&)> pads_in_place) {
  const std::vector<Step>& steps = layout.full.steps;
  const auto* const fft =
      std::get_if<Step::Transform>(&std::find_if(steps.begin(), steps.end(), moves)->work);
  if (fft == nullptr || layout.in.start != layout.out.start) return false;
  if (fft->kind == Kind::c2c) return layout.in.loops.empty() && layout.out.loops.empty();
  const bool forward = fft->kind == Kind::r2c;
  return (forward ? layout.out : layout.in).loops.empty() &&
         has_padded_rows(forward ? layout.in : layout.out, *fft) && pads_in_place(*fft) &&
         (forward || layout.full.problem.scale == 1);
}

// Renames the buffer of the steps from one end, up to and with the first that moves the data.
template <class Iterator>
void redirect(Iterator step, Buffer Step::*side, Buffer to) {
  for (; step->from == step->to; ++step) step->from = step->to = to;
  (*step).*side = to;
}

}  // namespace

Schedule resident_schedule(Problem problem, const Placement& placement, Reach in, Reach out,
                           FunctionRef<bool(const FftShape&)> pads_in_place) {
  if (has_half_spectrum(problem.kind) && problem.dims.empty()) problem.dims = {{1, 1, 1}};
  Layout layout;
  layout.placement = placement;
  layout.in = runs_of(input_of(problem, placement.in_imaginary));
  layout.out = runs_of(output_of(problem, placement.out_imaginary));
  layout.full = step_list_of(problem, placement);
  std::vector<Step>& steps = layout.full.steps;

  // As in FFTW, a c2r of several sizes may spoil its input.
  const bool same_start = placement.sharing == Placement::Sharing::same_start;
  const bool spoils_input = std::holds_alternative<Step::Symmetrize>(steps.front().work);
  const bool may_spoil = same_start || (problem.dims.size() > 1 && !problem.keeps_input);
  bool reads_input =
      in == Reach::aligned && layout.in.loops.empty() && (may_spoil || !spoils_input);
  bool writes_output = out == Reach::aligned && layout.out.loops.empty();

  if (placement.sharing != Placement::Sharing::none &&
      std::count_if(steps.begin(), steps.end(), moves) == 1) {
    const bool in_place =
        same_start && in == Reach::aligned && runs_in_place(layout, pads_in_place);
    writes_output = in_place || (writes_output && !reads_input);
    reads_input = reads_input || in_place;
  }

  if (reads_input) redirect(steps.begin(), &Step::from, Buffer::input);
  if (writes_output) redirect(steps.rbegin(), &Step::to, Buffer::output);
  if (!reads_input && in != Reach::host) {
    const Reorder gather =
        gathering(layout.in, in, input_element_bytes(problem), problem.precision);
    steps.insert(steps.begin(), {Step::Unpack{gather}, 0, Buffer::input, Buffer::in_image});
  }
  if (!writes_output && out != Reach::host) {
    const Reorder scatter =
        gathering(layout.out, out, output_element_bytes(problem), problem.precision);
    steps.push_back({Step::Pack{scatter}, 0, Buffer::out_image, Buffer::output});
  }

  layout.last = layout.full;
  Schedule schedule;
  schedule.add({layout});
  for (const Buffer image : {Buffer::in_image, Buffer::out_image}) {
    if (!uses(steps, image)) schedule.buffer_bytes.at(static_cast<std::size_t>(image)) = 0;
  }
  return schedule;
}

}  // namespace fftlift
