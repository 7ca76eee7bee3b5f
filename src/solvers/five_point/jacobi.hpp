#pragma once

#include "solvers/five_point/method.hpp"

namespace fftlift::rrb {

template <class Real>
class Jacobi final : public Method<Real> {
 public:
  Jacobi(const Matrix<Real>& matrix, Executor& own) : Method<Real>(matrix, own, 6, false) {}

  typename Method<Real>::Progress advance(std::int64_t most) override {
    constexpr std::int64_t sweeps_between_checks = 100;
    const std::int64_t sweeps = std::min(most, sweeps_between_checks);
    for (std::int64_t s = 0; s < sweeps; ++s) {
      this->run(JacobiSweep<Real>{this->system()});
      std::swap(this->x_, this->other_);
    }
    this->run(JacobiResidual<Real>{{this->system()}});
    return {sweeps, this->read_scalars().rz};
  }

 private:
  void start_from(Real* /*residual*/) override {}
  double reference(double weight) override {
    this->run(TrueResidual<Real>{this->system()});
    return weight;
  }
  void settle() override {}
};

}  // namespace fftlift::rrb
