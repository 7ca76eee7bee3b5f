#pragma once

#include "solvers/executor_arrays.hpp"
#include "solvers/five_point/matrix.hpp"
#include "solvers/five_point/solve_kernels.hpp"

namespace fftlift::rrb {

// One method of iterating, with its arrays on one executor. Its members throw Error.
template <class Real>
class Method : public ExecutorArrays<Kernels> {
 public:
  // Squares of norms.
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

  // `guess` may be null. The figures mean nothing if a value was not finite.
  Start begin(const Real* b, const Real* guess) {
    const Scalars none{};
    put(scalars_, &none, 1);
    if (guess != nullptr) admit(guess_, guess);
    admit(b_, b);
    const Scalars admitted = read_scalars();
    const auto [reference, residual] = start(guess != nullptr, admitted.weight);
    return {admitted, reference, residual};
  }
  // At least one iteration.
  virtual Progress advance(std::int64_t most) = 0;
  virtual void read(Real* x) = 0;

 protected:
  Method(const Matrix<Real>& matrix, Executor& own, std::size_t reals_per_point)
      : ExecutorArrays(own, static_cast<std::size_t>(matrix.count) * reals_per_point * sizeof(Real),
                       "a five-point system of " + matrix.name + " points"),
        matrix_(matrix) {}

  // Returns the squared norms of the right-hand side and of the first residual.
  virtual std::pair<double, double> start(bool warm, double weight) = 0;

  Scalars read_scalars() {
    Scalars now{};
    get(&now, scalars_, 1);
    return now;
  }
  Real* grid_of_zeros() { return zeros<Real>(matrix_.count, matrix_.nx); }

  const Matrix<Real>& matrix_;
  Partials* const partials_ = zeros<Partials>(1);
  Scalars* const scalars_ = zeros<Scalars>(1);
  Real* const centre_ = copy_of(matrix_.centre, matrix_.nx);
  Real* const east_ = copy_of(matrix_.east, matrix_.nx);
  Real* const north_ = copy_of(matrix_.north, matrix_.nx);
  Real* const b_ = grid_of_zeros();
  Real* const guess_ = grid_of_zeros();

 private:
  void admit(Real* to, const Real* host) {
    put(to, host, matrix_.count);
    run(Admit<Real>{matrix_.count, partials_, scalars_, centre_, to});
  }
};

}  // namespace fftlift::rrb
