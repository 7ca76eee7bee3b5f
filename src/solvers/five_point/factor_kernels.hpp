// The four steps that factor one level of the RRB preconditioner. See device/kernel.hpp.
#pragma once

#include <cmath>

#include "solvers/five_point/level.hpp"

namespace fftlift::rrb {

template <class Real>
struct Factoring : Level<Real> {
  using Totals = Sums<1>;

  Partials* partials;
  Scalars* scalars;
  Stencil<Real> matrix;
  bool keeps_row_sums;  // Otherwise it errs on the side that no positive definite matrix can break.

  struct Link {
    Real coupling, centre;  // `centre` belongs to the point at the coupling's other end.
  };

  // The couplings between points that are eliminated together are dropped, and added to the pivot.
  FFTLIFT_INLINE Real inverse_pivot(Real centre, Link a, Link b, Link c, Link d) const {
    if (!(centre > 0)) return 0;
    // The two ends' shares multiply to the coupling's square, however their rows are scaled.
    const auto share = [centre](Link to) {
      return to.centre > 0 ? std::fabs(to.coupling) * (std::sqrt(centre) / std::sqrt(to.centre))
                           : 0;
    };
    if (!keeps_row_sums) return 1 / (centre + share(a) + share(b) + share(c) + share(d));
    // Nothing would be left in a channel one point wide.
    const Real lumped = centre + ((a.coupling + b.coupling) + (c.coupling + d.coupling));
    return 1 / (lumped > centre / 1024 ? lumped : centre);
  }

  FFTLIFT_INLINE static void judge(Real before, Real after, Totals& lost) {
    constexpr Real rounding = sizeof(Real) == sizeof(double) ? Real{0x1p-50} : Real{0x1p-21};
    if (before != 0 && !(after > before * rounding)) lost[0] += 1;
  }
  FFTLIFT_INLINE void finish(Totals& lost) const { scalars->lost_pivots += lost[0]; }
};

template <class Real>
struct DivideRed : Factoring<Real> {
  FFTLIFT_INLINE void operator()(std::int64_t k) const {
    const auto [x, y] = this->corner_of(k);
    divide(right_w, k, x + 1, y);
    divide(upper_w, k, x, y + 1);
  }

 private:
  FFTLIFT_INLINE void divide(int to, std::int64_t k, int x, int y) const {
    const Stencil<Real>& m = this->matrix;
    const Real inverse = this->inverse_pivot(
        m.centre.at(x, y), {m.sw(x, y), m.centre.at(x - 1, y - 1)},
        {m.se(x, y), m.centre.at(x + 1, y - 1)}, {m.nw(x, y), m.centre.at(x - 1, y + 1)},
        {m.ne(x, y), m.centre.at(x + 1, y + 1)});
    this->plane(to)[k] = m.w(x, y) * inverse;
    this->plane(to + 1)[k] = m.e(x, y) * inverse;
    this->plane(to + 2)[k] = m.s(x, y) * inverse;
    this->plane(to + 3)[k] = m.n(x, y) * inverse;
    this->plane(to + 4)[k] = inverse;
  }
};

template <class Real>
struct EliminateRed : Factoring<Real> {
  FFTLIFT_INLINE void operator()(std::int64_t k, Sums<1>& lost) const {
    const auto [x, y] = this->corner_of(k);
    const Stencil<Real>& m = this->matrix;
    const int up = this->pitch;
    const auto at = [this, k](int which, int offset = 0) -> Real& {
      return this->plane(which)[k + offset];
    };

    at(even_centre) = m.centre.at(x, y) - m.e(x, y) * at(right_w) - m.w(x, y) * at(right_e, -1) -
                      m.n(x, y) * at(upper_s) - m.s(x, y) * at(upper_n, -up);
    at(even_east) = -m.e(x, y) * at(right_e);
    at(even_north) = -m.n(x, y) * at(upper_n);
    this->judge(m.centre.at(x, y), at(even_centre), lost);

    const Real w = m.w(x + 1, y + 1);
    const Real e = m.e(x + 1, y + 1);
    const Real s = m.s(x + 1, y + 1);
    const Real n = m.n(x + 1, y + 1);
    at(odd_centre) = m.centre.at(x + 1, y + 1) - s * at(right_n) - n * at(right_s, up) -
                     w * at(upper_e) - e * at(upper_w, 1);
    at(odd_east) = -e * at(upper_e, 1);
    at(odd_north) = -n * at(right_n, up);
    at(skew_sw) = m.sw(x + 1, y + 1) - s * at(right_w) - w * at(upper_s);
    at(skew_se) = m.se(x + 1, y + 1) - s * at(right_e) - e * at(upper_s, 1);
    at(skew_nw) = m.nw(x + 1, y + 1) - n * at(right_w, up) - w * at(upper_n);
    at(skew_ne) = m.ne(x + 1, y + 1) - n * at(right_e, up) - e * at(upper_n, 1);
    this->judge(m.centre.at(x + 1, y + 1), at(odd_centre), lost);
  }
};

template <class Real>
struct DivideOdd : Factoring<Real> {
  FFTLIFT_INLINE void operator()(std::int64_t k) const {
    const Real* const east = this->plane(odd_east);
    const Real* const north = this->plane(odd_north);
    const Real* const centre = this->plane(odd_centre) + k;
    const int up = this->pitch;
    const Real inverse =
        this->inverse_pivot(centre[0], {east[k - 1], centre[-1]}, {east[k], centre[1]},
                            {north[k - up], centre[-up]}, {north[k], centre[up]});
    for (int corner = 0; corner < 4; ++corner) {
      this->plane(odd_sw + corner)[k] = this->plane(skew_sw + corner)[k] * inverse;
    }
    this->plane(odd_inverse)[k] = inverse;
  }
};

template <class Real>
struct EliminateOdd : Factoring<Real> {
  FFTLIFT_INLINE void operator()(std::int64_t k, Sums<1>& lost) const {
    const int up = this->pitch;
    const auto at = [this, k](int which, int offset = 0) -> Real& {
      return this->plane(which)[k + offset];
    };
    const Real ne = at(skew_sw);
    const Real nw = at(skew_se, -1);
    const Real se = at(skew_nw, -up);
    const Real sw = at(skew_ne, -up - 1);
    at(next_centre) = at(even_centre) - ne * at(odd_sw) - nw * at(odd_se, -1) -
                      se * at(odd_nw, -up) - sw * at(odd_ne, -up - 1);
    at(next_east) = at(even_east) - ne * at(odd_se) - se * at(odd_ne, -up);
    at(next_north) = at(even_north) - ne * at(odd_nw) - nw * at(odd_ne, -1);
    at(next_north_east) = -ne * at(odd_ne);
    at(next_north_west) = -nw * at(odd_nw, -1);
    this->judge(at(even_centre), at(next_centre), lost);
  }
};

}  // namespace fftlift::rrb
