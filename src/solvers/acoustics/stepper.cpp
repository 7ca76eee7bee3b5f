#include "solvers/acoustics/stepper.hpp"

#include "base/clock.hpp"
#include "base/guest.hpp"
#include "engine/verification.hpp"
#include "solvers/acoustics/field.hpp"
#include "solvers/checks.hpp"
#include "solvers/driver.hpp"

namespace fftlift::acoustic {
namespace {

// A snapshot costs a few hundred steps, and bounds what the CPU may have to do again.
constexpr std::int64_t most_logged_steps = 20000;
constexpr std::size_t most_logged_signals = std::size_t{1} << 23;
constexpr std::array part_names{"the pressure", "the velocity u", "the velocity v"};

template <class Real>
class StepperOf final : public Stepper {
 public:
  StepperOf(Engine& engine, SolverRoute& route, const fftlift_acoustics_options& options,
            std::optional<RouteMode> wish)
      : engine_(engine),
        route_(route),
        medium_(options),
        mode_(mode_with_wish(engine.settings().route, wish)),
        counters_(counters_of_grid(engine, Operation::acoustics, precision_of<Real>, medium_.nx,
                                   medium_.ny)),
        sides_(engine, "fftlift acoustics", [this](std::unique_ptr<Executor> executor) {
          return std::make_unique<Field<Real>>(medium_, std::move(executor));
        }) {
    on_side(choose(1), [&](bool on_gpu) { with_state(on_gpu, [](Field<Real>&) {}); });
  }

  void set(const std::array<const void*, 3>& parts) override {
    Snapshot<Real> given;
    for (std::size_t part = 0; part < 3; ++part) {
      if (parts[part] != nullptr) given[part] = padded(part, static_cast<const Real*>(parts[part]));
    }
    begin_log(std::move(given));
    ++version_;
  }

  void get(const std::array<void*, 3>& parts) override {
    for (std::size_t part = 0; part < 3; ++part) {
      if (parts[part] == nullptr) continue;
      require_on_host(parts[part], part_names.at(part));
      on_side(side_, [&](bool on_gpu) {
        with_state(on_gpu,
                   [&](Field<Real>& field) { field.read(part, static_cast<Real*>(parts[part])); });
      });
    }
  }

  void advance(std::int64_t steps, const void* given_signals, void* given_traces) override {
    const double began = now();
    if (steps < 0 || steps > std::int64_t{1} << 31)
      reject_argument("the number of steps is negative, or above 2^31");
    if (steps == 0) return;
    const auto* const signals =
        medium_.sources > 0 ? static_cast<const Real*>(given_signals) : nullptr;
    auto* const traces = medium_.receivers > 0 ? static_cast<Real*>(given_traces) : nullptr;
    if (signals != nullptr)
      require_finite(signals, steps * medium_.sources, medium_.sources, "a signal");
    if (traces != nullptr) require_on_host(traces, "the array of traces");

    Reason reason = means_gpu(side_) || gave_up_gpu_ ? side_ : choose(steps);
    if (means_gpu(reason) && !means_gpu(side_) && logged_steps_ > 0) take_snapshot(false);
    for (std::int64_t done = 0; done < steps;) {
      const std::int64_t batch = std::min(steps - done, Field<Real>::batch_of(medium_));
      reason = on_side(reason, [&](bool on_gpu) {
        run_batch(on_gpu, batch, signals != nullptr ? signals + done * medium_.sources : nullptr,
                  traces != nullptr ? traces + done * medium_.receivers : nullptr);
      });
      done += batch;
    }
    route_.count(reason, work(steps));
    count_solve(engine_, counters_, reason, now() - began);
  }

 private:
  std::int64_t work(std::int64_t steps) const {
    return divide_up<std::int64_t>(medium_.nx * medium_.ny * steps, 1000);
  }

  // A launch takes as long as a few thousand cells do on a CPU. A large grid is seldom stepped
  // once.
  Reason choose(std::int64_t steps) const {
    const std::int64_t cells = medium_.nx * medium_.ny;
    return route_.choose(mode_, cells < 4096 ? 0 : std::max(work(steps), cells / 4));
  }

  Reason on_side(Reason chosen, FunctionRef<void(bool)> work) {
    const CallerStateGuard guard;
    side_ = sides_.on_first_that_works(chosen, work);
    gave_up_gpu_ |= side_ != chosen;
    return side_;
  }

  // Brings the side up to date first, if it is not.
  void with_state(bool on_gpu, FunctionRef<void(Field<Real>&)> work) {
    sides_.in_turn(on_gpu, [&](Field<Real>& field) {
      if (field.version != version_) {
        field.restore(snapshot_);
        const std::int64_t batch = Field<Real>::batch_of(medium_);
        for (std::int64_t done = 0; done < logged_steps_; done += batch) {
          field.advance(std::min(batch, logged_steps_ - done), log_.data() + done * medium_.sources,
                        nullptr);
        }
        field.version = version_;
      }
      work(field);
    });
  }

  void run_batch(bool on_gpu, std::int64_t steps, const Real* signals, Real* traces) {
    if (logged_steps_ >= most_logged_steps || log_.size() >= most_logged_signals)
      take_snapshot(on_gpu);
    const std::size_t logged = log_.size();
    const auto more = static_cast<std::size_t>(steps * medium_.sources);
    if (logged + more > log_.capacity()) log_.reserve(2 * logged + more);
    const auto step = [&](Field<Real>& field) {
      field.advance(steps, signals, traces);
      field.version = version_ + 1;
    };
    on_gpu&& engine_.settings().verify&& counters_ != nullptr ? step_and_verify(steps, step)
                                                              : with_state(on_gpu, step);
    ++version_;
    logged_steps_ += steps;
    log_.resize(logged + more);
    if (signals != nullptr) std::copy_n(signals, more, log_.data() + logged);
  }

  // From the GPU's own state, so that rounding errors do not add up.
  void step_and_verify(std::int64_t steps, FunctionRef<void(Field<Real>&)> step) {
    std::array<Snapshot<Real>, 2> results;
    Snapshot<Real> before;
    with_state(true, [&](Field<Real>& field) {
      before = field.snapshot();
      step(field);
      results[0] = field.snapshot();
    });
    sides_.in_turn(false, [&](Field<Real>& field) {
      field.restore(before);
      step(field);
      field.version = 0;
      results[1] = field.snapshot();
    });
    const std::size_t bytes = static_cast<std::size_t>(medium_.count) * sizeof(Real);
    const auto bytes_of = [](const std::vector<Real>& part) {
      return reinterpret_cast<const std::byte*>(part.data());
    };
    const auto norm = [&](const Snapshot<Real>& state) {
      const auto of = [&](std::size_t part) {
        return norm_of(precision_of<Real>, bytes_of(state[part]), bytes);
      };
      return of(0) + medium_.impedance * (of(1) + of(2));
    };
    const long double typical =
        std::max(norm(before), norm(results[1])) * std::sqrt(static_cast<long double>(steps));
    if (!check_result(precision_of<Real>, bytes_of(results[0][0]), bytes_of(results[1][0]), bytes,
                      typical, *counters_)) {
      throw GpuRefused(Reason::gpu_failed);
    }
  }

  void take_snapshot(bool on_gpu) {
    Snapshot<Real> taken;
    with_state(on_gpu, [&](Field<Real>& field) { taken = field.snapshot(); });
    begin_log(std::move(taken));
  }

  void begin_log(Snapshot<Real> from) {
    snapshot_ = std::move(from);
    log_.clear();
    logged_steps_ = 0;
  }

  std::vector<Real> padded(std::size_t part, const Real* given) const {
    const auto [width, height] = extent_of(medium_, part);
    require_finite(given, width * height, width, part_names.at(part));
    const std::array moves{&medium_.stiffness, &medium_.push_x, &medium_.push_y};
    std::vector<Real> copy(static_cast<std::size_t>(medium_.count));
    for (std::int64_t y = 0; y < height; ++y) {
      for (std::int64_t x = 0; x < width; ++x) {
        const auto at = static_cast<std::size_t>(y * medium_.pitch + x);
        if ((*moves.at(part))[at] != 0) copy[at] = given[y * width + x];
      }
    }
    return copy;
  }

  Engine& engine_;
  SolverRoute& route_;
  const Medium<Real> medium_;
  const RouteMode mode_;
  Counters* const counters_;
  Snapshot<Real> snapshot_;
  std::vector<Real> log_;
  std::int64_t logged_steps_ = 0;
  std::uint64_t version_ = 1;
  Reason side_ = Reason::small;
  bool gave_up_gpu_ = false;
  Sides<Field<Real>> sides_;
};

}  // namespace

std::unique_ptr<Stepper> Stepper::make(Engine& engine, SolverRoute& route,
                                       const fftlift_acoustics_options& options,
                                       std::optional<RouteMode> wish) {
  if (is_double(options.precision))
    return std::make_unique<StepperOf<double>>(engine, route, options, wish);
  return std::make_unique<StepperOf<float>>(engine, route, options, wish);
}

}  // namespace fftlift::acoustic
