#include "layout/step_list.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "layout/strided_array.hpp"

namespace fftlift {
namespace {

// Axes by their place in a StridedArray, outermost first.
using AxisList = std::vector<std::size_t>;

// Between an array's image and a dense array with its axes in this order. The two parts of a split
// array are innermost there, which makes them complex numbers.
Reorder reorder_of(const StridedArray& array, AxisList order) {
  if (order.size() < array.axes.size()) order.push_back(order.size());
  Reorder reorder;
  reorder.element_bytes = array.element_bytes;
  const auto [first, image_strides] = image_strides_of(array);
  reorder.first = first;
  for (auto a = order.rbegin(); a != order.rend(); ++a) {
    const std::int64_t n = array.axes[*a].n;
    if (n == 1) continue;
    reorder.elements *= n;
    const int inner = reorder.rank - 1;
    if (inner >= 0 && image_strides[*a] == reorder.n[inner] * reorder.stride[inner]) {
      reorder.n[inner] *= n;
    } else {
      reorder.n[reorder.rank] = n;
      reorder.stride[reorder.rank++] = image_strides[*a];
    }
  }
  return reorder;
}

bool moves_anything(const Reorder& reorder) {
  return reorder.rank > 1 || (reorder.rank == 1 && reorder.stride[0] != 1);
}

// What a transform of length 1 multiplies by.
double factor_of_one_point(R2r kind) {
  if (kind == R2r::redft11 || kind == R2r::rodft11) return std::sqrt(2.0);
  return kind == R2r::redft10 || kind == R2r::rodft10 || kind == R2r::rodft00 ? 2 : 1;
}

// Follows the data from the input's image through its changes of order and type.
class StepBuilder {
 public:
  StepBuilder(const Problem& problem, StridedArray input)
      : problem_(problem),
        data_(std::move(input)),
        order_(problem.batch.size() + problem.dims.size()) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  // An FFT takes a few axes at a time, and wants them innermost.
  void add_fourier_steps() {
    std::vector<AxisList> groups;
    for (std::size_t a = order_.size(); a-- > problem_.batch.size();) {
      if (groups.empty() || groups.back().size() == FftShape::max_rank) groups.emplace_back();
      groups.back().insert(groups.back().begin(), a);
    }
    if (problem_.kind == Kind::c2r) std::reverse(groups.begin(), groups.end());
    for (const AxisList& group : groups) add_fft(group);
  }

  // Folding takes an axis wherever it lies, so the input's own order will do.
  void add_real_steps() {
    const auto step_of = [&](std::size_t a) { return std::abs(data_.axes[a].stride); };
    std::stable_sort(order_.begin(), order_.end(),
                     [&](std::size_t a, std::size_t b) { return step_of(a) > step_of(b); });
    unpack();
    double factor = 1;
    for (std::size_t d = 0; d < problem_.dims.size(); ++d) {
      if (problem_.dims[d].n == 1) factor *= factor_of_one_point(kind_of(d));
    }
    const std::int64_t points = points_of(problem_);
    std::int64_t outer = 1;
    for (const std::size_t a : order_) {
      const std::int64_t n = data_.axes[a].n;
      if (a >= problem_.batch.size() && n > 1) {
        add_real_axis({kind_of(a - problem_.batch.size()), outer, n, points / outer / n,
                       std::exchange(factor, 1)});
      }
      outer *= n;
    }
    if (factor != 1) add_real_axis({R2r::r2hc, points, 1, 1, factor});
  }

  std::vector<Step> finish(const StridedArray& output) {
    unpack();
    const Reorder pack = reorder_of(output, order_);
    if (moves_anything(pack) || steps_.empty()) {
      steps_.push_back({Step::Pack{pack}, runs_of(output).image_bytes()});
    }
    return std::move(steps_);
  }

 private:
  R2r kind_of(std::size_t d) const { return static_cast<R2r>(problem_.r2r_kinds[d]); }

  // Makes the data dense, in the present order.
  void unpack() {
    const Reorder reorder = reorder_of(data_, order_);
    if (moves_anything(reorder)) {
      const auto bytes = static_cast<std::size_t>(reorder.elements) * reorder.element_bytes;
      steps_.push_back({Step::Unpack{reorder}, bytes});
    }
    if (data_.axes.size() > order_.size()) {
      data_.axes.pop_back();
      data_.element_bytes *= 2;
    }
    set_dense_strides();
  }

  void set_dense_strides() {
    std::int64_t inside = 1;
    for (auto a = order_.rbegin(); a != order_.rend(); ++a) {
      data_.axes[*a].stride = std::exchange(inside, inside * data_.axes[*a].n);
    }
  }

  void add_fft(const AxisList& group) {
    const bool has_last_axis = group.back() + 1 == order_.size();
    FftShape shape{problem_.precision, has_last_axis ? problem_.kind : Kind::c2c};
    for (const std::size_t a : group) {
      shape.n[shape.rank++] = problem_.dims[a - problem_.batch.size()].n;
      order_.erase(std::find(order_.begin(), order_.end(), a));
    }
    for (const std::size_t a : order_) shape.batch *= data_.axes[a].n;
    shape.may_mix = shape.batch > 1 && count_of(problem_.batch) == 1;
    order_.insert(order_.end(), group.begin(), group.end());
    unpack();
    if (shape.kind == Kind::c2r) steps_.push_back({Step::Symmetrize{shape}});
    steps_.push_back({Step::Transform{shape}, shape.output_bytes()});

    const std::int64_t last = shape.n[shape.rank - 1];
    data_.axes[group.back()].n = shape.kind == Kind::r2c ? last / 2 + 1 : last;
    data_.element_bytes = real_bytes(shape.precision) * (has_complex_output(shape.kind) ? 2 : 1);
    set_dense_strides();
  }

  // A folded spectrum is Hermitian as it is.
  void add_real_axis(const RealAxis& axis) {
    FftShape shape{
        problem_.precision, axis.fft_kind(), 1, {axis.fft_length()}, axis.outer * axis.inner};
    shape.may_mix = shape.batch > 1 && count_of(problem_.batch) == 1;
    steps_.push_back({Step::Fold{axis}, shape.input_bytes()});
    steps_.push_back({Step::Transform{shape}, shape.output_bytes()});
    steps_.push_back(
        {Step::Unfold{axis}, static_cast<std::size_t>(shape.batch * axis.n) * data_.element_bytes});
  }

  const Problem& problem_;
  StridedArray data_;
  AxisList order_;
  std::vector<Step> steps_;
};

void assign_buffers(StepList& list) {
  const auto moves = [](const Step& step) { return step.result_bytes > 0; };
  auto moves_left = std::count_if(list.steps.begin(), list.steps.end(), moves);
  Buffer at = Buffer::in_image;
  for (Step& step : list.steps) {
    step.from = step.to = at;
    if (!moves(step)) continue;
    const auto fits = [&](Buffer image) {
      return image != at && step.result_bytes <= list.bytes(image);
    };
    if (--moves_left == 0 || (moves_left > 1 && fits(Buffer::out_image))) {
      at = Buffer::out_image;
    } else if (fits(Buffer::in_image)) {
      at = Buffer::in_image;
    } else {
      at = at == Buffer::scratch ? Buffer::more_scratch : Buffer::scratch;
    }
    step.to = at;
    std::size_t& bytes = list.buffer_bytes[static_cast<std::size_t>(at)];
    bytes = std::max(bytes, step.result_bytes);
  }
}

}  // namespace

StepList step_list_of(const Problem& problem, const Placement& placement) {
  const StridedArray in = input_of(problem, placement.in_imaginary);
  const StridedArray out = output_of(problem, placement.out_imaginary);
  StepBuilder steps(problem, in);
  problem.kind == Kind::r2r ? steps.add_real_steps() : steps.add_fourier_steps();
  StepList list{
      problem, steps.finish(out), {runs_of(in).image_bytes(), runs_of(out).image_bytes()}};
  if (problem.scale != 1) {
    const std::size_t reals = list.bytes(Buffer::out_image) / real_bytes(problem.precision);
    list.steps.push_back({Step::Scale{static_cast<std::int64_t>(reals), problem.scale}});
  }
  assign_buffers(list);
  return list;
}

}  // namespace fftlift
