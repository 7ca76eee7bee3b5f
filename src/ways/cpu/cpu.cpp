#include "ways/cpu/cpu.hpp"

#include <array>
#include <climits>
#include <cmath>

#include "base/clock.hpp"
#include "base/guest.hpp"
#include "base/threads.hpp"
#include "layout/placement.hpp"
#include "ways/cpu/passes.hpp"
#include "ways/cpu/thread_scratch.hpp"
#include "ways/own/plan_bytes.hpp"

namespace fftlift {
namespace {

// Waking a helper takes as long as transforming this many points.
constexpr std::int64_t points_for_a_thread = 1 << 13;
// From here, one call repays its plans and threads; from half of it, with four cores.
constexpr std::int64_t points_of_a_sure_gain = 1 << 19;
// A smaller problem gets threads once its calls add up to this.
constexpr std::int64_t points_that_pay_for_threads = 1 << 21;
// Fewer points sit in the cache, where one plan of the own library beats passes of its plans.
constexpr std::int64_t least_points_on_own_plans = 1 << 13;
// Enough for sixteen threads. More scratch memory than this goes back after each call.
constexpr std::size_t most_scratch_kept = 7 * mebibyte;
constexpr std::size_t table_bytes_of_a_point = 128;

// A vector of lines takes about 3 + 0.7 log2(n) ns for each of its n complex numbers. Lanes without
// a line take as long as the others.
double seconds_on_lanes(const AxisPasses::Pass& pass, const LaneKernels& kernels) {
  std::int64_t lines = 1;
  for (const AxisPasses::Loop& loop : pass.loops) lines *= loop.n;
  const std::int64_t lanes =
      kernels.vector_bytes / static_cast<int>(real_bytes(pass.line.precision));
  const auto n = static_cast<double>(complex_length_of(pass.line));
  const double width = kernels.vector_bytes > 32 ? 1.4 : 1;
  return static_cast<double>(divide_up(lines, lanes)) * n * (3 + 0.7 * std::log2(n)) * width * 1e-9;
}

}  // namespace

class Cpu::PassTransformer final : public Transformer {
 public:
  PassTransformer(Cpu& way, const Problem& problem, const AxisPasses& likely)
      : way_(way), problem_(problem), footprint_(problem), points_(points_of(problem)) {
    for (const auto& pass : likely.passes) {
      if (suits_lanes(pass.line)) {
        kept_bytes_ += table_bytes_of_a_point * static_cast<std::size_t>(pass.along.n);
        expected_seconds_ += seconds_on_lanes(pass, way.kernels_);
      } else {
        kept_bytes_ += estimated_plan_bytes(pass.line);
        is_all_on_lanes_ = false;
      }
    }
  }
  ~PassTransformer() override {
    for (const auto& passes : passes_) delete passes.load();
  }

  std::size_t kept_bytes() const override { return kept_bytes_; }
  // The own library's plans may follow its wisdom.
  bool keeps_bits() const override { return is_all_on_lanes_; }
  std::optional<double> expected_seconds() const override {
    return is_all_on_lanes_ ? expected_seconds_ : 0;
  }
  bool is_sure_to_gain() const override {
    const int threads = way_.crew_.most_threads();
    return threads > 1 && points_ >= points_of_a_sure_gain / (threads >= 4 ? 2 : 1);
  }

  void prepare(const Prepared& done) override {
    way_.was_asked_for_ = true;
    done(std::nullopt);
  }

  Attempt run(TransformCall& call, const std::optional<Budget>& /*budget*/) override {
    const auto placement = footprint_.placement_of(call.arrays);
    if (!placement || placement->sharing == Placement::Sharing::other) return {Reason::overlap};
    const bool in_place = placement->sharing == Placement::Sharing::same_start;
    if (in_place && placement->in_imaginary != placement->out_imaginary) return {Reason::overlap};

    // Like the own library, this holds nothing that a signal handler's jump could leave behind.
    const Passes* const passes = passes_[in_place ? 1 : 0].load(std::memory_order_acquire);
    const bool wants_helpers = gains_from_helpers();
    if (passes != nullptr && !wants_helpers && !passes->needs_own_library() &&
        passes->scratch_bytes(1) <= ThreadScratch::most_bytes) {
      if (const ThreadScratch scratch(passes->scratch_bytes(1)); scratch.first() != nullptr) {
        passes->run(one_by_one, call.arrays, scratch.first());
        Attempt attempt = ran_as(Reason::kernels);
        attempt.may_have_allocated = false;
        return attempt;
      }
    }

    Attempt attempt{Reason::cores_busy};
    CallersArithmetic arithmetic;
    run_shielded(span_of(points_),
                 [&] { attempt = run_in_shift(call, in_place, wants_helpers, arithmetic); });
    // A trap's handler may never return, so nothing is held any more.
    if (!attempt.refusal) arithmetic.raise_flags();
    return attempt;
  }

 private:
  static Attempt ran_as(Reason reason) {
    Attempt attempt;
    attempt.ran_as = reason;
    return attempt;
  }

  bool gains_from_helpers() {
    if (points_ < 2 * points_for_a_thread || way_.crew_.most_threads() == 1) return false;
    if (!is_sure_to_gain() && points_so_far_ < points_that_pay_for_threads) {
      points_so_far_ += points_;
      return false;
    }
    const CallerStateGuard guard;
    if (way_.crew_.has_room()) return true;
    // Looking takes system calls, so short calls leave it for about a millisecond.
    points_so_far_ = points_that_pay_for_threads - points_of_a_sure_gain;
    return false;
  }

  // Null if a line's output would fall on another's input.
  Passes* passes_for(bool in_place) {
    std::atomic<Passes*>& slot = passes_[in_place ? 1 : 0];
    if (slot != nullptr) return slot;
    auto layout = axis_passes_of(problem_, in_place);
    if (!layout) return nullptr;
    auto made = make_in<PassesIn, Passes>(problem_.precision, problem_, std::move(*layout),
                                          way_.kernels_, true);
    Passes* first = nullptr;
    return slot.compare_exchange_strong(first, made.get()) ? made.release() : first;
  }

  Attempt run_in_shift(const TransformCall& call, bool in_place, bool wants_helpers,
                       CallersArithmetic& arithmetic) {
    const CallerStateGuard guard;
    Crew::Shift shift(way_.crew_, wants_helpers ? points_ / points_for_a_thread : 1,
                      span_of(points_), &arithmetic);
    const bool has_helpers = shift.threads() > 1;
    Attempt attempt = ran_as(has_helpers ? Reason::idle_cores : Reason::kernels);
    const double start = now();
    try {
      Passes* const passes = passes_for(in_place);
      if (passes == nullptr) return {Reason::overlap};
      std::unique_lock lock(own_plans_, std::defer_lock);
      if (passes->needs_own_library() &&
          !(lock.try_lock() && passes->refresh(call.own_plan.library)))
        return {Reason::cores_busy};
      attempt.waited_seconds = now() - start;

      const std::size_t bytes = passes->scratch_bytes(shift.threads());
      const ThreadScratch kept(has_helpers || bytes > ThreadScratch::most_bytes ? 0 : bytes);
      const bool fits =
          !has_helpers && bytes <= ThreadScratch::most_bytes && kept.first() != nullptr;
      const Memory own = has_helpers || fits ? Memory() : map_on_host(bytes);
      if (has_helpers && bytes > way_.scratch_bytes_) way_.resize_scratch(bytes);
      // With no more threads than pieces, their buffers together are no larger than the array.
      const auto share_out = [&](std::int64_t pieces, Crew::Shift::Piece piece) {
        attempt.serial_seconds += shift.share_out(pieces, piece, pieces);
      };
      passes->run(share_out, call.arrays,
                  has_helpers ? way_.scratch_.get() : (fits ? kept.first() : own.get()));
    } catch (const Error&) {
      // Memory or a plan was lacking, and nothing has been written yet.
      return {Reason::cores_busy};
    } catch (const std::bad_alloc&) {
      return {Reason::cores_busy};
    }
    if (has_helpers && way_.scratch_bytes_ > most_scratch_kept) way_.resize_scratch(0);
    return attempt;
  }

  Cpu& way_;
  const Problem& problem_;
  const Footprint footprint_;
  const std::int64_t points_;
  std::size_t kept_bytes_ = 0;
  double expected_seconds_ = 0;
  bool is_all_on_lanes_ = true;
  std::atomic<std::int64_t> points_so_far_{0};
  // One serves out of place and one in place. Each is set once.
  std::array<std::atomic<Passes*>, 2> passes_{};
  std::mutex own_plans_;
};

void Cpu::resize_scratch(std::size_t bytes) {
  scratch_.reset();
  scratch_bytes_ = 0;
  if (bytes > 0) scratch_ = map_on_host(bytes);
  scratch_bytes_ = bytes;
}

std::unique_ptr<Transformer> Cpu::transformer_for(const Problem& problem,
                                                  const std::string& /*label*/) {
  const auto passes = axis_passes_of(problem, problem.in_place);
  if (!passes) return nullptr;
  auto made = std::make_unique<PassTransformer>(*this, problem, *passes);
  if (!made->keeps_bits() && points_of(problem) < least_points_on_own_plans) return nullptr;
  return made;
}

void transform_on_lanes(Problem problem, void* array, const LaneKernels& kernels) {
  auto layout = axis_passes_of(problem, true);
  if (!layout) {  // A single line that cannot be folded is a batch of one.
    problem.batch = {{1, 0, 0}};
    layout = axis_passes_of(problem, true);
  }
  if (!layout) throw Error("the CPU's kernels cannot transform this layout in place");
  // Lanes without a line would only take memory.
  std::int64_t lines = INT_MAX / 64;
  for (const auto& pass : layout->passes)
    lines = std::min(lines, points_of(problem) / pass.along.n);
  const auto passes = make_in<PassesIn, Passes>(
      problem.precision, problem, std::move(*layout),
      lane_kernels_up_to(std::min(8 * kernels.vector_bytes, 64 * static_cast<int>(lines))), false);
  passes->run(one_by_one, {array, array}, allocate_on_host(passes->scratch_bytes(1)).get());
}

}  // namespace fftlift
