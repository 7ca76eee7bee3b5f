#include "solvers/five_point/solver.hpp"

#include <climits>
#include <limits>

#include "base/clock.hpp"
#include "base/guest.hpp"
#include "base/text.hpp"
#include "solvers/five_point/gradients.hpp"
#include "solvers/five_point/jacobi.hpp"
#include "solvers/five_point/stopping.hpp"

namespace fftlift::rrb {
namespace {

void check_and_complete(fftlift_five_point_control& control, int method) {
  if (control.tolerance != 0) positive(control.tolerance, "the tolerance");
  if (control.iterations < 0 || control.iterations > INT_MAX)
    reject_argument("the number of iterations is negative, or 2^31 or more");
  if (control.fixed_iterations != 0 && control.iterations == 0)
    reject_argument("fixed iterations need their number");
  if (control.tolerance == 0) control.tolerance = 1e-6;
  if (control.iterations == 0) control.iterations = method == FFTLIFT_METHOD_RRB ? 1000 : 100000;
}

Error not_converged(const fftlift_five_point_result& found, const std::string& measure,
                    double tolerance, const char* why) {
  return Error("the five-point solver did not converge: after " + std::to_string(found.iterations) +
                   " iterations the " + measure + " is " + number_text(found.residual) +
                   ", for a tolerance of " + number_text(tolerance) + why,
               Status::not_converged);
}

template <class Real>
class SolverOf final : public Solver {
 public:
  SolverOf(SolverContext& context, const fftlift_five_point_options& options,
           std::optional<RouteMode> wish)
      : matrix_(options),
        method_(options.method),
        driver_(context,
                {"fftlift five-point",
                 {"five_point"},
                 precision_of<Real>,
                 matrix_.nx,
                 matrix_.ny,
                 wish},
                [this](Executor& executor) -> std::unique_ptr<Resource> {
                  if (method_ == FFTLIFT_METHOD_JACOBI)
                    return std::make_unique<Jacobi<Real>>(matrix_, executor);
                  return std::make_unique<Gradients<Real>>(matrix_, executor,
                                                           method_ == FFTLIFT_METHOD_DIAGONAL);
                }) {
    driver_.prepare(work());
  }

  void solve(const void* b, void* x, fftlift_five_point_control control,
             fftlift_five_point_result& result) override {
    const double began = now();
    CallerStateGuard guard;
    check_and_complete(control, method_);
    require_on_host(b, "the right-hand side");
    require_on_host(x, "the solution");
    const std::size_t bytes = matrix_.centre.size() * sizeof(Real);
    if (AddressRange::of(b, bytes).overlaps(AddressRange::of(x, bytes))) {
      reject_argument("the right-hand side and the solution must be separate arrays");
    }
    // A few sweeps smooth, whether or not there is a solution.
    if (method_ != FFTLIFT_METHOD_JACOBI || control.fixed_iterations == 0)
      matrix_.require_solvable(static_cast<const Real*>(b), control.tolerance);
    Task task{static_cast<const Real*>(b),
              control.warm_start != 0 ? static_cast<const Real*>(x) : nullptr,
              static_cast<Real*>(x), control, guard};
    std::optional<Error> failure;
    driver_.solve(
        work(), began, task.guess, [&](std::size_t way) { failure = iterate(way, task, result); },
        [&] { return verify(task, result); });
    if (failure) throw Error(*failure);
  }

 private:
  using Start = typename Method<Real>::Start;
  struct Task {
    const Real* b;
    const Real* guess;
    Real* x;
    fftlift_five_point_control control;
    CallerStateGuard& guard;
  };

  // The other methods take tens of times as many iterations.
  SolveSize work() const {
    return {static_cast<double>(matrix_.count) / (method_ == FFTLIFT_METHOD_RRB ? 10 : 4)};
  }

  Start begin(std::size_t way, const Real* b, const Real* guess) {
    Start start{};
    driver_.with_state<Method<Real>>(way,
                                     [&](Method<Real>& method) { start = method.begin(b, guess); });
    for (std::int64_t i = 0; start.admitted.not_finite > 0 && i < matrix_.count; ++i) {
      if (matrix_.centre[static_cast<std::size_t>(i)] == 0) continue;
      if (!std::isfinite(b[i])) reject_element("the right-hand side is not finite", i, matrix_.nx);
      if (guess != nullptr && !std::isfinite(guess[i]))
        reject_element("the warm start is not finite", i, matrix_.nx);
    }
    return start;
  }

  // One solve on one way.
  struct Run {
    std::size_t way;
    const Task& task;
    fftlift_five_point_result found;
    StoppingRule rule;
    double reference = 1;
    double first_residual = 0;
    bool is_checked = false;
    std::optional<Error> failure = std::nullopt;

    double relative(double squared) const {
      if (!std::isfinite(squared)) reject_range();
      return squared != 0 ? std::sqrt(std::abs(squared) / reference) : 0;
    }
    bool is_fixed() const { return task.control.fixed_iterations != 0; }
    bool is_at_limit() const { return found.iterations == task.control.iterations; }
  };

  std::optional<Error> iterate(std::size_t way, const Task& task,
                               fftlift_five_point_result& result) {
    const Start start = begin(way, task.b, task.guess);
    Run run{way,
            task,
            {sizeof result, 0, 0, driver_.is_gpu(way) ? 1 : 0},
            StoppingRule(task.control, method_, sizeof(Real) == sizeof(double), matrix_.contrast)};
    const bool is_zero = start.admitted.not_zero == 0;
    if (is_zero && !run.is_fixed()) {
      std::fill_n(task.x, matrix_.count, 0);
      result = run.found;
      return std::nullopt;
    }
    if (!is_zero && !(start.reference > 1e-270 && start.reference < 1e300)) reject_range();
    run.reference = is_zero ? start.residual : start.reference;
    run.found.residual = run.first_residual = run.relative(start.residual);

    while (!run.failure && !(run.is_fixed() && run.is_at_limit())) {
      if (run.found.residual <= (run.is_at_limit() ? task.control.tolerance : run.rule.enough())) {
        if (check(run)) break;
      } else if (run.is_at_limit()) {
        run.failure = not_converged(run.found, "residual", task.control.tolerance, "");
      } else {
        advance(run);
      }
    }
    driver_.with_state<Method<Real>>(
        way, [&](Method<Real>& method) { method.read(task.x, run.is_checked); });
    result = run.found;
    return run.failure;
  }

  // Returns whether x will do.
  bool check(Run& run) {
    using Verdict = StoppingRule::Verdict;
    typename Method<Real>::Truth truth{};
    driver_.with_state<Method<Real>>(run.way,
                                     [&](Method<Real>& method) { truth = method.check(); });
    run.is_checked = true;
    const Verdict verdict = run.rule.judge(run.relative(truth.residual), truth.error, truth.change);
    if (verdict == Verdict::right || (run.is_fixed() && verdict == Verdict::stuck)) return true;
    run.found.residual = run.relative(truth.residual);
    if (verdict == Verdict::go_on && !run.is_at_limit()) return false;
    run.found.residual =
        std::fmax(run.found.residual, std::isnan(run.rule.error()) ? 1 : run.rule.error());
    const char* const stuck =
        ". It falls no further: the matrix is singular, or too ill-conditioned for its precision";
    run.failure = not_converged(run.found, "error", run.task.control.tolerance,
                                run.is_at_limit() ? "" : stuck);
    return false;
  }

  void advance(Run& run) {
    const fftlift_five_point_control& control = run.task.control;
    typename Method<Real>::Progress progress{};
    driver_.with_state<Method<Real>>(run.way, [&](Method<Real>& method) {
      progress = method.advance(control.iterations - run.found.iterations);
    });
    if (progress.broke_down)
      reject_indefinite(
          "conjugate gradients found a direction in which it is singular or negative");
    // Sweeps converge for every positive definite five-point matrix, and never rise in this norm.
    if (method_ == FFTLIFT_METHOD_JACOBI &&
        !(std::isfinite(progress.residual) &&
          run.relative(progress.residual) < 2 * std::max(run.first_residual, 1.0)))
      reject_indefinite("Jacobi sweeps diverge");
    run.is_checked = false;
    run.found.iterations += static_cast<int>(progress.iterations);
    run.found.residual = run.relative(progress.residual);
    if (control.progress != nullptr &&
        run.task.guard.call_back(control.progress, &run.found, control.progress_data) != 0)
      run.failure = cancelled_by_callback();
  }

  [[noreturn]] static void reject_range() {
    reject_argument("the numbers leave the range of their precision; check the units");
  }

  // Rounding moves the iterates apart, so it is their true residuals that are compared.
  std::optional<Check> verify(const Task& task, const fftlift_five_point_result& claimed) {
    const auto residual_of = [&](const Real* x) {
      const Start start = begin(own_way, task.b, x);
      return start.reference > 0 ? std::sqrt(std::abs(start.residual) / start.reference) : 0;
    };
    std::vector<Real> own(matrix_.centre.size());
    Task again{task.b, task.guess, own.data(), task.control, task.guard};
    again.control.progress = nullptr;
    fftlift_five_point_result unused{};
    iterate(own_way, again, unused);
    const double on_cpu = residual_of(own.data());
    const bool finite = std::all_of(task.x, task.x + matrix_.count,
                                    [](Real value) { return std::isfinite(value); });
    const double on_gpu = finite ? residual_of(task.x) : HUGE_VAL;
    Check check{std::max(on_gpu - on_cpu, 0.0), std::nullopt};
    if (on_gpu <=
        4 * std::max({on_cpu, claimed.residual, 4.0 * std::numeric_limits<Real>::epsilon()}))
      return check;
    check.fault = "leaves a residual of " + number_text(on_gpu) + ", and the CPU's one of " +
                  number_text(on_cpu) + "; the program gets the CPU's result";
    return check;
  }

  const Matrix<Real> matrix_;
  const int method_;
  Driver driver_;
};

}  // namespace

std::unique_ptr<Solver> Solver::make(SolverContext& context,
                                     const fftlift_five_point_options& options,
                                     std::optional<RouteMode> wish) {
  if (options.method < FFTLIFT_METHOD_RRB || options.method > FFTLIFT_METHOD_JACOBI) {
    reject_argument("the method is not FFTLIFT_METHOD_RRB, _DIAGONAL or _JACOBI");
  }
  return make_in<SolverOf, Solver>(checked_precision(options.precision), context, options, wish);
}

}  // namespace fftlift::rrb
