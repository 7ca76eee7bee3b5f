#include "ways/cores/cores.hpp"

#include <array>

#include "base/clock.hpp"
#include "base/guest.hpp"
#include "base/threads.hpp"
#include "layout/placement.hpp"
#include "ways/cores/folded_line.hpp"
#include "ways/cores/pass_runner.hpp"
#include "ways/own/plan_bytes.hpp"

namespace fftlift {
namespace {

// Waking a helper takes as long as transforming this many points.
constexpr std::int64_t points_for_a_thread = 1 << 12;
// From here, one call repays its plans and threads; from half of it, with four cores.
constexpr std::int64_t points_of_a_sure_gain = 1 << 19;
// Enough for sixteen threads. More scratch memory than this goes back after each call.
constexpr std::size_t most_scratch_kept = 7 * mebibyte;

}  // namespace

// Only the thread that holds the crew runs it, so it needs no lock.
class Cores::LineTransformer final : public Transformer {
 public:
  LineTransformer(Cores& way, const Problem& problem, const AxisPasses& likely)
      : way_(way), problem_(problem), footprint_(problem) {
    for (const auto& pass : likely.passes) kept_bytes_ += estimated_plan_bytes(pass.line);
  }

  std::size_t kept_bytes() const override { return kept_bytes_; }

  bool is_sure_to_gain() const override {
    return points_of(problem_) * (way_.crew_.most_threads() >= 4 ? 2 : 1) >= points_of_a_sure_gain;
  }

  Attempt run(TransformCall& call, const std::optional<Budget>& /*budget*/) override {
    Attempt attempt{Reason::cores_busy};
    const Span span = span_of(points_of(problem_));
    CallersArithmetic arithmetic;
    run_shielded(span, [&] { attempt = share_out(call, span, arithmetic); });
    // A trap's handler may never return, so nothing is held any more.
    if (!attempt.refusal) arithmetic.raise_flags();
    return attempt;
  }

 private:
  Attempt share_out(const TransformCall& call, Span span, CallersArithmetic& arithmetic) {
    const CallerStateGuard guard;
    Crew::Shift shift(way_.crew_, points_of(problem_) / points_for_a_thread, span, &arithmetic);
    if (shift.threads() == 1) return {Reason::cores_busy};
    const auto placement = footprint_.placement_of(call.arrays);
    if (!placement || placement->sharing == Placement::Sharing::other) return {Reason::overlap};
    const bool in_place = placement->sharing == Placement::Sharing::same_start;
    if (in_place && placement->in_imaginary != placement->out_imaginary) return {Reason::overlap};

    Attempt attempt;
    const double start = now();
    try {
      if (!plan_lines(call.own_plan.library, in_place)) return {Reason::cores_busy};
      if (!passes_) return {Reason::overlap};
      attempt.waited_seconds = now() - start;
      attempt.serial_seconds = with_real(problem_.precision, [&](auto real) {
        return run_passes<decltype(real)>(shift, call.arrays);
      });
    } catch (const Error&) {
      return {Reason::cores_busy};  // For want of memory or of a plan, before anything was written.
    }
    if (way_.scratch_bytes_ > most_scratch_kept) way_.resize_scratch(0);
    return attempt;
  }

  // Returns false if another thread is planning, which may take minutes.
  bool plan_lines(OwnLibrary& library, bool in_place) {
    if (in_place_ == in_place && (plans_.empty() || plans_[0]->is_alive())) return true;
    const std::unique_lock planning(library.mutex, std::try_to_lock);
    if (!planning) return false;
    in_place_.reset();
    plans_.clear();
    passes_ = axis_passes_of(problem_, in_place);
    if (passes_) {
      if (passes_->passes[0].twiddle != 0) twiddles_.emplace(problem_.dims[0].n, problem_.sign);
      library.leaving_no_wisdom([&] {
        for (const auto& pass : passes_->passes)
          plans_.push_back(library.plan_privately(pass.line));
      });
    }
    in_place_ = in_place;
    return true;
  }

  template <class Real>
  double run_passes(Crew::Shift& shift, const Arrays& on) {
    using Runner = PassRunner<Real>;
    std::size_t buffer_bytes = 0;
    for (const auto& pass : passes_->passes)
      buffer_bytes = std::max(buffer_bytes, Runner(pass).buffer_bytes());
    const std::size_t all_buffers = buffer_bytes * static_cast<std::size_t>(shift.threads());
    const std::size_t bytes = all_buffers + passes_->last_column_reals * sizeof(Real);
    if (bytes > way_.scratch_bytes_) way_.resize_scratch(bytes);
    std::byte* const scratch = way_.scratch_.get();
    auto* const column = reinterpret_cast<Real*>(scratch + all_buffers);
    const auto array_of = [&](const AxisPasses::Side& side) -> typename Runner::Array {
      const auto which = static_cast<std::size_t>(side.array);
      auto* const first = static_cast<Real*>(std::array<void*, 3>{on.in, on.out, column}.at(which));
      auto* const imaginary =
          static_cast<Real*>(std::array<void*, 3>{on.in_imag, on.out_imag}.at(which));
      const std::ptrdiff_t own = imaginary != nullptr ? imaginary - first : 1;
      return {first + side.offset, side.to_imaginary != 0 ? side.to_imaginary : own};
    };

    const auto line_of = [&](const AxisPasses::Line& line) {
      const auto [first, to_imaginary] = array_of(line.side);
      return ComplexLine<Real>{first, line.stride, to_imaginary};
    };
    const auto halve = [&](Kind when) {
      const auto& halving = passes_->halving;
      if (!halving || problem_.kind != when) return 0.0;
      return join_halves(shift, when, line_of(halving->from), line_of(halving->to), halving->n,
                         *twiddles_);
    };

    double seconds = halve(Kind::c2r);
    for (std::size_t p = 0; p < plans_.size(); ++p) {
      const AxisPasses::Pass& pass = passes_->passes[p];
      const Runner runner(pass, pass.twiddle != 0 ? &*twiddles_ : nullptr);
      const auto from = array_of(pass.from);
      const auto to = array_of(pass.to);
      const auto scale = static_cast<Real>(p + 1 == plans_.size() ? problem_.scale : 1);
      const auto run_piece = [&](std::int64_t piece, int worker) {
        runner.run(
            piece, *plans_[p], from, to, pass.ends_in_last_column ? column : nullptr, scale,
            reinterpret_cast<Real*>(scratch + static_cast<std::size_t>(worker) * buffer_bytes));
      };
      // With no more threads than pieces, their buffers together are no larger than the array.
      seconds += shift.share_out(runner.pieces(), run_piece, runner.pieces());
    }
    if (const auto& swaps = passes_->transposition)
      seconds += transpose_squares(shift, line_of(swaps->matrix), swaps->n, swaps->squares);
    return seconds + halve(Kind::r2c);
  }

  Cores& way_;
  const Problem& problem_;
  const Footprint footprint_;
  std::size_t kept_bytes_ = 0;
  std::optional<bool> in_place_;  // What the rest were made for.
  std::optional<AxisPasses> passes_;
  std::optional<Twiddles> twiddles_;
  std::vector<std::unique_ptr<OwnPlan>> plans_;
};

void Cores::resize_scratch(std::size_t bytes) {
  scratch_.reset();
  scratch_bytes_ = 0;
  if (bytes > 0) scratch_ = map_on_host(bytes);
  scratch_bytes_ = bytes;
}

std::unique_ptr<Transformer> Cores::transformer_for(const Problem& problem,
                                                    const std::string& /*label*/) {
  if (points_of(problem) < 2 * points_for_a_thread) return nullptr;
  const auto passes = axis_passes_of(problem, problem.in_place);
  return passes ? std::make_unique<LineTransformer>(*this, problem, *passes) : nullptr;
}

}  // namespace fftlift
