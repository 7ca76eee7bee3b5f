#include "layout/distribution.hpp"

#include <numeric>
#include <utility>

namespace fftlift {
namespace {

using Axes = std::vector<std::size_t>;  // This is an order of the axes in memory, outermost first.

// Follows a rank's part of the array. Axes are transformed as late as they can be, so that all
// which are whole on the rank go together, in the step that also sorts them for the next exchange.
class PlanBuilder {
 public:
  // A real array's last axis has `real_pitch` places.
  PlanBuilder(Problem kind, std::ptrdiff_t howmany, std::ptrdiff_t real_pitch, Axes order)
      : kind_(std::move(kind)),
        howmany_(howmany),
        real_pitch_(real_pitch),
        order_(std::move(order)),
        is_real_(!has_complex_input(kind_.kind)) {
    for (const Dim& dim : kind_.dims) whole_.push_back(dim.n);
    if (has_half_spectrum(kind_.kind)) whole_.back() = whole_.back() / 2 + 1;
    held_ = whole_;
    blocks_ = whole_;
  }

  void share_out(std::size_t axis, const RankGroup& group, std::ptrdiff_t block = 0) {
    blocks_[axis] = group.block_or_default(whole_[axis], block);
    held_[axis] = group.count(whole_[axis], block);
  }

  void transform(const Axes& axes) { due_.insert(due_.end(), axes.begin(), axes.end()); }

  void exchange(std::size_t gathered, std::size_t split, const RankGroup& group,
                std::size_t group_index, std::ptrdiff_t block = 0) {
    if (group.size == 1) return;
    sort_into(led_by(split, gathered));
    std::ptrdiff_t tuple = howmany_ * (is_real_ ? 1 : 2);
    for (std::size_t place = 2; place < order_.size(); ++place) tuple *= held_[order_[place]];
    const std::size_t before = bytes();
    held_[gathered] = whole_[gathered];
    share_out(split, group, block);
    add({Exchange{group_index, whole_[gathered], blocks_[gathered], whole_[split], blocks_[split],
                  tuple}},
        before);
  }

  Axes led_by(std::size_t first, std::size_t second) const {
    Axes order{first, second};
    for (std::size_t axis = 0; axis < whole_.size(); ++axis) {
      if (axis != first && axis != second) order.push_back(axis);
    }
    return order;
  }

  // The output is known to hold only its own result, and `spare_output_bytes`.
  DistributedPlan finish(const Axes& order, std::size_t spare_output_bytes) {
    const std::size_t room =
        std::max(spare_output_bytes, bytes_when(!has_complex_output(kind_.kind)));
    // FFTW cannot reorder every array in place, so a lone step is then followed by a copy.
    const bool reorders_in_place = plan_.steps.empty() && kind_.in_place && order != order_;
    if (reorders_in_place) sort_into(order);
    const bool ends_in_exchange =
        !reorders_in_place && due_.empty() && order == order_ && needs_.back().bytes <= room;
    if (!ends_in_exchange) sort_into(order);
    assign_arrays(room);
    return std::move(plan_);
  }

  std::size_t bytes() const { return bytes_when(is_real_); }

 private:
  struct Need {
    std::size_t in_bytes, bytes;  // These are the sizes of its two arrays.
    bool may_stay;                // It may work within one array.
  };

  bool is_halved(std::size_t axis) const {
    return has_half_spectrum(kind_.kind) && axis + 1 == held_.size();
  }
  std::ptrdiff_t places(std::size_t axis, bool real) const {
    return real && is_halved(axis) ? real_pitch_ : held_[axis];
  }

  std::size_t bytes_when(bool real) const {
    std::ptrdiff_t reals = howmany_ * (real ? 1 : 2);
    for (std::size_t axis = 0; axis < held_.size(); ++axis) reals *= places(axis, real);
    return static_cast<std::size_t>(reals) * real_bytes(kind_.precision);
  }

  std::vector<std::ptrdiff_t> strides() const {
    std::vector<std::ptrdiff_t> result(order_.size());
    std::ptrdiff_t inside = howmany_;
    for (auto axis = order_.rbegin(); axis != order_.rend(); ++axis) {
      result[*axis] = std::exchange(inside, inside * places(*axis, is_real_));
    }
    return result;
  }

  bool is_due(std::size_t axis) const { return std::count(due_.begin(), due_.end(), axis) > 0; }

  void sort_into(const Axes& order) {
    const bool changes_type = has_half_spectrum(kind_.kind) && is_due(whole_.size() - 1);
    Problem problem{kind_.precision, is_real_ ? Kind::r2r : Kind::c2c, kind_.sign};
    if (changes_type) problem.kind = kind_.kind;
    const std::size_t before = bytes();
    const auto from = strides();
    const bool rows_stay =
        order == order_ && (!changes_type || (howmany_ == 1 && real_pitch_ == 2 * whole_.back()));
    order_ = order;
    if (changes_type) is_real_ = !is_real_;
    const auto to = strides();
    for (std::size_t axis = 0; axis < whole_.size(); ++axis) {
      if (!is_due(axis)) {
        problem.batch.push_back(
            {is_real_ && is_halved(axis) ? kind_.dims[axis].n : held_[axis], from[axis], to[axis]});
        continue;
      }
      problem.dims.push_back({kind_.dims[axis].n, from[axis], to[axis]});
      if (kind_.kind == Kind::r2r) problem.r2r_kinds.push_back(kind_.r2r_kinds[axis]);
    }
    problem.batch.push_back({howmany_, 1, 1});
    due_.clear();
    plan_.steps.push_back({problem});
    needs_.push_back({before, bytes(), rows_stay});
  }

  void add(DistributedPlan::Step exchange, std::size_t bytes_before) {
    plan_.steps.push_back(std::move(exchange));
    const std::size_t larger = std::max(bytes_before, bytes());
    needs_.push_back({larger, larger, false});
  }

  // From the end. The first step reads the input, which may be the output too.
  void assign_arrays(std::size_t output_room) {
    using Array = DistributedPlan::Array;
    for (std::size_t s = plan_.steps.size() - 1; s > 0; --s) {
      DistributedPlan::Step& step = plan_.steps[s];
      const std::size_t needed = std::max(needs_[s].in_bytes, needs_[s - 1].bytes);
      if (s > 1 && needed <= output_room && (step.to != Array::output || needs_[s].may_stay)) {
        step.from = Array::output;
      } else {
        step.from = step.to == Array::scratch ? Array::more_scratch : Array::scratch;
        std::size_t& scratch = plan_.scratch_bytes.at(step.from == Array::scratch ? 0 : 1);
        scratch = std::max(scratch, needed);
      }
      plan_.steps[s - 1].to = step.from;
    }
  }

  const Problem kind_;
  const std::ptrdiff_t howmany_;
  const std::ptrdiff_t real_pitch_;
  Axes order_;
  bool is_real_;
  std::vector<std::ptrdiff_t> whole_;  // These are the sizes of the complex array, if there is one.
  std::vector<std::ptrdiff_t> held_;
  std::vector<std::ptrdiff_t> blocks_;
  Axes due_;
  DistributedPlan plan_;
  std::vector<Need> needs_;
};

}  // namespace

bool SlabRequest::is_regular(const RankGroup& group) const {
  const std::ptrdiff_t n0 = kind.dims[0].n;
  if (kind.kind == Kind::r2c) return !transposed_in;
  if (kind.kind == Kind::c2r) {
    return !transposed_out && (transposed_in || group.block_or_default(n0, in_block) ==
                                                    group.block_or_default(n0, out_block));
  }
  // It drops axes of length 1, and would then share out or transpose others.
  return n0 > 1 && kind.dims[1].n > 1;
}

DistributedPlan distributed_plan_of(const SlabRequest& request, const RankGroup& group) {
  const std::size_t first = request.transposed_in ? 1 : 0;
  const std::size_t last = request.transposed_out ? 1 : 0;
  Axes order(request.kind.dims.size());
  std::iota(order.begin(), order.end(), 0);
  const Axes rest(order.begin() + 2, order.end());
  std::swap(order[0], order[first]);
  PlanBuilder builder(request.kind, request.howmany, request.kind.dims.back().n / 2 * 2 + 2, order);
  builder.share_out(first, group, request.in_block);
  const std::size_t input_bytes = builder.bytes();

  std::size_t shared = first;
  const auto exchange = [&](std::ptrdiff_t block) {
    builder.exchange(shared, 1 - shared, group, 0, block);
    shared = 1 - shared;
  };
  if (request.kind.kind == Kind::c2r) {  // Its real axis comes last.
    if (shared == last) exchange(0);
    builder.transform({0});
    exchange(request.out_block);
    builder.transform({1});
    builder.transform(rest);
  } else {
    builder.transform({1 - first});
    builder.transform(rest);
    exchange(first == last ? 0 : request.out_block);
    builder.transform({first});
    if (shared != last) exchange(request.out_block);
  }
  return builder.finish(builder.led_by(last, 1 - last), input_bytes);
}

PencilRequest::Box PencilRequest::field() const {
  return {{0, groups[0].start(n[1]), groups[1].start(n[2])},
          {n[0], groups[0].count(n[1]), groups[1].count(n[2])}};
}

PencilRequest::Box PencilRequest::spectrum() const {
  const std::ptrdiff_t x = real ? n[0] / 2 + 1 : n[0];
  Box box = field();
  box.count[0] = x;
  if (!transposed) return box;
  return {{groups[0].start(x), groups[1].start(n[1]), 0},
          {groups[0].count(x), groups[1].count(n[1]), n[2]}};
}

DistributedPlan distributed_plan_of(const PencilRequest& request, int sign) {
  enum Axis : std::size_t { z, y, x };
  const bool forward = sign == forward_sign;
  Problem kind{request.precision, Kind::c2c, sign};
  if (request.real) kind.kind = forward ? Kind::r2c : Kind::c2r;
  for (const Axis axis : {z, y, x}) kind.dims.push_back({request.n.at(x - axis), 0, 0});

  const bool from_z_pencils = request.transposed && !forward;
  PlanBuilder builder(kind, 1, request.n[0], {z, y, x});
  builder.share_out(from_z_pencils ? x : y, request.groups[0]);
  builder.share_out(from_z_pencils ? y : z, request.groups[1]);
  const auto go_through = [&](const Axes& axes, bool transforming) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const std::size_t group = i > 0 && (axes[i] == z || axes[i - 1] == z) ? 1 : 0;
      if (i > 0) builder.exchange(axes[i], axes[i - 1], request.groups.at(group), group);
      if (transforming) builder.transform({axes[i]});
    }
  };
  if (!from_z_pencils) go_through({x, y, z}, forward);
  if (!forward || !request.transposed) go_through({z, y, x}, !forward);
  return builder.finish({z, y, x}, 0);
}

}  // namespace fftlift
