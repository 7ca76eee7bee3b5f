#include "layout/schedule.hpp"

#include <algorithm>

#include "layout/strided_array.hpp"

namespace fftlift {
namespace {

constexpr std::size_t narrowest_tile_row = 512;  // Below this, the host is slow to collect a tile.
// The link works one way only during the first tile and the last, so there should be many.
constexpr std::size_t wanted_tiles = 32;
constexpr std::size_t least_wanted_tile_bytes = 4 * mebibyte;

// A range of the problem's dimensions.
struct Group {
  std::size_t begin;
  std::size_t end;
};

// One array as the passes see it.
struct Station {
  Schedule::Array array;
  StridedArray strided;
  std::int64_t to_imaginary;
};

// Returns the size of one transform's input or output, whichever is larger.
std::size_t item_bytes(const Problem& problem, Group group) {
  std::size_t bytes = real_bytes(problem.precision) * (problem.kind == Kind::r2r ? 1 : 2);
  for (std::size_t d = group.begin; d < group.end; ++d) {
    const auto n = static_cast<std::size_t>(problem.dims[d].n);
    bytes *= has_half_spectrum(problem.kind) && d + 1 == problem.dims.size() ? n / 2 + 1 : n;
  }
  return bytes;
}

// In the order of their passes. Empty if a single line is too long.
std::vector<Group> groups_of(const Problem& problem, std::size_t tile_bytes) {
  std::vector<Group> groups;
  for (std::size_t d = problem.dims.size(); d-- > 0;) {
    if (item_bytes(problem, {d, d + 1}) > tile_bytes) return {};
    const std::size_t width = groups.size() > 1 ? narrowest_tile_row / item_bytes(problem, {}) : 1;
    if (!groups.empty() && (problem.dims[d].n == 1 ||
                            item_bytes(problem, {d, groups.back().end}) * width <= tile_bytes)) {
      groups.back().begin = d;
    } else {
      groups.push_back({d, d + 1});
    }
  }
  if (problem.kind == Kind::c2r) std::reverse(groups.begin(), groups.end());
  return groups;
}

// The transforms along one group of dimensions, as a batch over all others. With an empty group it
// is a copy.
Problem pass_of(const Problem& problem, Group group, const StridedArray& from,
                const StridedArray& to) {
  Problem pass = problem;
  pass.dims.clear();
  pass.batch.clear();
  pass.r2r_kinds.clear();
  if (has_half_spectrum(problem.kind) && group.end != problem.dims.size()) {
    const bool copies_reals = group.begin == group.end && problem.kind == Kind::c2r;
    pass.kind = copies_reals ? Kind::r2r : Kind::c2c;
    pass.split &= !copies_reals;
  }
  const std::size_t batch_rank = problem.batch.size();
  for (std::size_t a = 0; a < batch_rank + problem.dims.size(); ++a) {
    const Dim dim{from.axes[a].n, from.axes[a].stride, to.axes[a].stride};
    if (a < batch_rank + group.begin || a >= batch_rank + group.end) {
      pass.batch.push_back(dim);
      continue;
    }
    pass.dims.push_back({problem.dims[a - batch_rank].n, dim.in_stride, dim.out_stride});
    if (problem.kind == Kind::r2r) pass.r2r_kinds.push_back(problem.r2r_kinds[a - batch_rank]);
  }
  return canonical(pass);
}

// The largest that divides `n`, unless that is much smaller. Otherwise the rest is made large.
std::ptrdiff_t block_of(std::ptrdiff_t n, std::ptrdiff_t most) {
  for (std::ptrdiff_t block = most; 2 * block > most; --block) {
    if (n % block == 0) return block;
  }
  return divide_up(n, divide_up(n, most));
}

// A tile has the inner batch dimensions whole and a block of the next. Returns false if one tile
// would overwrite another's input.
bool add_pass(Schedule& schedule, const Problem& pass, const Placement& placement,
              const Station& from, const Station& to, std::size_t tile_bytes) {
  const std::size_t item = item_bytes(pass, {0, pass.dims.size()});
  const std::size_t share = item * static_cast<std::size_t>(count_of(pass.batch)) / wanted_tiles;
  auto items = static_cast<std::ptrdiff_t>(std::max(
      std::min(tile_bytes, std::max(share, least_wanted_tile_bytes)) / item, std::size_t{1}));
  std::vector<Dim> outer = pass.batch;
  for (; !outer.empty() && outer.back().n <= items; outer.pop_back()) items /= outer.back().n;
  if (!outer.empty() && !items_are_independent(pass, placement, outer.size())) return false;

  Problem tile = pass;
  const auto add_pass = [&](const Dim& first) {
    schedule.add({lay_out_tiles(canonical(tile), placement, first, outer), from.array, to.array});
  };
  if (outer.empty()) {
    add_pass({1, 0, 0});
    return true;
  }
  const Dim cut = outer.back();
  const std::ptrdiff_t block = block_of(cut.n, items);
  const std::ptrdiff_t covered = cut.n / block * block;
  tile.batch.erase(tile.batch.begin(),
                   tile.batch.begin() + static_cast<std::ptrdiff_t>(outer.size()) - 1);
  tile.batch.front().n = block;
  outer.back() = {cut.n / block, block * cut.in_stride, block * cut.out_stride};
  add_pass({1, 0, 0});
  outer.pop_back();
  tile.batch.front().n = cut.n - covered;
  if (covered < cut.n) add_pass({1, covered * cut.in_stride, covered * cut.out_stride});
  return true;
}

Placement placement_between(const Station& from, const Station& to, Placement::Sharing sharing) {
  if (from.array == to.array) {
    sharing = Placement::Sharing::same_start;
  } else if (from.array == Schedule::Array::spare || to.array == Schedule::Array::spare) {
    sharing = Placement::Sharing::none;
  }
  return {sharing, from.to_imaginary, to.to_imaginary};
}

// A dense array of the same shape. The parts of a split one lie end to end.
Station spare_like(StridedArray strided, std::size_t rank) {
  std::int64_t inside = 1;
  for (std::size_t a = rank; a-- > 0; inside *= strided.axes[a].n) strided.axes[a].stride = inside;
  if (strided.axes.size() > rank) strided.axes.back().stride = inside;
  return {Schedule::Array::spare, strided, inside};
}

}  // namespace

void Schedule::add(Pass pass) {
  const BufferBytes needed = pass.layout.buffer_bytes();
  for (std::size_t b = 0; b < needed.size(); ++b) {
    buffer_bytes[b] = std::max(buffer_bytes[b], needed[b]);
  }
  const auto add_shapes = [&](const StepList& list) {
    for (const Step& step : list.steps) {
      const auto* const shape = std::get_if<Step::Transform>(&step.work);
      if (shape != nullptr && std::find(shapes.begin(), shapes.end(), *shape) == shapes.end()) {
        shapes.push_back(*shape);
      }
    }
  };
  add_shapes(pass.layout.full);
  add_shapes(pass.layout.last);
  if (pass.layout.closing) add_shapes(*pass.layout.closing);
  passes.push_back(std::move(pass));
}

Schedule in_one_pass(const Problem& problem, const Placement& placement) {
  Schedule schedule;
  schedule.add({lay_out(problem, placement)});
  return schedule;
}

std::optional<Schedule> in_passes(const Problem& problem, const Placement& placement,
                                  std::size_t tile_bytes) {
  std::vector<Group> groups = groups_of(problem, tile_bytes);
  if (groups.empty()) return std::nullopt;
  const Station input{Schedule::Array::input, input_of(problem, placement.in_imaginary),
                      placement.in_imaginary};
  const Station output{Schedule::Array::output, output_of(problem, placement.out_imaginary),
                       placement.out_imaginary};
  const auto by_way_of = [&](const Station& between) -> std::optional<Schedule> {
    Schedule schedule;
    for (std::size_t g = 0; g < groups.size(); ++g) {
      const Station& from = g == 0 ? input : between;
      const Station& to = g + 1 == groups.size() ? output : between;
      Problem pass = pass_of(problem, groups[g], from.strided, to.strided);
      if (g + 1 < groups.size()) pass.scale = 1;
      if (!add_pass(schedule, pass, placement_between(from, to, placement.sharing), from, to,
                    tile_bytes)) {
        return std::nullopt;
      }
    }
    return schedule;
  };

  // A c2r's spectrum does not fit in its output.
  const bool waits_in_input = problem.kind == Kind::c2r && groups.size() > 1;
  const Station& between = waits_in_input ? input : output;
  if (!waits_in_input ||
      (placement.sharing == Placement::Sharing::same_start && !overlaps_itself(input.strided))) {
    if (auto schedule = by_way_of(between)) return schedule;
  }
  if (groups.size() == 1) groups.push_back({0, 0});
  const Station spare = spare_like(between.strided, problem.batch.size() + problem.dims.size());
  auto schedule = by_way_of(spare);
  if (schedule) schedule->spare_bytes = runs_of(spare.strided).image_bytes();
  return schedule;
}

}  // namespace fftlift
