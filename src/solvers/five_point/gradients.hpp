// Conjugate gradients on the points that the first, exact colouring leaves. They solve for a
// correction to x, so that they can start again from its true residual.
#pragma once

#include "solvers/five_point/method.hpp"

namespace fftlift::rrb {

template <class Real>
class Gradients final : public Method<Real> {
 public:
  Gradients(const Matrix<Real>& matrix, Executor& own, bool by_diagonal)
      : Method<Real>(matrix, own, 19, !by_diagonal),
        by_diagonal_(by_diagonal),
        factors_(*this, this->partials_, this->stencil_with(this->centre_), fine_planes,
                 by_diagonal) {}

  typename Method<Real>::Progress advance(std::int64_t /*most*/) override {
    if (!step_found_) find_step();
    this->executor.repeat(step_, [&] {
      this->run(TakeStep<Real>{iterating(false)});  // x += alpha p, r -= alpha q
      precondition(false);                          // z = M^-1 r, beta = r.z / r_old.z_old
      this->executor.post(this->scalars_, sizeof(Scalars));
    });
    Scalars now{};
    step_found_ = this->executor.collect(&now, this->scalars_, sizeof now, [&] { find_step(); });
    return {1, now.rz, now.pq <= 0};
  }

 private:
  Iterating<Real> iterating(bool starting) const {
    return {factors_.first(), this->partials_, this->scalars_, starting};
  }

  void precondition(bool starting) {
    if (!by_diagonal_) {
      this->run(ReduceOdd<Real>{factors_.first(), vector_r});
      factors_.solve(factors_.first().grid(vector_z), 1);
    }
    this->run(WeighResidual<Real>{iterating(starting), by_diagonal_});
  }

  void find_step() {
    this->executor.repeat(direction_, [&] {
      this->run(TurnDirection<Real>{iterating(false)});  // p = z + beta p
      this->run(FindStep<Real>{iterating(false)});       // q = S p, alpha = r.z / p.q
    });
  }

  void start_from(Real* residual) override {
    const Level<Real>& fine = factors_.first();
    step_found_ = false;
    this->run(Clear<Real>{(vector_q - vector_x) * fine.plane_stride, fine.plane(vector_x)});
    this->run(ReduceRed<Real>{fine, this->whole(residual), vector_r});
    precondition(true);
  }

  // The whole system's norm is at least half the weight, even where the red points hold all of it.
  double reference(double weight) override {
    start_from(this->b_);
    return std::max(this->read_scalars().rz, weight / 2);
  }

  void settle() override {
    this->run(TrueResidual<Real>{this->system()});
    this->run(ExpandRed<Real>{factors_.first(), vector_x, this->whole(this->other_)});
    this->run(Correct<Real>{this->system()});
  }

  void estimate_error() override {
    if (by_diagonal_) return Method<Real>::estimate_error();
    this->run(ExpandRed<Real>{factors_.first(), vector_z, this->whole(this->other_)});
  }

  const bool by_diagonal_;
  Factors<Real> factors_;
  std::unique_ptr<Recording> direction_;
  std::unique_ptr<Recording> step_;
  bool step_found_ = false;
};

}  // namespace fftlift::rrb
