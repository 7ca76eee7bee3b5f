// The repeated red-black (RRB) preconditioner M. A level eliminates the red points of a
// checkerboard, and then the odd ones of what is left. That leaves a nine-point matrix on a grid of
// half the size. Couplings between points that go together are added to their pivots, so M 1 = S 1.
// The first colouring drops no coupling, and the conjugate gradients run on what it leaves.
//
// A level is stored as planes with one number for each cell, so that loads coalesce. Levels stop at
// between 80 and 1,100 cells, and the last is solved by its dense inverse. Each step is a kernel of
// its own, since in a graph the small ones cost little.
//
// A pivot that lumping would all but cancel is not lumped. If the factorisation still loses one, it
// is done again with each dropped coupling's |S(i, j)| sqrt(S(i, i) / S(j, j)), which no scaling
// spoils. That makes M >= S, which only an indefinite S can break.
#pragma once

#include <cstdint>

#include "solvers/kernels.hpp"

namespace fftlift::rrb {

// It reads as 0 outside the grid.
template <class Real>
struct Grid {
  Real* values;
  int width, height, pitch;

  FFTLIFT_INLINE bool has(int x, int y) const {
    return x >= 0 && y >= 0 && x < width && y < height;
  }
  FFTLIFT_INLINE Real at(int x, int y) const {
    return has(x, y) ? values[std::int64_t{y} * pitch + x] : 0;
  }
  FFTLIFT_INLINE void set(int x, int y, Real value) const {
    if (has(x, y)) values[std::int64_t{y} * pitch + x] = value;
  }
};

// A symmetric 9-point matrix. A point that is absent or inactive has a centre of 0.
template <class Real>
struct Stencil {
  Grid<Real> centre, east, north, north_east, north_west;

  // The couplings of a point to its neighbours.
  FFTLIFT_INLINE Real w(int x, int y) const { return east.at(x - 1, y); }
  FFTLIFT_INLINE Real e(int x, int y) const { return east.at(x, y); }
  FFTLIFT_INLINE Real s(int x, int y) const { return north.at(x, y - 1); }
  FFTLIFT_INLINE Real n(int x, int y) const { return north.at(x, y); }
  FFTLIFT_INLINE Real sw(int x, int y) const { return north_east.at(x - 1, y - 1); }
  FFTLIFT_INLINE Real se(int x, int y) const { return north_west.at(x + 1, y - 1); }
  FFTLIFT_INLINE Real nw(int x, int y) const { return north_west.at(x, y); }
  FFTLIFT_INLINE Real ne(int x, int y) const { return north_east.at(x, y); }
};

// A cell is 2 x 2 points: the even one, the red ones to its right and above it, and the odd one.
// The red points are eliminated first, then the odd ones, and the even ones are the next level's
// grid. Each plane holds one number for every cell.
// clang-format off
enum Plane : int {
  // An eliminated point's couplings over its pivot, and then 1 over the pivot.
  right_w, right_e, right_s, right_n, right_inverse,
  upper_w, upper_e, upper_s, upper_n, upper_inverse,
  odd_sw, odd_se, odd_nw, odd_ne, odd_inverse,
  // The matrix without the red points: centres, couplings two points apart, and the odd points' to
  // the even ones.
  even_centre, even_east, even_north,
  odd_centre, odd_east, odd_north,
  skew_sw, skew_se, skew_nw, skew_ne,
  // The next level's.
  next_centre, next_east, next_north, next_north_east, next_north_west,
  // Vectors have their even plane first and then their odd one. Only the first level has all.
  vector_z,
  coarse_planes = vector_z + 2,
  vector_x = coarse_planes,
  vector_p = vector_x + 2,
  vector_q = vector_p + 2,
  vector_r = vector_q + 2,
  fine_planes = vector_r + 2
};
// clang-format on

// Rows end in an empty cell, and planes have empty rows around them, so a neighbour is never out of
// bounds.
template <class Real>
struct Level {
  struct Corner {
    int x, y;
  };

  std::int64_t count;
  int pitch;
  std::int64_t plane_stride;
  Real* first;

  FFTLIFT_INLINE Real* plane(int which) const { return first + which * plane_stride; }
  FFTLIFT_INLINE Corner corner_of(std::int64_t cell) const {
    const int row = static_cast<int>(cell) / pitch;
    return {2 * (static_cast<int>(cell) - row * pitch), 2 * row};
  }
  Grid<Real> grid(int which) const {
    return {plane(which), pitch - 1, static_cast<int>(count / pitch), pitch};
  }

  // Sums over the neighbours of the other kind, weighed by four planes from `sw` on.
  FFTLIFT_INLINE Real around_even(int sw, const Real* odd, std::int64_t k) const {
    return plane(sw)[k] * odd[k] + plane(sw + 1)[k - 1] * odd[k - 1] +
           plane(sw + 2)[k - pitch] * odd[k - pitch] +
           plane(sw + 3)[k - pitch - 1] * odd[k - pitch - 1];
  }
  FFTLIFT_INLINE Real around_odd(int sw, const Real* even, std::int64_t k) const {
    return plane(sw)[k] * even[k] + plane(sw + 1)[k] * even[k + 1] +
           plane(sw + 2)[k] * even[k + pitch] + plane(sw + 3)[k] * even[k + pitch + 1];
  }
};

// The numbers that pass from kernel to kernel. They stay where the arrays are.
struct Scalars {
  double lost_pivots;
  // Of what was admitted: two counts, and the sum of b b / centre.
  double not_finite, not_zero, weight;
  double rz, pq, alpha, beta;
  double x_sum;          // Of |x|.
  double error, change;  // Both are relative to x.
};

}  // namespace fftlift::rrb
