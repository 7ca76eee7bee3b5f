// A transform as passes of 1-D transforms, ready to run on any arrays and any number of threads.
#pragma once

#include <array>

#include "layout/sweeps.hpp"
#include "ways/cpu/folded_line.hpp"
#include "ways/cpu/lane_lines.hpp"
#include "ways/cpu/own_lines.hpp"
#include "ways/cpu/spread_lines.hpp"

namespace fftlift {

class Passes : public Resource {
 public:
  // This much serves so many threads, aligned for any vector.
  std::size_t scratch_bytes(int threads) const {
    return column_bytes_ + static_cast<std::size_t>(threads) * buffer_bytes_;
  }
  // Then one thread at a time may refresh and run it. Otherwise any number may run it.
  bool needs_own_library() const { return needs_own_library_; }

  // This does what LineRunner::refresh does.
  virtual bool refresh(OwnLibrary& library) = 0;
  virtual void run(ShareOut share_out, const Arrays& on, std::byte* scratch) const = 0;

 protected:
  std::size_t column_bytes_ = 0;
  std::size_t buffer_bytes_ = 0;
  bool needs_own_library_ = false;
};

template <class Real>
class PassesIn final : public Passes {
 public:
  PassesIn(const Problem& problem, AxisPasses layout, const LaneKernels& kernels,
           bool has_own_library)
      : kind_(problem.kind),
        vector_bytes_(static_cast<std::uintptr_t>(kernels.vector_bytes)),
        is_large_(moved_bytes(problem) / 2 > mebibyte),
        layout_(std::move(layout)) {
    constexpr std::size_t alignment = 128;
    if (layout_.passes[0].twiddle != 0) roots_.emplace(problem.dims[0].n, problem.sign);
    std::vector<std::ptrdiff_t> granules;
    for (const AxisPasses::Pass& pass : layout_.passes) {
      if (kind_ == Kind::c2c && !problem.split && SpreadLines<Real>::suits(pass, kernels)) {
        runners_.push_back(std::make_unique<SpreadLines<Real>>(pass, kernels, is_large_));
      } else if (!has_own_library || suits_lanes(pass.line)) {
        runners_.push_back(std::make_unique<LaneLines<Real>>(pass, kernels, is_large_,
                                                             roots_ ? &*roots_ : nullptr));
      } else {
        runners_.push_back(std::make_unique<OwnLines<Real>>(pass, roots_ ? &*roots_ : nullptr));
        needs_own_library_ = true;
      }
      granules.push_back(runners_.back()->granule());
      buffer_bytes_ = std::max(buffer_bytes_, round_up(runners_.back()->buffer_bytes(), alignment));
    }
    column_bytes_ = round_up(layout_.last_column_reals * sizeof(Real), alignment);
    sweeps_ = cut_into_sweeps(layout_.passes, granules);
  }

  bool refresh(OwnLibrary& library) override {
    return std::all_of(runners_.begin(), runners_.end(),
                       [&](const auto& runner) { return runner->refresh(library); });
  }

  void run(ShareOut share_out, const Arrays& on, std::byte* scratch) const override {
    const Call call{on, reinterpret_cast<Real*>(scratch)};
    const auto halve = [&](Kind when) {
      if (const auto& halving = layout_.halving; halving && kind_ == when)
        join_halves(share_out, when, call.line_of(halving->from), call.line_of(halving->to),
                    halving->n, *roots_);
    };
    halve(Kind::c2r);
    for (const Sweep& sweep : sweeps_) {
      share_out(sweep.pieces, [&](std::int64_t piece, int worker) {
        Lookahead ahead = next_slab(call, sweep, piece);
        for (std::size_t p = sweep.first_pass; p < sweep.end_pass; ++p)
          run_piece(call, sweep, p, piece, ahead.pace > 0 ? &ahead : nullptr,
                    scratch + scratch_bytes(worker));
      });
    }
    if (const auto& swaps = layout_.transposition)
      transpose_squares(share_out, call.line_of(swaps->matrix), swaps->n, swaps->squares);
    halve(Kind::r2c);
  }

 private:
  using Loop = AxisPasses::Loop;

  struct Call {
    const Arrays& on;
    Real* last_column;

    LineArray<Real> array_of(const AxisPasses::Side& side, std::ptrdiff_t along) const {
      const auto which = static_cast<std::size_t>(side.array);
      auto* const first =
          static_cast<Real*>(std::array<void*, 3>{on.in, on.out, last_column}[which]);
      auto* const imaginary =
          static_cast<Real*>(std::array<void*, 3>{on.in_imag, on.out_imag}[which]);
      const std::ptrdiff_t own = imaginary != nullptr ? imaginary - first : 1;
      return {first + side.offset, side.is_complex ? 2 : 1,
              side.to_imaginary != 0 ? side.to_imaginary : own, along};
    }
    ComplexLine<Real> line_of(const AxisPasses::Line& line) const {
      const LineArray<Real> array = array_of(line.side, line.stride);
      return {array.first, array.along, array.to_imaginary};
    }
  };

  static void move(LineSet<Real>& lines, const Loop& loop, std::ptrdiff_t turns) {
    lines.from.first += turns * loop.from;
    lines.to.first += turns * loop.to;
    if (lines.last_input.first != nullptr) lines.last_input.first += turns * loop.spare;
  }

  // Where the passes of a sweep share small slabs, the next slab is fetched during all of them.
  Lookahead next_slab(const Call& call, const Sweep& sweep, std::int64_t piece) const {
    constexpr std::size_t most_bytes = 320 * kibibyte;
    constexpr std::ptrdiff_t loops_in_a_pass = 3;
    const auto passes = static_cast<std::ptrdiff_t>(sweep.end_pass - sweep.first_pass);
    if (!is_large_ || passes == 1) return {};
    const Loop& cut = layout_.passes[sweep.first_pass].loops[sweep.depth];
    const LineSet<Real> next = lines_of(call, sweep, sweep.first_pass, (piece + 1) % sweep.pieces);
    const auto bytes_of = [&](std::ptrdiff_t stride) {
      return static_cast<std::size_t>(stride * sweep.chunk) * sizeof(Real);
    };
    const bool is_in_place = next.from.first == next.to.first;
    if (bytes_of(cut.from) > most_bytes || bytes_of(cut.to) > most_bytes) return {};
    return {run_of(next.from.first, bytes_of(cut.from)),
            is_in_place ? Lookahead::Rows{} : run_of(next.to.first, bytes_of(cut.to)),
            loops_in_a_pass * passes / (is_in_place ? 1 : 2), 0};
  }

  // `across` has the turns of the loop that is cut.
  LineSet<Real> lines_of(const Call& call, const Sweep& sweep, std::size_t p,
                         std::int64_t piece) const {
    const AxisPasses::Pass& pass = layout_.passes[p];
    LineSet<Real> lines;
    lines.from = call.array_of(pass.from, pass.along.from);
    lines.to = call.array_of(pass.to, pass.along.to);
    if (pass.ends_in_last_column) lines.last_input = {call.last_column, 2};

    std::int64_t rest = piece / sweep.chunks;
    for (std::size_t d = sweep.depth; d-- > 0; rest /= pass.loops[d].n)
      move(lines, pass.loops[d], rest % pass.loops[d].n);

    const Loop& cut = pass.loops[sweep.depth];
    const bool may_shift =
        sweep.end_pass == sweep.first_pass + 1 && &cut == &pass.loops.back() && pass.twiddle == 0;
    const std::ptrdiff_t shift = may_shift ? lines_before_alignment(lines.to, cut.to) : 0;
    const auto begin_of = [&](std::ptrdiff_t chunk) {
      if (chunk == sweep.chunks) return cut.n;
      return chunk == 0 ? 0 : chunk * sweep.chunk + shift;
    };
    lines.first_line = begin_of(piece % sweep.chunks);
    lines.across = begin_of(piece % sweep.chunks + 1) - lines.first_line;
    move(lines, cut, lines.first_line);
    return lines;
  }

  // Lines that lie side by side are cut into pieces where their vectors are aligned.
  std::ptrdiff_t lines_before_alignment(const LineArray<Real>& to, std::ptrdiff_t across) const {
    if (across != 1 && across != to.parts) return 0;
    const std::uintptr_t bytes = -reinterpret_cast<std::uintptr_t>(to.first) & (vector_bytes_ - 1);
    return static_cast<std::ptrdiff_t>(bytes / sizeof(Real)) / across;
  }

  void run_piece(const Call& call, const Sweep& sweep, std::size_t p, std::int64_t piece,
                 Lookahead* ahead, std::byte* buffer) const {
    const std::vector<Loop>& loops = layout_.passes[p].loops;
    LineSet<Real> lines = lines_of(call, sweep, p, piece);
    lines.ahead = ahead;
    run_loops(*runners_[p], lines, &loops[sweep.depth], &loops.back(), lines.across, buffer);
  }

  // A runner takes the two innermost loops. The first of those here has only `turns`.
  // NOLINTNEXTLINE(misc-no-recursion)
  static void run_loops(const LineRunner<Real>& runner, LineSet<Real> lines, const Loop* loop,
                        const Loop* innermost, std::ptrdiff_t turns, std::byte* buffer) {
    if (innermost - loop > 1) {
      for (; turns > 0; --turns, move(lines, *loop, 1))
        run_loops(runner, lines, loop + 1, innermost, loop[1].n, buffer);
      return;
    }
    lines.outer = loop == innermost ? 1 : turns;
    lines.across = loop == innermost ? turns : innermost->n;
    const auto set_strides = [&](LineArray<Real>& array, std::ptrdiff_t Loop::*stride) {
      array.outer = loop->*stride;
      array.across = innermost->*stride;
    };
    set_strides(lines.from, &Loop::from);
    set_strides(lines.to, &Loop::to);
    set_strides(lines.last_input, &Loop::spare);
    runner.run(lines, buffer);
  }

  const Kind kind_;
  const std::uintptr_t vector_bytes_;
  const bool is_large_;  // It is large if it does not fit in a core's own cache.
  AxisPasses layout_;
  std::optional<RootTables<double>> roots_;  // Only a folded line has these.
  std::vector<std::unique_ptr<LineRunner<Real>>> runners_;
  std::vector<Sweep> sweeps_;
};

}  // namespace fftlift
