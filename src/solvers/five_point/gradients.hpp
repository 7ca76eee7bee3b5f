// Conjugate gradients on the points that the first, exact colouring leaves.
#pragma once

#include "solvers/five_point/coarse_inverse.hpp"
#include "solvers/five_point/method.hpp"

namespace fftlift::rrb {

// Each further level costs iterations, and a larger last one costs time in each.
inline bool is_small_enough(std::int64_t cells, int pitch, std::int64_t points) {
  return pitch <= 64 && cells <= std::clamp<std::int64_t>(points / 900, 80, 1100);
}

template <class Real>
class Gradients final : public Method<Real> {
 public:
  Gradients(const Matrix<Real>& matrix, Executor& own, bool by_diagonal)
      : Method<Real>(matrix, own, 18), by_diagonal_(by_diagonal) {
    add_level(matrix.nx, matrix.ny, fine_planes);
    while (!by_diagonal &&
           !is_small_enough(levels_.back().count, levels_.back().pitch, matrix.count)) {
      const Grid<Real> grid = levels_.back().grid(vector_z);
      add_level(grid.width, grid.height, coarse_planes);
    }
    if (!factor(true) && !factor(false))
      reject_indefinite("a pivot of its factorisation is not above 0");
  }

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

  void read(Real* x) override {
    this->run(ExpandRed<Real>{levels_[0], vector_x, whole(this->b_)});
    this->get(x, this->b_, this->matrix_.count);
  }

 private:
  void add_level(std::int64_t width, std::int64_t height, int planes) {
    const std::int64_t pitch = (width + 1) / 2 + 1;
    const std::int64_t count = pitch * ((height + 1) / 2);
    const std::int64_t stride = this->padded(count + pitch + 1);
    levels_.push_back({count, static_cast<int>(pitch), stride,
                       this->template zeros<Real>(planes * stride, pitch + 1)});
  }

  Grid<Real> whole(Real* values) const {
    const auto width = static_cast<int>(this->matrix_.nx);
    return {values, width, static_cast<int>(this->matrix_.ny), width};
  }
  Iterating<Real> iterating(bool starting) const {
    return {levels_[0], this->partials_, this->scalars_, starting};
  }

  bool factor(bool keeps_row_sums) {
    const Scalars none{};
    this->put(this->scalars_, &none, 1);
    Stencil<Real> matrix{whole(this->centre_), whole(this->east_), whole(this->north_), {}, {}};
    for (const Level<Real>& level : levels_) {
      const Factoring<Real> factoring{level, this->partials_, this->scalars_, matrix,
                                      keeps_row_sums};
      this->run(DivideRed<Real>{factoring});
      this->run(EliminateRed<Real>{factoring});
      if (by_diagonal_) break;
      this->run(DivideOdd<Real>{factoring});
      this->run(EliminateOdd<Real>{factoring});
      matrix = {level.grid(next_centre), level.grid(next_east), level.grid(next_north),
                level.grid(next_north_east), level.grid(next_north_west)};
    }
    return this->read_scalars().lost_pivots == 0 && (by_diagonal_ || invert_last_level());
  }

  bool invert_last_level() {
    const Level<Real>& last = levels_.back();
    const auto size = static_cast<std::size_t>(last.count);
    const auto pitch = static_cast<std::size_t>(last.pitch);
    std::vector<double> lower(size * size);
    std::vector<Real> couplings(size);
    for (const auto& [plane, ahead] : {std::pair<int, std::size_t>{next_centre, 0},
                                       {next_east, 1},
                                       {next_north, pitch},
                                       {next_north_east, pitch + 1},
                                       {next_north_west, pitch - 1}}) {
      this->get(couplings.data(), last.plane(plane), last.count);
      for (std::size_t k = 0; k + ahead < size; ++k) lower[(k + ahead) * size + k] += couplings[k];
    }
    const auto inverse = inverse_of_band(std::move(lower), size, pitch + 1,
                                         sizeof(Real) == sizeof(double) ? 1e-13 : 1e-6);
    if (!inverse) return false;
    const std::int64_t parts =
        last.count * divide_up<std::int64_t>(last.count, DenseSolve<Real>::chunk);
    dense_ = {parts, static_cast<int>(size),
              this->copy_of(std::vector<Real>(inverse->begin(), inverse->end())),
              this->template zeros<Real>(parts), last.plane(vector_z)};
    return true;
  }

  void precondition(bool starting) {
    if (!by_diagonal_) {
      this->run(ReduceOdd<Real>{levels_[0], vector_r});
      solve_coarse_levels();
    }
    this->run(WeighResidual<Real>{iterating(starting), by_diagonal_});
  }

  // Turns the even plane of the first level's z into its solution.
  void solve_coarse_levels() {
    for (std::size_t l = 1; l < levels_.size(); ++l) {
      this->run(ReduceRed<Real>{levels_[l], levels_[l - 1].grid(vector_z), vector_z});
      this->run(ReduceOdd<Real>{levels_[l], vector_z});
    }
    this->run(MultiplyChunks<Real>{dense_});
    AddChunks<Real> add{dense_};
    add.count = add.size;
    this->run(add);
    for (std::size_t l = levels_.size() - 1; l > 0; --l) {
      this->run(ExpandOdd<Real>{levels_[l]});
      this->run(ExpandRed<Real>{levels_[l], vector_z, levels_[l - 1].grid(vector_z)});
    }
  }

  void find_step() {
    this->executor.repeat(direction_, [&] {
      this->run(TurnDirection<Real>{iterating(false)});  // p = z + beta p
      this->run(FindStep<Real>{iterating(false)});       // q = S p, alpha = r.z / p.q
    });
  }

  std::pair<double, double> start(bool warm, double weight) override {
    const Level<Real>& fine = levels_[0];
    step_found_ = false;
    this->run(Clear<Real>{(vector_q - vector_x) * fine.plane_stride, fine.plane(vector_x)});
    this->run(ReduceRed<Real>{fine, whole(this->b_), vector_r});
    precondition(true);
    const double cold = this->read_scalars().rz;
    // The whole system's norm is at least this, even where the red points hold all of it.
    const double reference = std::max(cold, weight / 2);
    if (!warm) return {reference, cold};
    this->run(GatherDirection<Real>{fine, whole(this->guess_)});
    this->run(FindStep<Real>{iterating(true)});
    this->run(TakeStep<Real>{iterating(true)});
    precondition(true);
    return {reference, this->read_scalars().rz};
  }

  const bool by_diagonal_;
  std::vector<Level<Real>> levels_;
  DenseSolve<Real> dense_{};
  std::unique_ptr<Recording> direction_;
  std::unique_ptr<Recording> step_;
  bool step_found_ = false;
};

}  // namespace fftlift::rrb
