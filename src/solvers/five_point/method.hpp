#pragma once

#include <optional>

#include "solvers/five_point/factors.hpp"

namespace fftlift::rrb {

// One method of iterating, with its arrays on one executor. Its members throw Error. A residual
// here is the square of its norm, in the inverse of the method's preconditioner.
template <class Real>
class Method : public ExecutorArrays<Kernels> {
 public:
  struct Start {
    Scalars admitted;
    double reference;
    double residual;
  };
  struct Progress {
    std::int64_t iterations;
    double residual;
    bool broke_down = false;
  };
  struct Truth {
    double residual;
    double error;   // |M^-1 (b - S x)| / |x|, which no scaling of rows changes.
    double change;  // This is the change of x since the last start, in the same norm.
  };

  // `guess` may be null. The figures mean nothing if a value was not finite.
  Start begin(const Real* b, const Real* guess) {
    const Scalars none{};
    put(scalars_, &none, 1);
    guess != nullptr ? admit(x_, guess) : run(Clear<Real>{matrix_.count, x_});
    admit(b_, b);
    const Scalars admitted = read_scalars();
    const double of_b = reference(admitted.weight);
    if (guess != nullptr) restart();
    return {admitted, of_b, read_scalars().rz};
  }
  // Does at least one iteration, and at most `most`.
  virtual Progress advance(std::int64_t most) = 0;
  // From x and the matrix alone. Further iterations start from this residual.
  Truth check() {
    settle();
    run(Measure<Real>{system(), &scalars_->change});
    restart();
    estimate_error();
    run(Measure<Real>{system(), &scalars_->error});
    const Scalars now = read_scalars();
    return {now.rz, now.error, now.change};
  }
  void read(Real* x, bool as_checked) {
    if (!as_checked) settle();
    get(x, x_, matrix_.count);
  }

 protected:
  Method(const Matrix<Real>& matrix, Executor& own, std::size_t reals_per_point, bool anchored)
      : ExecutorArrays(own, bytes_for(matrix, reals_per_point), purpose_of(matrix)),
        matrix_(matrix),
        centre_(anchored && !matrix.regions.empty() ? copy_of(matrix.anchored_centre(), matrix.nx)
                                                    : copy_of(matrix.centre, matrix.nx)) {}

  // Returns the residual of x = 0, and starts from there. `weight` is the sum of b b / centre.
  virtual double reference(double weight) = 0;
  virtual void start_from(Real* residual) = 0;
  // Brings x up to date, once for each start.
  virtual void settle() = 0;
  // After a start from `other_`, turns that into M^-1 times it. A diagonal would miss smooth
  // errors, so M is RRB's for every method.
  virtual void estimate_error() {
    if (!judge_) {
      executor.require(bytes_for(matrix_, 12), purpose_of(matrix_));
      Real* const anchored =
          matrix_.regions.empty() ? centre_ : copy_of(matrix_.anchored_centre(), matrix_.nx);
      judge_.emplace(*this, partials_, stencil_with(anchored), coarse_planes, false);
    }
    judge_->solve(whole(other_));
  }

  Scalars read_scalars() {
    Scalars now{};
    get(&now, scalars_, 1);
    return now;
  }
  Grid<Real> whole(Real* values) const {
    const auto width = static_cast<int>(matrix_.nx);
    return {values, width, static_cast<int>(matrix_.ny), width};
  }
  Stencil<Real> stencil_with(Real* centre) const {
    return {whole(centre), whole(east_), whole(north_), {}, {}};
  }
  System<Real> system() const {
    return {matrix_.count, matrix_.nx, partials_, scalars_, centre_, east_, north_, b_, x_, other_};
  }

  const Matrix<Real>& matrix_;
  Partials* const partials_ = zeros<Partials>(1);
  Scalars* const scalars_ = zeros<Scalars>(1);
  Real* const centre_;
  Real* const east_ = copy_of(matrix_.east, matrix_.nx);
  Real* const north_ = copy_of(matrix_.north, matrix_.nx);
  Real* const b_ = zeros<Real>(matrix_.count, matrix_.nx);
  Real* x_ = zeros<Real>(matrix_.count, matrix_.nx);
  Real* other_ = zeros<Real>(matrix_.count, matrix_.nx);

 private:
  static std::size_t bytes_for(const Matrix<Real>& matrix, std::size_t reals_per_point) {
    return static_cast<std::size_t>(matrix.count) * reals_per_point * sizeof(Real);
  }
  static std::string purpose_of(const Matrix<Real>& matrix) {
    return "a five-point system of " + matrix.name + " points";
  }
  void admit(Real* to, const Real* host) {
    put(to, host, matrix_.count);
    run(Admit<Real>{matrix_.count, partials_, scalars_, centre_, to});
  }
  void restart() {
    run(TrueResidual<Real>{system()});
    start_from(other_);
  }

  std::optional<Factors<Real>> judge_;
};

}  // namespace fftlift::rrb
