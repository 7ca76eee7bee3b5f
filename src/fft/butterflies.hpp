// Short forward transforms on values in registers. On a GPU a `Real` is a number, and on a CPU a
// vector with one line in each lane.
#pragma once

#include <type_traits>
#include <utility>

#include "base/complex.hpp"

namespace fftlift {

// It sums Taylor's series, since std::cos is not constexpr.
constexpr long double cosine_of_turns(int numerator, int denominator) {
  numerator = (numerator % denominator + denominator) % denominator;
  if (2 * numerator > denominator) numerator = denominator - numerator;
  const long double angle = 6.283185307179586476925286766559L * numerator / denominator;
  long double sum = 0;
  long double term = 1;
  for (int power = 2; power < 48; power += 2) {
    sum += term;
    term *= -angle * angle / (power * (power - 1));
  }
  return sum;
}

template <class Real, bool IsNumber = std::is_floating_point_v<Real>>
struct LaneOf {
  using Type = Real;
};
template <class Vector>
struct LaneOf<Vector, false> {
  using Type = std::decay_t<decltype(std::declval<Vector>()[0])>;
};

template <class Real, int K, int N>
constexpr auto turn_cos = static_cast<typename LaneOf<Real>::Type>(cosine_of_turns(K, N));
template <class Real, int K, int N>
constexpr auto turn_sin = turn_cos<Real, 4 * K - N, 4 * N>;

template <class Real, class Number>
FFTLIFT_INLINE Complex<Real> scaled(Complex<Real> a, Number factor) {
  return {a.re * factor, a.im * factor};
}

// Multiplies by re + i im.
template <class Real, class Number>
FFTLIFT_INLINE Complex<Real> turned(Complex<Real> a, Number re, Number im) {
  return {a.re * re - a.im * im, a.re * im + a.im * re};
}

// Multiplies by exp(-2 pi i K / N). At an eighth of a turn, the product joins the next addition.
template <int K, int N, class Real>
FFTLIFT_INLINE Complex<Real> rotated(Complex<Real> a) {
  if constexpr (K == 0) {
    return a;
  } else if constexpr (4 * K == N) {
    return {a.im, -a.re};
  } else if constexpr (2 * K == N) {
    return {-a.re, -a.im};
  } else if constexpr (8 * K == N) {
    return scaled(Complex<Real>{a.re + a.im, a.im - a.re}, turn_cos<Real, 1, 8>);
  } else if constexpr (8 * K == 3 * N) {
    return scaled(Complex<Real>{a.re - a.im, a.re + a.im}, turn_cos<Real, 3, 8>);
  } else {
    return turned(a, turn_cos<Real, K, N>, -turn_sin<Real, K, N>);
  }
}

template <class Real, int N>
struct Points {
  static constexpr int size = N;
  Complex<Real> at[N];  // NOLINT(*-avoid-c-arrays): std::array is host-only.

  FFTLIFT_INLINE Complex<Real>& operator[](int i) { return at[i]; }
};

// Adds the terms from J on of outputs K and N - K of a transform of odd prime length. `folded` has
// the sums of opposite inputs in its first half and their differences in its second.
template <int K, int J, class Real, int N>
FFTLIFT_INLINE void add_prime_terms(Points<Real, N>& folded, Complex<Real>& even,
                                    Complex<Real>& odd) {
  if constexpr (2 * J < N) {
    even = even + scaled(folded[J], turn_cos<Real, K * J, N>);
    const Complex<Real> term = scaled(folded[N - J], turn_sin<Real, K * J, N>);
    odd = J == 1 ? term : odd + term;
    add_prime_terms<K, J + 1>(folded, even, odd);
  }
}

template <int K, class Real, int N>
FFTLIFT_INLINE void write_prime_outputs(Points<Real, N>& folded, Points<Real, N>& v) {
  if constexpr (2 * K < N) {
    Complex<Real> even = folded[0];
    Complex<Real> odd{};
    add_prime_terms<K, 1>(folded, even, odd);
    v[K] = even - times_i(odd);
    v[N - K] = even + times_i(odd);
    write_prime_outputs<K + 1>(folded, v);
  }
}

template <class Real, int N>
FFTLIFT_INLINE void prime_butterfly(Points<Real, N>& v) {
  Points<Real, N> folded = v;
  FFTLIFT_UNROLL
  for (int j = 1; 2 * j < N; ++j) {
    folded[j] = v[j] + v[N - j];
    folded[N - j] = v[j] - v[N - j];
    v[0] = v[0] + folded[j];
  }
  write_prime_outputs<1>(folded, v);
}

// The twiddles between the two steps of a transform of length N = Rows x Columns.
template <int Columns, int I, class Real, int N>
FFTLIFT_INLINE void rotate_from(Points<Real, N>& v) {
  if constexpr (I < N) {
    v[I] = rotated<(I / Columns) * (I % Columns), N>(v[I]);
    rotate_from<Columns, I + 1>(v);
  }
}

template <int N>
constexpr int first_factor = N % 4 == 0 && N > 4 ? 4
                             : N % 2 == 0        ? 2
                             : N % 3 == 0        ? 3
                                                 : N;

template <int Factor>
constexpr int least_prime = Factor == 4 ? 2 : Factor;

template <class Real, int N>
FFTLIFT_INLINE void butterfly(Points<Real, N>& v) {
  constexpr int rows = first_factor<N>;
  constexpr int columns = N / rows;
  if constexpr (N == 2) {
    v = {{v[0] + v[1], v[0] - v[1]}};
  } else if constexpr (columns == 1) {
    prime_butterfly(v);
  } else {
    // Where the factors have none in common, Good and Thomas's order needs no twiddles.
    constexpr bool coprime = columns % least_prime<rows> != 0;
    constexpr int column_step = coprime ? rows : 1;
    constexpr int row_step = coprime ? 1 : 0;
    Points<Real, N> half;
    FFTLIFT_UNROLL
    for (int c = 0; c < columns; ++c) {
      Points<Real, rows> column;
      FFTLIFT_UNROLL
      for (int r = 0; r < rows; ++r) column[r] = v[(r * columns + c * column_step) % N];
      butterfly(column);
      FFTLIFT_UNROLL
      for (int r = 0; r < rows; ++r) half[r * columns + c] = column[r];
    }
    if constexpr (!coprime) rotate_from<columns, 0>(half);
    FFTLIFT_UNROLL
    for (int r = 0; r < rows; ++r) {
      Points<Real, columns> row;
      FFTLIFT_UNROLL
      for (int c = 0; c < columns; ++c) row[c] = half[r * columns + c];
      butterfly(row);
      FFTLIFT_UNROLL
      for (int c = 0; c < columns; ++c)
        v[c * rows + r] = row[(c * column_step + r * row_step) % columns];
    }
  }
}

// Multiplies point p by w^p. The table has w and, `stride` further on, w^4: products are cheaper
// than more loads, and from these two their error stays small.
template <class Real, int N>
FFTLIFT_INLINE void twiddle(Points<Real, N>& v, const Complex<Real>* table,
                            [[maybe_unused]] int stride) {
  Points<Real, N> w;
  w[1] = table[0];
  if constexpr (N > 4) w[4] = table[stride];
  FFTLIFT_UNROLL
  for (int p = 1; p < N; ++p) {
    const int step = p < 4 ? 1 : 4;
    if (p != step) w[p] = w[p - step] * w[step];
    v[p] = v[p] * w[p];
  }
}

}  // namespace fftlift
