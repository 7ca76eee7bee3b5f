#include "layout/axis_passes.hpp"

#include <algorithm>
#include <cmath>

namespace fftlift {
namespace {

// With shorter rows, the last column would be a large part of the array.
constexpr std::ptrdiff_t least_row_with_a_spare_column = 8;
constexpr std::ptrdiff_t least_side_of_a_folded_line = 16;

// An array, with a stride for each batch dimension and then each of the transform's.
struct View {
  AxisPasses::Side side;
  std::vector<std::ptrdiff_t> strides;
};

class PassBuilder {
 public:
  using Array = AxisPasses::Array;
  using Line = AxisPasses::Line;
  using Loop = AxisPasses::Loop;

  explicit PassBuilder(const Problem& problem) : problem_(problem), dims_(problem.batch) {
    dims_.insert(dims_.end(), problem.dims.begin(), problem.dims.end());
  }

  View view(Array array) const {
    const bool is_input = array == Array::input;
    const bool complex =
        is_input ? has_complex_input(problem_.kind) : has_complex_output(problem_.kind);
    View result{{array, complex}, {}};
    for (const Dim& dim : dims_)
      result.strides.push_back((is_input ? dim.in_stride : dim.out_stride) *
                               (complex && !problem_.split ? 2 : 1));
    return result;
  }

  std::size_t last() const { return dims_.size() - 1; }
  std::ptrdiff_t row() const { return dims_.back().n; }

  bool lines_stay_in_place() const {
    const View in = view(Array::input);
    const View out = view(Array::output);
    if (!has_half_spectrum(problem_.kind)) return in.strides == out.strides;
    return !problem_.split && dims_.back().in_stride == 1 && dims_.back().out_stride == 1 &&
           std::equal(in.strides.begin(), in.strides.end() - 1, out.strides.begin());
  }

  // `width` is the length of the last dimension, where that is not the axis.
  AxisPasses::Pass& add(std::size_t axis, const View& from, const View& to, std::ptrdiff_t width) {
    const bool is_real = has_half_spectrum(problem_.kind) && axis == last();
    Problem line{problem_.precision,
                 is_real || problem_.kind == Kind::r2r ? problem_.kind : Kind::c2c,
                 problem_.sign,
                 {{dims_[axis].n, 1, 1}}};
    if (line.kind == Kind::r2r) line.r2r_kinds = {problem_.r2r_kinds[axis - problem_.batch.size()]};
    std::vector<Loop> loops;
    for (std::size_t d = 0; d < dims_.size(); ++d) {
      if (d != axis)
        loops.push_back({d == last() ? width : dims_[d].n, from.strides[d], to.strides[d],
                         column_.strides.empty() ? 0 : column_.strides[d], d});
    }
    const auto least_stride = [](const Loop& loop) {
      return loop.n == 1 ? PTRDIFF_MAX : std::min(std::abs(loop.from), std::abs(loop.to));
    };
    std::stable_sort(loops.begin(), loops.end(), [&](const Loop& a, const Loop& b) {
      return least_stride(a) > least_stride(b);
    });
    return made.passes.emplace_back(AxisPasses::Pass{
        line, from.side, to.side, {dims_[axis].n, from.strides[axis], to.strides[axis]}, loops});
  }

  // All axes but the last, the first of them out of `from`. The inner ones are next in turn to the
  // last axis, so that they can share slabs with it.
  void add_outer(View from, const View& to, std::ptrdiff_t width) {
    for (std::size_t turn = 0; turn + 1 < problem_.dims.size(); ++turn, from = to)
      add(problem_.kind == Kind::c2r ? problem_.batch.size() + turn : last() - 1 - turn, from, to,
          width);
  }

  void add_c2r_out_of_place() {
    const View in = view(Array::input);
    View between = view(Array::output);
    between.side = {Array::output, true, between.strides.back()};
    between.strides.back() *= 2;
    View last_of_input = in;
    last_of_input.side.offset = row() / 2 * in.strides.back();
    column_ = {{Array::last_column, true, 1}, std::vector<std::ptrdiff_t>(dims_.size())};
    made.last_column_reals = 2;
    for (std::size_t d = last(); d-- > 0;) {
      column_.strides[d] = static_cast<std::ptrdiff_t>(made.last_column_reals);
      made.last_column_reals *= static_cast<std::size_t>(dims_[d].n);
    }
    add_outer(last_of_input, column_, 1);
    add_outer(in, between, row() / 2);
    add(last(), between, view(Array::output), 0).ends_in_last_column = true;
  }

  // A real line is transformed as the complex one z(j) = x(2 j) + i x(2 j + 1).
  bool add_single_line(bool in_place) {
    const auto line_of = [&](Array array) -> Line {
      const View whole = view(array);
      if (whole.side.is_complex) return {whole.side, whole.strides[0]};
      return {{array, true, whole.strides[0]}, 2 * whole.strides[0]};
    };
    const Line in = line_of(Array::input);
    const Line out = line_of(Array::output);
    if (problem_.kind == Kind::c2c) return add_folded_line(row(), in, out, in_place);
    if (problem_.kind == Kind::r2r || row() % 2 != 0 || in.stride == 0) return false;
    const bool is_forward = problem_.kind == Kind::r2c;
    made.halving = {is_forward ? out : in, out, row() / 2};
    return add_folded_line(row() / 2, is_forward ? in : out, out, in_place || !is_forward);
  }

  AxisPasses made;

 private:
  // Cooley and Tukey's step for n = a b, with w the n-th root of 1:
  // X(k + a l) = sum_j w^(a j l) w^(j k) sum_i w^(b i k) x(b i + j)
  // In place, X(k + a l) first lands in row k. If a divides b, squares of a × a put that right.
  bool add_folded_line(std::ptrdiff_t n, const Line& in, const Line& out, bool in_place) {
    auto a = static_cast<std::ptrdiff_t>(std::sqrt(static_cast<double>(n)));
    while (n % (in_place ? a * a : a) != 0) --a;
    if (a < least_side_of_a_folded_line) return false;
    const std::ptrdiff_t b = n / a;
    const std::ptrdiff_t from = in.stride;
    const std::ptrdiff_t to = out.stride;
    const std::ptrdiff_t by_k = in_place ? b * to : to;
    const std::ptrdiff_t by_j = in_place ? to : a * to;
    const auto line = [&](std::ptrdiff_t length) {
      return Problem{problem_.precision, Kind::c2c, problem_.sign, {{length, 1, 1}}};
    };
    made.passes = {{line(a), in.side, out.side, {a, b * from, by_k}, {{b, from, by_j}}},
                   {line(b), out.side, out.side, {b, by_j, by_j}, {{a, by_k, by_k, 0, 1}}}};
    made.passes[0].twiddle = row() / n;
    if (in_place) {
      made.passes[1].hands = b / a;
      made.transposition = {out, a, b / a};
    }
    return true;
  }

  const Problem& problem_;
  std::vector<Dim> dims_;
  View column_{};
};

}  // namespace

std::optional<AxisPasses> axis_passes_of(const Problem& problem, bool in_place) {
  if (problem.dims.empty()) return std::nullopt;
  PassBuilder builder(problem);
  if (in_place && !builder.lines_stay_in_place()) return std::nullopt;
  if (problem.dims.size() + problem.batch.size() == 1) {
    if (builder.row() < 2 || !builder.add_single_line(in_place)) return std::nullopt;
    builder.made.passes[0].line.scale = problem.scale;
    return builder.made;
  }
  const View in = builder.view(AxisPasses::Array::input);
  const View out = builder.view(AxisPasses::Array::output);
  const std::ptrdiff_t width =
      has_half_spectrum(problem.kind) ? builder.row() / 2 + 1 : builder.row();
  if (problem.kind != Kind::c2r) {
    builder.add(builder.last(), in, out, 0);
    builder.add_outer(out, out, width);
  } else if (in_place || problem.dims.size() == 1) {
    builder.add_outer(in, in, width);
    builder.add(builder.last(), in, out, 0);
  } else if (builder.row() >= least_row_with_a_spare_column) {
    builder.add_c2r_out_of_place();
  } else {
    return std::nullopt;
  }
  // The pass of the last axis has every line of the array, and a real one scales for free.
  auto& passes = builder.made.passes;
  (problem.kind == Kind::c2r ? passes.back() : passes.front()).line.scale = problem.scale;
  return builder.made;
}

}  // namespace fftlift
