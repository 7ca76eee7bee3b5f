// A pass on the own library's 1-D plan. Lines that are not dense go through a buffer in blocks, so
// that each line of the cache is read and written once.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "base/numbers.hpp"
#include "fft/roots.hpp"
#include "layout/axis_passes.hpp"
#include "ways/cpu/line_runner.hpp"

namespace fftlift {

template <class Real>
class OwnLines final : public LineRunner<Real> {
 public:
  // Both outlive it. `roots` are those of the whole line, if this is a pass of a folded one.
  OwnLines(const AxisPasses::Pass& pass, const RootTables<double>* roots)
      : pass_(pass),
        roots_(roots),
        in_count_(pass.line.kind == Kind::c2r ? pass.along.n / 2 + 1 : pass.along.n),
        out_count_(pass.line.kind == Kind::r2c ? pass.along.n / 2 + 1 : pass.along.n),
        // An odd number of the cache's lines, or all of a block would fall into one of its sets.
        pitch_(
            (divide_up(std::max(in_count_ * in_parts_, out_count_ * out_parts_), line_reals) | 1) *
            line_reals),
        block_(std::clamp<std::ptrdiff_t>(block_reals / pitch_, 1, 4 * line_reals / out_parts_)) {}

  std::ptrdiff_t granule() const override { return std::max(block_, 4 * line_reals); }
  std::size_t buffer_bytes() const override {
    return static_cast<std::size_t>((block_ + 1) * pitch_) * sizeof(Real);
  }

  bool refresh(OwnLibrary& library) override {
    if (plan_ && plan_->is_alive()) return true;
    const std::unique_lock planning(library.mutex, std::try_to_lock);
    if (!planning) return false;
    Problem unscaled = pass_.line;
    unscaled.scale = 1;
    plan_ = library.plan_privately(unscaled);
    return true;
  }

  void run(LineSet<Real>& lines, std::byte* buffer) const override {
    const auto is_dense = [](const Array& array) {
      return array.along == array.parts && (array.parts == 1 || array.to_imaginary == 1);
    };
    const bool are_rows =
        pass_.hands == 1 && pass_.twiddle == 0 && is_dense(lines.from) && is_dense(lines.to);
    const auto scale = static_cast<Real>(pass_.line.scale);
    for (std::ptrdiff_t outer = 0; outer < lines.outer; ++outer) {
      for (std::ptrdiff_t line = 0; line < lines.across; line += block_) {
        Block at{lines.from, lines.to, lines.last_input, lines.first_line + line,
                 std::min(block_, lines.across - line)};
        at.move(&Array::outer, outer);
        at.move(&Array::across, line);
        are_rows ? run_rows(at, *plan_, scale, reinterpret_cast<Real*>(buffer))
                 : run_gathered(at, *plan_, scale, reinterpret_cast<Real*>(buffer));
      }
    }
  }

 private:
  using Array = LineArray<Real>;

  static constexpr std::ptrdiff_t line_reals = 64 / sizeof(Real);
  static constexpr std::ptrdiff_t block_reals = 384 * kibibyte / sizeof(Real);
  static constexpr std::ptrdiff_t rows_ahead = 6;

  struct Block {
    Array from, to, column;
    std::ptrdiff_t first_line, lines;

    void move(std::ptrdiff_t Array::*stride, std::ptrdiff_t steps) {
      for (Array* const array : {&from, &to, &column}) {
        if (array->first != nullptr) array->first += steps * (array->*stride);
      }
    }
  };

  std::ptrdiff_t own_inputs() const { return in_count_ - (pass_.ends_in_last_column ? 1 : 0); }
  void end_line(Real* line, const Real* column) const {
    if (pass_.ends_in_last_column) std::copy_n(column, 2, line + 2 * own_inputs());
  }

  // The plan reads and writes the caller's rows where their alignment allows, and spoils no input.
  void run_rows(Block at, const OwnPlan& plan, Real scale, Real* buffer) const {
    const auto is_aligned = [&](Real* row) { return plan.library.alignment_of(row) == 0; };
    const bool may_spoil = pass_.line.kind == Kind::c2r || pass_.line.kind == Kind::r2r;
    for (std::ptrdiff_t line = 0; line < at.lines; ++line, at.move(&Array::across, 1)) {
      Real* in = at.from.first;
      if (may_spoil || in == at.to.first || !is_aligned(in)) {
        std::copy_n(in, own_inputs() * in_parts_, buffer);
        end_line(in = buffer, at.column.first);
      }
      Real* const out = is_aligned(at.to.first) ? at.to.first : buffer + pitch_;
      plan.execute({in, out});
      if (out == at.to.first && scale == 1) continue;
      for (std::ptrdiff_t i = 0; i < out_count_ * out_parts_; ++i) at.to.first[i] = scale * out[i];
    }
  }

  // Each line's result takes the place of the line before it.
  void run_gathered(const Block& at, const OwnPlan& plan, Real scale, Real* buffer) const {
    Real* const gathered = buffer + pitch_;
    visit<0>(at.from, in_parts_, {own_inputs(), pass_.along.from, in_parts_},
             {at.lines, at.from.across, pitch_}, gathered,
             [](const Real& theirs, Real& ours) { ours = theirs; });
    for (std::ptrdiff_t line = 0; line < at.lines; ++line) {
      if (at.column.first != nullptr)
        end_line(gathered + line * pitch_, at.column.first + line * at.column.across);
      plan.execute({gathered + line * pitch_, buffer + line * pitch_});
      if (pass_.twiddle != 0)
        twiddle(buffer + line * pitch_, pass_.twiddle * (at.first_line + line));
    }
    const Steps along{out_count_ / pass_.hands, pass_.along.to, pass_.hands * out_parts_};
    for (std::ptrdiff_t hand = 0; hand < pass_.hands; ++hand) {
      visit<1>({at.to.first + hand * along.n * along.stride, out_parts_, at.to.to_imaginary},
               out_parts_, along, {at.lines, at.to.across, pitch_}, buffer + hand * out_parts_,
               [scale](Real& theirs, const Real& ours) { theirs = scale * ours; });
    }
  }

  // Multiplies complex number k of the line by w^(jk).
  void twiddle(Real* line, std::ptrdiff_t j) const {
    for (std::ptrdiff_t k = 0; k < out_count_; ++k, line += 2) {
      const auto product = (*roots_)[j * k] * Complex<double>{line[0], line[1]};
      line[0] = static_cast<Real>(product.re);
      line[1] = static_cast<Real>(product.im);
    }
  }

  struct Steps {
    std::ptrdiff_t n, stride, in_buffer;
  };

  // It goes in the order of the caller's memory.
  template <int Writes, class Move>
  static void for_each_element(Real* first, Steps along, Steps across, Real* buffer, Move move) {
    if (std::abs(along.stride) < std::abs(across.stride)) {
      for (std::ptrdiff_t line = 0; line < across.n; ++line) {
        for (std::ptrdiff_t i = 0; i < along.n; ++i)
          move(first + line * across.stride + i * along.stride,
               buffer + line * across.in_buffer + i * along.in_buffer);
      }
      return;
    }
    const bool is_close = across.stride > 0 && across.stride <= 2;
    for (std::ptrdiff_t i = 0; i < along.n; ++i) {
      Real* const row = first + i * along.stride;
      // The processor does not foresee steps beyond a page.
      for (std::ptrdiff_t at = 0;
           is_close && i + rows_ahead < along.n && at < across.n * across.stride + line_reals;
           at += line_reals)
        __builtin_prefetch(
            row + rows_ahead * along.stride + std::min(at, across.n * across.stride - 1), Writes);
      for (std::ptrdiff_t line = 0; line < across.n; ++line)
        move(row + line * across.stride, buffer + line * across.in_buffer + i * along.in_buffer);
    }
  }

  template <int Writes, class Move>
  static void visit(Array array, std::ptrdiff_t parts, Steps along, Steps across, Real* buffer,
                    Move move) {
    const auto each = [&](auto move_one) {
      for_each_element<Writes>(array.first, along, across, buffer, move_one);
    };
    const auto pair = [&](Real* theirs, Real* ours, std::ptrdiff_t to_imaginary) {
      // The copy lets both parts move as one.
      std::array<Real, 2> far{theirs[0], theirs[to_imaginary]};
      std::array<Real, 2> near{ours[0], ours[1]};
      move(far[0], near[0]);
      move(far[1], near[1]);
      if constexpr (Writes == 1) {
        theirs[0] = far[0];
        theirs[to_imaginary] = far[1];
      } else {
        std::memcpy(ours, near.data(), sizeof near);
      }
    };
    if (parts == 1) return each([&](Real* theirs, Real* ours) { move(*theirs, *ours); });
    if (array.to_imaginary == 1)
      return each([&](Real* theirs, Real* ours) { pair(theirs, ours, 1); });
    each([&](Real* theirs, Real* ours) { pair(theirs, ours, array.to_imaginary); });
  }

  const AxisPasses::Pass& pass_;
  const RootTables<double>* const roots_;
  const int in_parts_ = pass_.from.is_complex ? 2 : 1;
  const int out_parts_ = pass_.to.is_complex ? 2 : 1;
  const std::ptrdiff_t in_count_, out_count_, pitch_, block_;
  std::unique_ptr<OwnPlan> plan_;
};

}  // namespace fftlift
