// Applying the RRB preconditioner, and the iterations around it. See device/kernel.hpp.
#pragma once

#include <cmath>

#include "solvers/five_point/factor_kernels.hpp"
#include "solvers/five_point/grid_kernels.hpp"
#include "solvers/five_point/level.hpp"

namespace fftlift::rrb {

// Takes a grid's red points out of its right-hand side.
template <class Real>
struct ReduceRed : Level<Real> {
  Grid<Real> from;
  int to;

  FFTLIFT_INLINE void operator()(std::int64_t k) const {
    const auto [x, y] = this->corner_of(k);
    const int up = this->pitch;
    const Real right = from.at(x + 1, y);
    const Real upper = from.at(x, y + 1);
    const Real even = from.at(x, y) - this->plane(right_w)[k] * right -
                      this->plane(right_e)[k - 1] * from.at(x - 1, y) -
                      this->plane(upper_s)[k] * upper -
                      this->plane(upper_n)[k - up] * from.at(x, y - 1);
    const Real odd = from.at(x + 1, y + 1) - this->plane(right_n)[k] * right -
                     this->plane(right_s)[k + up] * from.at(x + 1, y + 2) -
                     this->plane(upper_e)[k] * upper -
                     this->plane(upper_w)[k + 1] * from.at(x + 2, y + 1);
    this->plane(to)[k] = even;
    this->plane(to + 1)[k] = odd;
  }
};

template <class Real>
struct ReduceOdd : Level<Real> {
  int from;

  FFTLIFT_INLINE void operator()(std::int64_t k) const {
    this->plane(vector_z)[k] =
        this->plane(from)[k] - this->around_even(odd_sw, this->plane(from + 1), k);
  }
};

template <class Real>
struct ExpandOdd : Level<Real> {
  FFTLIFT_INLINE void operator()(std::int64_t k) const {
    Real& odd = this->plane(vector_z + 1)[k];
    odd = odd * this->plane(odd_inverse)[k] - this->around_odd(odd_sw, this->plane(vector_z), k);
  }
};

// Turns the grid's right-hand side into its solution.
template <class Real>
struct ExpandRed : Level<Real> {
  int from;
  Grid<Real> to;

  FFTLIFT_INLINE void operator()(std::int64_t k) const {
    const auto [x, y] = this->corner_of(k);
    const int up = this->pitch;
    const Real* const even = this->plane(from) + k;
    const Real* const odd = this->plane(from + 1) + k;
    const auto solved = [this, k](int first_plane, Real given, Real w, Real e, Real s, Real n) {
      const auto at = [&](int offset) { return this->plane(first_plane + offset)[k]; };
      return given * at(4) - at(0) * w - at(1) * e - at(2) * s - at(3) * n;
    };
    const Real right = solved(right_w, to.at(x + 1, y), even[0], even[1], odd[-up], odd[0]);
    const Real upper = solved(upper_w, to.at(x, y + 1), odd[-1], odd[0], even[0], even[up]);
    const Real last = odd[0];
    to.set(x, y, even[0]);
    to.set(x + 1, y, right);
    to.set(x, y + 1, upper);
    to.set(x + 1, y + 1, last);
  }
};

// The last level's grid is solved by its dense inverse, in two steps so that a GPU has work enough.
template <class Real>
struct DenseSolve {
  static constexpr int chunk = 32;

  std::int64_t count;
  int size;
  const Real* inverse;
  Real* parts;
  Real* values;
};

template <class Real>
struct MultiplyChunks : DenseSolve<Real> {
  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const int row = static_cast<int>(i) % this->size;
    const int first = static_cast<int>(i) / this->size * this->chunk;
    Real sum = 0;
    FFTLIFT_UNROLL
    for (int column = first; column < first + this->chunk; ++column) {
      if (column < this->size)
        sum += this->inverse[column * this->size + row] * this->values[column];
    }
    this->parts[i] = sum;
  }
};

template <class Real>
struct AddChunks : DenseSolve<Real> {
  FFTLIFT_INLINE void operator()(std::int64_t row) const {
    Real sum = 0;
    for (int part = 0; part * this->chunk < this->size; ++part)
      sum += this->parts[part * this->size + row];
    this->values[row] = sum;
  }
};

// Conjugate gradients on the first level's even and odd points.
template <class Real>
struct Iterating : Level<Real> {
  using Totals = Sums<1>;

  Partials* partials;
  Scalars* scalars;
  bool starting;
};

// Completes z = M^-1 r.
template <class Real>
struct WeighResidual : Iterating<Real> {
  bool by_diagonal;

  FFTLIFT_INLINE void operator()(std::int64_t k, Sums<1>& rz) const {
    const Real even = this->plane(vector_r)[k];
    const Real odd = this->plane(vector_r + 1)[k];
    const auto divided = [](Real value, Real centre) { return centre != 0 ? value / centre : 0; };
    const Real z_even =
        by_diagonal ? divided(even, this->plane(even_centre)[k]) : this->plane(vector_z)[k];
    const Real z_odd = by_diagonal ? divided(odd, this->plane(odd_centre)[k])
                                   : odd * this->plane(odd_inverse)[k] -
                                         this->around_odd(odd_sw, this->plane(vector_z), k);
    if (by_diagonal) this->plane(vector_z)[k] = z_even;
    this->plane(vector_z + 1)[k] = z_odd;
    rz[0] += double{even} * z_even + double{odd} * z_odd;
  }
  FFTLIFT_INLINE void finish(Sums<1>& rz) const {
    Scalars& s = *this->scalars;
    s.beta = this->starting || s.rz == 0 ? 0 : rz[0] / s.rz;
    s.rz = rz[0];
  }
};

template <class Real>
struct TurnDirection : Iterating<Real> {
  FFTLIFT_INLINE void operator()(std::int64_t k) const {
    const auto beta = static_cast<Real>(this->scalars->beta);
    const Real even = this->plane(vector_z)[k] + beta * this->plane(vector_p)[k];
    this->plane(vector_p + 1)[k] =
        this->plane(vector_z + 1)[k] + beta * this->plane(vector_p + 1)[k];
    this->plane(vector_p)[k] = even;
  }
};

template <class Real>
struct FindStep : Iterating<Real> {
  FFTLIFT_INLINE void operator()(std::int64_t k, Sums<1>& pq) const {
    const Real* const even = this->plane(vector_p);
    const Real* const odd = this->plane(vector_p + 1);
    const Real q_even = among_own(even_centre, even, k) + this->around_even(skew_sw, odd, k);
    const Real q_odd = among_own(odd_centre, odd, k) + this->around_odd(skew_sw, even, k);
    pq[0] += double{even[k]} * q_even + double{odd[k]} * q_odd;
    this->plane(vector_q)[k] = q_even;
    this->plane(vector_q + 1)[k] = q_odd;
  }
  FFTLIFT_INLINE void finish(Sums<1>& pq) const {
    Scalars& s = *this->scalars;
    s.pq = pq[0];
    s.alpha = pq[0] > 0 ? s.rz / pq[0] : 0;
  }

 private:
  FFTLIFT_INLINE Real among_own(int centre, const Real* p, std::int64_t k) const {
    const Real* const east = this->plane(centre + 1);
    const Real* const north = this->plane(centre + 2);
    const int up = this->pitch;
    return this->plane(centre)[k] * p[k] + east[k] * p[k + 1] + east[k - 1] * p[k - 1] +
           north[k] * p[k + up] + north[k - up] * p[k - up];
  }
};

template <class Real>
struct TakeStep : Iterating<Real> {
  FFTLIFT_INLINE void operator()(std::int64_t k) const {
    const auto alpha = static_cast<Real>(this->scalars->alpha);
    const auto moved = [this, k](int vector, int along, Real step) {
      return this->plane(vector)[k] + step * this->plane(along)[k];
    };
    const Real x_even = moved(vector_x, vector_p, alpha);
    const Real x_odd = moved(vector_x + 1, vector_p + 1, alpha);
    const Real r_even = moved(vector_r, vector_q, -alpha);
    this->plane(vector_r + 1)[k] = moved(vector_r + 1, vector_q + 1, -alpha);
    this->plane(vector_r)[k] = r_even;
    this->plane(vector_x)[k] = x_even;
    this->plane(vector_x + 1)[k] = x_odd;
  }
};

using Kernels =
    InBothPrecisions<solver_module, Clear, DivideRed, EliminateRed, DivideOdd, EliminateOdd,
                     ReduceRed, ReduceOdd, ExpandOdd, ExpandRed, MultiplyChunks, AddChunks,
                     WeighResidual, TurnDirection, FindStep, TakeStep, Admit, JacobiSweep,
                     JacobiResidual, TrueResidual, Correct, Measure>;

}  // namespace fftlift::rrb
