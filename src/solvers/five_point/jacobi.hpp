#pragma once

#include "solvers/five_point/method.hpp"

namespace fftlift::rrb {

template <class Real>
class Jacobi final : public Method<Real> {
 public:
  Jacobi(const Matrix<Real>& matrix, Executor& own) : Method<Real>(matrix, own, 6) {}

  typename Method<Real>::Progress advance(std::int64_t most) override {
    constexpr std::int64_t sweeps_between_checks = 100;
    const std::int64_t sweeps = std::min(most, sweeps_between_checks);
    for (std::int64_t s = 0; s < sweeps; ++s) {
      this->run(sweep());
      std::swap(x_, next_);
    }
    return {sweeps, residual()};
  }

  void read(Real* x) override { this->get(x, x_, this->matrix_.count); }

 private:
  std::pair<double, double> start(bool warm, double weight) override {
    if (x_ != this->guess_) std::swap(x_, next_);
    if (!warm) this->run(Clear<Real>{this->matrix_.count, x_});
    return {weight, warm ? residual() : weight};
  }

  JacobiSweep<Real> sweep() const {
    return {this->matrix_.count,
            this->matrix_.nx,
            this->centre_,
            this->east_,
            this->north_,
            this->b_,
            x_,
            next_};
  }

  double residual() {
    this->run(JacobiResidual<Real>{this->matrix_.count, this->partials_, this->scalars_, sweep()});
    return this->read_scalars().rz;
  }

  Real* x_ = this->guess_;
  Real* next_ = this->grid_of_zeros();
};

}  // namespace fftlift::rrb
