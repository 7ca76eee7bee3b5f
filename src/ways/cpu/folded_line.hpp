// What a single long line needs besides 1-D transforms.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "base/crew.hpp"
#include "base/numbers.hpp"
#include "fft/roots.hpp"
#include "problem/problem.hpp"

namespace fftlift {

template <class Real>
struct ComplexLine {
  Real* first;
  std::ptrdiff_t stride, to_imaginary;

  template <class As = Real>
  Complex<As> get(std::ptrdiff_t k) const {
    return {first[k * stride], first[k * stride + to_imaginary]};
  }
  template <class From>
  void set(std::ptrdiff_t k, Complex<From> value) const {
    first[k * stride] = static_cast<Real>(value.re);
    first[k * stride + to_imaginary] = static_cast<Real>(value.im);
  }
};

// With X the spectrum of 2 n reals, Z that of their pairs, and w the 2n-th root of 1 with the
// transform's sign:
//   r2c: 2 X(k) = Z(k) + conj Z(n - k) - i w^k (Z(k) - conj Z(n - k)),  Z(n) = Z(0)
//   c2r:   Z(k) = X(k) + conj X(n - k) + i w^k (X(k) - conj X(n - k))
template <class Real>
void join_halves(ShareOut share_out, Kind kind, ComplexLine<Real> from, ComplexLine<Real> to,
                 std::ptrdiff_t n, const RootTables<double>& w) {
  constexpr std::ptrdiff_t pairs_in_piece = 2048;
  const double factor = kind == Kind::r2c ? 0.5 : 1;
  const double odd_factor = kind == Kind::r2c ? -0.5 : 1;
  const auto join_ends = [&] {
    const Complex<Real> zeroth = from.get(0);
    if (kind == Kind::r2c) {
      to.set(0, Complex<Real>{zeroth.re + zeroth.im, 0});
      to.set(n, Complex<Real>{zeroth.re - zeroth.im, 0});
    } else {
      // As in FFTW, the imaginary parts of X(0) and X(n) do not count.
      to.set(0, Complex<Real>{zeroth.re + from.get(n).re, zeroth.re - from.get(n).re});
    }
  };
  share_out(divide_up(n / 2, pairs_in_piece), [&](std::int64_t piece, int /*worker*/) {
    if (piece == 0) join_ends();
    const std::ptrdiff_t last = std::min(n / 2, (piece + 1) * pairs_in_piece);
    for (std::ptrdiff_t k = piece * pairs_in_piece + 1; k <= last; ++k) {
      const auto a = from.template get<double>(k);
      const auto b = conjugate(from.template get<double>(n - k));
      const auto even = (a + b) * factor;
      const auto odd = times_i(w[k] * (a - b)) * odd_factor;
      to.set(k, even + odd);
      to.set(n - k, conjugate(even - odd));
    }
  });
}

// Tiles go through the stack, since rows that lie a power of two apart share a set of the cache.
template <class Real>
void transpose_squares(ShareOut share_out, ComplexLine<Real> matrix, std::ptrdiff_t n,
                       std::ptrdiff_t squares) {
  constexpr std::ptrdiff_t tile = 256 / sizeof(Complex<Real>);
  share_out(divide_up(n, tile) * squares, [&](std::int64_t piece, int /*worker*/) {
    const auto for_each_in_tile = [&](std::ptrdiff_t top, std::ptrdiff_t left, auto visit) {
      const std::ptrdiff_t corner = (top * squares + piece % squares) * n + left;
      for (std::ptrdiff_t i = 0; i < std::min(tile, n - top); ++i) {
        for (std::ptrdiff_t j = 0; j < std::min(tile, n - left); ++j)
          visit(corner + i * squares * n + j, static_cast<std::size_t>(i),
                static_cast<std::size_t>(j));
      }
    };
    std::array<std::array<Complex<Real>, tile>, tile> held{};
    const std::ptrdiff_t near = piece / squares * tile;
    for (std::ptrdiff_t far = near; far < n; far += tile) {
      for_each_in_tile(near, far, [&](auto at, auto i, auto j) { held[i][j] = matrix.get(at); });
      for_each_in_tile(far, near, [&](auto at, auto i, auto j) {
        const Complex<Real> mirrored = matrix.get(at);
        matrix.set(at, std::exchange(held[j][i], mirrored));
      });
      if (far == near) continue;
      for_each_in_tile(near, far, [&](auto at, auto i, auto j) { matrix.set(at, held[i][j]); });
    }
  });
}

}  // namespace fftlift
