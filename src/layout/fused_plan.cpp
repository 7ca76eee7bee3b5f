#include "layout/fused_plan.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/numbers.hpp"

namespace fftlift {
namespace {

using Mode = LinePass::Mode;

// Roots of unity, in the precision of the transform.
class RootTable {
 public:
  RootTable(Precision precision, std::vector<std::byte>& bytes)
      : precision_(precision), bytes_(bytes) {}

  // Appends exp(2 pi i k step / period) for k below `count`, and returns where they begin.
  int append(int count, int step, int period) {
    const auto first = static_cast<int>(bytes_.size() / (2 * real_bytes(precision_)));
    for (int k = 0; k < count; ++k) {
      const long double angle = 2 * M_PIl * k * step / period;
      for (const long double part : {std::cos(angle), std::sin(angle)}) {
        with_real(precision_, [&](auto real) { push(static_cast<decltype(real)>(part)); });
      }
    }
    return first;
  }

 private:
  template <class Real>
  void push(Real value) {
    bytes_.resize(bytes_.size() + sizeof value);
    std::memcpy(&bytes_[bytes_.size() - sizeof value], &value, sizeof value);
  }

  Precision precision_;
  std::vector<std::byte>& bytes_;
};

LineFft fft_of(const FusedAxis& axis, RootTable& roots) {
  LineFft fft;
  fft.length = axis.length();
  fft.last_log2 = axis.radices.back() == 16 ? 4 : 3;
  int stride = fft.length;
  for (const int radix : axis.radices) {
    stride /= radix;
    const auto reciprocal = divide_up(1U << 31, static_cast<unsigned>(stride));
    fft.stages[fft.stage_count++] = {radix, stride, reciprocal,
                                     roots.append(stride, -1, stride * radix)};
    if (radix > 4) roots.append(stride, -4, stride * radix);
  }
  if (axis.twisted) {
    fft.weights = roots.append(fft.stages[0].radix, fft.stages[0].stride, 4 * fft.length);
    roots.append(fft.stages[0].stride, 1, 4 * fft.length);
  }
  return fft;
}

// The two axes that count the lines along this one. The inner is the next to be transformed.
std::array<std::size_t, 2> axes_across(int axis, int rank) {
  const int inner = (axis + 1) % std::max(rank, 2);
  return {static_cast<std::size_t>(inner), static_cast<std::size_t>(3 - axis - inner)};
}

}  // namespace

FusedPlan::FusedPlan(const Convolution& convolution, const std::vector<FusedAxis>& axes)
    : convolution_(convolution),
      grid_(convolution.extents()),
      components_(std::max(convolution.inputs, convolution.outputs)) {
  RootTable roots(convolution.precision, tables_);
  for (const FusedAxis& axis : axes) {
    periods_.at(passes_.size()) = std::int64_t{axis.length()} * (axis.twisted ? 2 : 1);
    LinePass& made = passes_.emplace_back();
    made.precision = convolution.precision;
    made.twist = axis.twisted ? 1 : 0;
    made.fft = fft_of(axis, roots);
    made.threads = axis.threads;
    made.lines_log2 = axis.lines_log2;
  }
}

// Of a real line that is not twisted, half the frequencies are enough.
std::int64_t FusedPlan::frequencies(int axis) const {
  const int length = pass(axis).fft.length;
  return axis == 0 && last_axis() > 0 && !is_twisted(0) && !convolution_.complex ? length / 2 + 1
                                                                                 : length;
}

double FusedPlan::kernel_scale() const {
  double scale = (frequencies(0) < pass(0).fft.length ? 2.0 : 1.0) / parts();
  for (const LinePass& each : passes_) scale /= each.fft.length;
  return scale;
}

std::size_t FusedPlan::pair_bytes() const {
  std::size_t bytes = 2 * real_bytes(convolution_.precision);
  for (int axis = 0; axis <= last_axis(); ++axis)
    bytes *= static_cast<std::size_t>(frequencies(axis));
  return bytes;
}

std::size_t FusedPlan::spectrum_bytes() const {
  return pair_bytes() * static_cast<std::size_t>(parts() * convolution_.pairs());
}

std::size_t FusedPlan::scratch_bytes() const {
  Field field{{}, grid_, !convolution_.complex, 0};
  for (int axis = 0; axis < last_axis(); ++axis)
    field = transformed(field, axis, components_, nullptr);
  return parts() == 2 ? second_copy(field, nullptr).end : field.end;
}

std::size_t FusedPlan::kernel_scratch_bytes() const {
  Field field{{}, periods_, !convolution_.complex, 0};
  for (int axis = 0; axis < last_axis(); ++axis) field = transformed(field, axis, 1, nullptr);
  return field.end;
}

// A pass transposes as it stores, so that the next one finds its lines contiguous.
FusedPlan::Field FusedPlan::transformed(const Field& from, int axis, int components,
                                        std::byte* scratch) const {
  const auto along = static_cast<std::size_t>(axis);
  const auto [inner, outer] = axes_across(axis, convolution_.rank);
  Field to{{scratch != nullptr ? scratch + from.end : nullptr}, from.extents, false, from.end};
  to.extents[along] = frequencies(axis);
  to.grid.stride[inner] = 1;
  to.grid.stride[outer] =
      round_up<std::int64_t>(to.extents[inner], to.extents[inner] > 64 ? 16 : 4);
  to.grid.stride[along] = to.grid.stride[outer] * to.extents[outer];
  to.grid.component_stride = to.grid.stride[along] * to.extents[along];
  to.end += static_cast<std::size_t>(to.grid.component_stride * components) * 2 *
            real_bytes(convolution_.precision);
  return to;
}

FusedPlan::Field FusedPlan::second_copy(const Field& field, std::byte* scratch) const {
  Field copy = field;
  copy.grid.data = scratch != nullptr ? scratch + field.end : nullptr;
  copy.end += static_cast<std::size_t>(field.grid.component_stride * convolution_.outputs) * 2 *
              real_bytes(convolution_.precision);
  return copy;
}

Lines FusedPlan::lines_of(const Field& field, int axis) const {
  const auto along = static_cast<std::size_t>(axis);
  const auto [inner, outer] = axes_across(axis, convolution_.rank);
  const Grid& grid = field.grid;
  return {grid.data,          grid.stride[along],    grid.stride[inner],
          grid.stride[outer], grid.component_stride, static_cast<int>(field.extents[along]),
          field.real};
}

LinePass FusedPlan::pass_between(const Field& from, const Field& to, int axis, Mode mode,
                                 const Places& places) const {
  const auto [inner, outer] = axes_across(axis, convolution_.rank);
  LinePass made = pass(axis);
  made.mode = mode;
  made.inner_lines = static_cast<int>(from.extents[inner]);
  made.outer_lines = static_cast<int>(from.extents[outer]);
  made.from = lines_of(from, axis);
  made.to = lines_of(to, axis);
  made.tables = places.tables;
  return made;
}

LinePasses FusedPlan::kernel_passes(const Places& places, void* laid_out, int pair) const {
  LinePasses all;
  Field field{dense_grid(laid_out, periods_), periods_, !convolution_.complex, 0};
  for (int axis = 0; axis < last_axis(); ++axis) {
    const Field next = transformed(field, axis, 1, places.scratch);
    all.add(pass_between(field, next, axis, Mode::forward, places));
    field = next;
  }
  for (int part = 0; part < parts(); ++part) {
    LinePass& last = all.add(pass_between(field, field, last_axis(), Mode::forward, places));
    const int length = last.fft.length;
    const int share = part * convolution_.pairs() + pair;
    last.to = {places.spectrum + static_cast<std::size_t>(share) * pair_bytes(),
               1,
               length,
               std::int64_t{length} * last.inner_lines,
               0,
               length};
    if (part == 1) last.twist = -1;
  }
  return all;
}

LinePasses FusedPlan::passes(const Places& places, const Grid& in, const Grid& out,
                             bool adds) const {
  LinePasses all;
  const auto last = static_cast<std::size_t>(last_axis());
  std::array<Field, Convolution::max_rank> fields{{{in, grid_, !convolution_.complex, 0}}};
  for (std::size_t a = 0; a < last; ++a) {
    const int axis = static_cast<int>(a);
    fields.at(a + 1) = transformed(fields[a], axis, components_, places.scratch);
    LinePass& forward =
        all.add(pass_between(fields[a], fields[a + 1], axis, Mode::forward, places));
    forward.inputs = forward.outputs = convolution_.inputs;
  }

  const Field source = fields[last];
  fields[0].grid = out;
  if (parts() == 2) fields[last] = second_copy(source, places.scratch);
  for (int part = 0; part < parts(); ++part) {
    LinePass& middle =
        all.add(pass_between(source, fields[last], last_axis(), Mode::convolve, places));
    middle.inputs = convolution_.inputs;
    middle.outputs = convolution_.outputs;
    middle.spectrum = places.spectrum + (part == 1 ? spectrum_bytes() / 2 : 0);
    middle.adds = part == 1;
    if (part == 1) middle.twist = -1;
  }

  for (std::size_t a = last; a-- > 0;) {
    LinePass& inverse =
        all.add(pass_between(fields[a + 1], fields[a], static_cast<int>(a), Mode::inverse, places));
    inverse.inputs = inverse.outputs = convolution_.outputs;
  }
  all.list.at(all.count - 1).adds = adds;
  all.list.at(all.count - 1).conjugates = true;
  return all;
}

}  // namespace fftlift
