#include "layout/resident.hpp"

#include <algorithm>

#include "layout/strided_array.hpp"

namespace fftlift {
namespace {

// Between the image and the array itself.
Reorder gathering(const ByteRuns& runs, std::size_t word_bytes) {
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

// The list's one FFT, if that is all that moves the data.
const Step::Transform* lone_fft(const std::vector<Step>& steps) {
  const auto moves = [](const Step& step) { return step.from != step.to; };
  if (std::count_if(steps.begin(), steps.end(), moves) != 1) return nullptr;
  return std::get_if<Step::Transform>(&std::find_if(steps.begin(), steps.end(), moves)->work);
}

// Renames the buffer of the steps from one end, up to and with the first that moves the data.
template <class Iterator>
void redirect(Iterator step, Buffer Step::*side, Buffer to) {
  for (; step->from == step->to; ++step) step->from = step->to = to;
  (*step).*side = to;
}

}  // namespace

Schedule resident_schedule(const Problem& given, const Placement& placement, Reach in, Reach out,
                           FunctionRef<bool(const FftShape&)> pads_in_place) {
  Problem problem = given;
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

  const auto moves = [](const Step& step) { return step.from != step.to; };
  if (placement.sharing != Placement::Sharing::none &&
      std::count_if(steps.begin(), steps.end(), moves) == 1) {
    const Step::Transform* const fft = lone_fft(steps);
    bool in_place =
        fft != nullptr && same_start && in == Reach::aligned && layout.in.start == layout.out.start;
    if (in_place && fft->kind == Kind::c2c) in_place = reads_input && writes_output;
    if (in_place && fft->kind == Kind::r2c)
      in_place = writes_output && has_padded_rows(layout.in, *fft) && pads_in_place(*fft);
    if (in_place && fft->kind == Kind::c2r) {
      in_place = reads_input && has_padded_rows(layout.out, *fft) && pads_in_place(*fft) &&
                 problem.scale == 1;
    }
    writes_output = in_place || (writes_output && !reads_input);
    reads_input = reads_input || in_place;
  }

  const std::size_t real = real_bytes(problem.precision);
  if (reads_input) redirect(steps.begin(), &Step::from, Buffer::input);
  if (writes_output) redirect(steps.rbegin(), &Step::to, Buffer::output);
  if (!reads_input && in != Reach::host) {
    const std::size_t word = in == Reach::aligned ? input_element_bytes(problem) : real;
    steps.insert(steps.begin(),
                 {Step::Unpack{gathering(layout.in, word)}, 0, Buffer::input, Buffer::in_image});
  }
  if (!writes_output && out != Reach::host) {
    const std::size_t word = out == Reach::aligned ? output_element_bytes(problem) : real;
    steps.push_back(
        {Step::Pack{gathering(layout.out, word)}, 0, Buffer::out_image, Buffer::output});
  }

  layout.last = layout.full;
  Schedule schedule;
  schedule.add({layout});
  for (const Buffer image : {Buffer::in_image, Buffer::out_image}) {
    const auto uses = [&](const Step& step) { return step.from == image || step.to == image; };
    if (std::none_of(steps.begin(), steps.end(), uses))
      schedule.buffer_bytes.at(static_cast<std::size_t>(image)) = 0;
  }
  return schedule;
}

}  // namespace fftlift
