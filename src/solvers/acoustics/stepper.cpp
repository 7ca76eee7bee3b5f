#include "solvers/acoustics/stepper.hpp"

#include "base/clock.hpp"
#include "base/guest.hpp"
#include "solvers/acoustics/field.hpp"
#include "solvers/checks.hpp"

namespace fftlift::acoustic {
namespace {

// A snapshot costs a few hundred steps, and bounds what the CPU may have to do again.
constexpr std::int64_t most_logged_steps = 20000;
constexpr std::size_t most_logged_signals = std::size_t{1} << 23;
// Moving a large state to the GPU later would cost about as much as these.
constexpr std::int64_t usual_steps = 250;
constexpr std::array part_names{"the pressure", "the velocity u", "the velocity v"};

template <class Real>
class StepperOf final : public Stepper {
 public:
  StepperOf(SolverContext& context, const fftlift_acoustics_options& options,
            std::optional<RouteMode> wish)
      : medium_(options),
        driver_(
            context,
            {"fftlift acoustics", {"acoustics"}, precision_of<Real>, medium_.nx, medium_.ny, wish},
            [this](Executor& executor) {
              return std::make_unique<Field<Real>>(medium_, executor);
            }) {
    route_ = driver_.choose(work(usual_steps));
    with_current([](Field<Real>&) {});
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
      with_current([&](Field<Real>& field) { field.read(part, static_cast<Real*>(parts[part])); });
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

    if (!route_.on_gpu() && !gave_up_gpu_) {
      const Route chosen = driver_.choose(work(steps));
      if (chosen.on_gpu() && logged_steps_ > 0) take_snapshot();
      route_ = chosen;
    }
    for (std::int64_t done = 0; done < steps;) {
      const std::int64_t batch = std::min(steps - done, Field<Real>::batch_of(medium_));
      run_batch(batch, signals != nullptr ? signals + done * medium_.sources : nullptr,
                traces != nullptr ? traces + done * medium_.receivers : nullptr);
      done += batch;
    }
    driver_.count(route_, work(steps), began);
  }

 private:
  // A core steps a thousand cells in the time of an element. A step's launches are a fifth of a
  // round trip.
  SolveSize work(std::int64_t steps) const {
    const auto count = static_cast<double>(steps);
    return {static_cast<double>(medium_.nx * medium_.ny) * count / 1000, 1 + count / 5};
  }

  // On the way that has the state, or on the next if that fails.
  void with_current(FunctionRef<void(Field<Real>&)> work, Driver::Verify verify = no_check) {
    const CallerStateGuard guard;
    const bool was_on_gpu = route_.on_gpu();
    route_ = driver_.run(
        route_, [&](std::size_t way) { with_state(way, work); }, verify);
    gave_up_gpu_ |= was_on_gpu && !route_.on_gpu();
  }

  // Brings the way up to date first, if it is not.
  void with_state(std::size_t way, FunctionRef<void(Field<Real>&)> work) {
    driver_.with_state<Field<Real>>(way, [&](Field<Real>& field) {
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

  void run_batch(std::int64_t steps, const Real* signals, Real* traces) {
    if (logged_steps_ >= most_logged_steps || log_.size() >= most_logged_signals) take_snapshot();
    const std::size_t logged = log_.size();
    const auto more = static_cast<std::size_t>(steps * medium_.sources);
    if (logged + more > log_.capacity()) log_.reserve(2 * logged + more);
    const bool verifying = route_.on_gpu() && driver_.verifies();
    Snapshot<Real> before;
    Snapshot<Real> after;
    const auto step = [&](Field<Real>& field) {
      if (verifying) before = field.snapshot();
      field.advance(steps, signals, traces);
      field.version = version_ + 1;
      if (verifying) after = field.snapshot();
    };
    // From the GPU's own state, so that rounding errors do not add up.
    with_current(step, [&] {
      Snapshot<Real> expected;
      driver_.with_state<Field<Real>>(own_way, [&](Field<Real>& field) {
        field.version = 0;
        field.restore(before);
        field.advance(steps, signals, traces);
        expected = field.snapshot();
      });
      return compare_states(before, after, expected, steps);
    });
    ++version_;
    logged_steps_ += steps;
    log_.resize(logged + more);
    if (signals != nullptr) std::copy_n(signals, more, log_.data() + logged);
  }

  // In the norm of the energy, which a step does not increase, so nor does it an earlier error:
  // the sum of p p / (rho c c) + rho (u u + v v), here times the first cell's rho c c.
  std::optional<Check> compare_states(const Snapshot<Real>& before, const Snapshot<Real>& found,
                                      const Snapshot<Real>& expected, std::int64_t steps) const {
    const std::array spacings{1.0, medium_.dx, medium_.dy};
    const double first = std::abs(medium_.stiffness[0]);
    const auto weighed = [&](const Snapshot<Real>& state) {
      std::vector<Real> all;
      for (std::size_t part = 0; part < 3; ++part) {
        for (std::size_t i = 0; i < state[part].size(); ++i) {
          const double coefficient = std::abs(medium_.coefficients(part)[i]) * spacings.at(part);
          const double at_rest = part == 0 ? 1 : medium_.impedance;  // For what must stay 0.
          all.push_back(static_cast<Real>(
              state[part][i] * (coefficient > 0 ? std::sqrt(first / coefficient) : at_rest)));
        }
      }
      return all;
    };
    const std::vector<Real> right = weighed(expected);
    const std::size_t bytes = right.size() * sizeof(Real);
    const long double size = std::max(norm_of(precision_of<Real>, weighed(before).data(), bytes),
                                      norm_of(precision_of<Real>, right.data(), bytes));
    return compare(precision_of<Real>, weighed(found).data(), right.data(), bytes,
                   size * std::sqrt(static_cast<long double>(steps)));
  }

  void take_snapshot() {
    Snapshot<Real> taken;
    with_current([&](Field<Real>& field) { taken = field.snapshot(); });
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
    std::vector<Real> copy(static_cast<std::size_t>(medium_.count));
    for (std::int64_t y = 0; y < height; ++y) {
      for (std::int64_t x = 0; x < width; ++x) {
        const auto at = static_cast<std::size_t>(y * medium_.pitch + x);
        if (medium_.coefficients(part)[at] != 0) copy[at] = given[y * width + x];
      }
    }
    return copy;
  }

  const Medium<Real> medium_;
  Snapshot<Real> snapshot_;
  std::vector<Real> log_;
  std::int64_t logged_steps_ = 0;
  std::uint64_t version_ = 1;
  Route route_;
  bool gave_up_gpu_ = false;
  Driver driver_;
};

}  // namespace

std::unique_ptr<Stepper> Stepper::make(SolverContext& context,
                                       const fftlift_acoustics_options& options,
                                       std::optional<RouteMode> wish) {
  return make_in<StepperOf, Stepper>(checked_precision(options.precision), context, options, wish);
}

}  // namespace fftlift::acoustic
