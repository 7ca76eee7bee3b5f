// The RRB preconditioner M: its levels, and how to solve with them.
#pragma once

#include "solvers/executor_arrays.hpp"
#include "solvers/five_point/coarse_inverse.hpp"
#include "solvers/five_point/matrix.hpp"
#include "solvers/five_point/solve_kernels.hpp"

namespace fftlift::rrb {

// Each further level costs iterations, and a larger last one costs time in each.
inline bool is_small_enough(std::int64_t cells, int pitch, std::int64_t points) {
  return pitch <= 64 && cells <= std::clamp<std::int64_t>(points / 900, 80, 1100);
}

template <class Real>
class Factors {
 public:
  // The first level gets `planes`. With `only_red`, nothing but its red points is eliminated.
  // Throws Error.
  Factors(ExecutorArrays<Kernels>& arrays, Partials* partials, const Stencil<Real>& matrix,
          int planes, bool only_red)
      : arrays_(arrays), partials_(partials), only_red_(only_red) {
    const std::int64_t points = std::int64_t{matrix.centre.width} * matrix.centre.height;
    add_level(matrix.centre.width, matrix.centre.height, planes);
    while (!only_red && !is_small_enough(levels_.back().count, levels_.back().pitch, points)) {
      const Grid<Real> grid = levels_.back().grid(vector_z);
      add_level(grid.width, grid.height, coarse_planes);
    }
    if (!factor(matrix, true) && !factor(matrix, false))
      reject_indefinite("a pivot of its factorisation is not above 0");
  }

  const Level<Real>& first() const { return levels_[0]; }

  // Turns a right-hand side on the grid of level `top` into its solution.
  void solve(const Grid<Real>& values, std::size_t top = 0) {
    const auto grid_of = [&](std::size_t l) {
      return l == top ? values : levels_[l - 1].grid(vector_z);
    };
    for (std::size_t l = top; l < levels_.size(); ++l) {
      arrays_.run(ReduceRed<Real>{levels_[l], grid_of(l), vector_z});
      arrays_.run(ReduceOdd<Real>{levels_[l], vector_z});
    }
    arrays_.run(MultiplyChunks<Real>{dense_});
    AddChunks<Real> add{dense_};
    add.count = add.size;
    arrays_.run(add);
    for (std::size_t l = levels_.size(); l-- > top;) {
      arrays_.run(ExpandOdd<Real>{levels_[l]});
      arrays_.run(ExpandRed<Real>{levels_[l], vector_z, grid_of(l)});
    }
  }

 private:
  void add_level(std::int64_t width, std::int64_t height, int planes) {
    const std::int64_t pitch = (width + 1) / 2 + 1;
    const std::int64_t count = pitch * ((height + 1) / 2);
    const std::int64_t stride = ExecutorArrays<Kernels>::padded(count + pitch + 1);
    levels_.push_back({count, static_cast<int>(pitch), stride,
                       arrays_.template zeros<Real>(planes * stride, pitch + 1)});
  }

  bool factor(Stencil<Real> matrix, bool keeps_row_sums) {
    Scalars found{};
    arrays_.put(scalars_, &found, 1);
    for (const Level<Real>& level : levels_) {
      const Factoring<Real> factoring{level, partials_, scalars_, matrix, keeps_row_sums};
      arrays_.run(DivideRed<Real>{factoring});
      arrays_.run(EliminateRed<Real>{factoring});
      if (only_red_) break;
      arrays_.run(DivideOdd<Real>{factoring});
      arrays_.run(EliminateOdd<Real>{factoring});
      matrix = {level.grid(next_centre), level.grid(next_east), level.grid(next_north),
                level.grid(next_north_east), level.grid(next_north_west)};
    }
    arrays_.get(&found, scalars_, 1);
    return found.lost_pivots == 0 && (only_red_ || invert_last_level());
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
      arrays_.get(couplings.data(), last.plane(plane), last.count);
      for (std::size_t k = 0; k + ahead < size; ++k) lower[(k + ahead) * size + k] += couplings[k];
    }
    const auto inverse = inverse_of_band(std::move(lower), size, pitch + 1,
                                         sizeof(Real) == sizeof(double) ? 1e-13 : 1e-6);
    if (!inverse) return false;
    const std::int64_t parts =
        last.count * divide_up<std::int64_t>(last.count, DenseSolve<Real>::chunk);
    dense_ = {parts, static_cast<int>(size),
              arrays_.copy_of(std::vector<Real>(inverse->begin(), inverse->end())),
              arrays_.template zeros<Real>(parts), last.plane(vector_z)};
    return true;
  }

  ExecutorArrays<Kernels>& arrays_;
  Partials* const partials_;
  Scalars* const scalars_ = arrays_.zeros<Scalars>(1);
  const bool only_red_;
  std::vector<Level<Real>> levels_;
  DenseSolve<Real> dense_{};
};

}  // namespace fftlift::rrb
