// Anderson's acceleration of t -> t': of the last few residuals t' - t, the combination with
// weights that sum to 1 and the least norm gives the next t as the same combination of the t'.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "solvers/contact/vector.hpp"

namespace fftlift::contact {

// NOLINTBEGIN(*-avoid-c-arrays): std::array is host-only.

// The small part of it. The pairs are kept in a ring.
struct Anderson {
  static constexpr int depth = 11;

  // Only differences are kept, in units of a typical bound. Their rounding shrinks as they do, so
  // single precision halves the traffic and costs no accuracy.
  struct alignas(8) Entry {
    float x, y;

    FFTLIFT_INLINE static Entry of(Vector value) {
      return {static_cast<float>(value.x), static_cast<float>(value.y)};
    }
    FFTLIFT_INLINE Vector value() const { return {x, y}; }
  };

  // The pairs of a warp's elements, each at a constant distance from the first.
  struct Tile {
    static constexpr int elements = 32;

    Entry residuals[depth][elements];  // Each is t' - t.
    Entry advances[depth][elements];   // t' less the t' before it.

    // These are for the CPU, whose vectors take several elements at once.
    void clear(int pair) {
      for (int e = 0; e < elements; ++e) residuals[pair][e] = advances[pair][e] = {};
    }
    // sums[j] += residuals[pair] . residuals[j]
    void add_products(int pair, int count, double* sums) const {
      constexpr int reals = 2 * elements;
      constexpr int apart = 8;  // So many sums need not wait for each other.
      const auto reals_of = [&](int j) { return reinterpret_cast<const float*>(residuals[j]); };
      double newest[reals];
      std::copy_n(reals_of(pair), reals, newest);
      for (int j = 0; j < count; ++j) {
        double parts[apart] = {};
        for (int r = 0; r < reals; r += apart) {
          for (int k = 0; k < apart; ++k) parts[k] += newest[r + k] * reals_of(j)[r + k];
        }
        for (int k = 0; k < apart / 2; ++k) parts[k] += parts[k + apart / 2];
        sums[j] += (parts[0] + parts[2]) + (parts[1] + parts[3]);
      }
    }
    std::array<Entry, elements> combined(const float* factors, int count) const {
      std::array<Entry, elements> sums{};
      constexpr std::size_t at_once = 16;  // Their sums fit in the registers.
      for (std::size_t first = 0; first < elements; first += at_once) {
        float parts[2 * at_once] = {};
        for (int j = 0; j < count; ++j) {
          const auto* const reals = reinterpret_cast<const float*>(&advances[j][first]);
          for (std::size_t r = 0; r < 2 * at_once; ++r) parts[r] += factors[j] * reals[r];
        }
        std::memcpy(&sums[first], parts, sizeof parts);
      }
      return sums;
    }
  };

  double gram[depth][depth];
  float weights[depth];  // The next t is t' less these times the advances.
  int kept;
  int slot;  // The next pair goes here.

  // The shift is one more element, where a force is given.
  Vector shift_image;
  Vector shift_residuals[depth];
  Vector shift_advances[depth];

  // The safeguard uses these.
  double best;
  int since_best, patience;

  FFTLIFT_INLINE void forget() { kept = slot = 0; }
  FFTLIFT_INLINE void hold_still() {
    for (float& weight : weights) weight = 0;
  }

  // Solves (gram + 1e-12 of its diagonal) a = 1 by L D L^T, with 0 for a slot that is empty. All
  // bounds are constant, so that a GPU keeps the factor in registers.
  FFTLIFT_INLINE void solve(double (&a)[depth]) const {
    double lower[depth][depth];
    double inverse[depth];
    FFTLIFT_UNROLL
    for (int i = 0; i < depth; ++i) {
      const double diagonal = i < kept ? gram[i][i] : 1;
      double pivot = diagonal * (1 + 1e-12);
      double scaled[depth];
      a[i] = i < kept ? 1 : 0;
      FFTLIFT_UNROLL
      for (int j = 0; j < i; ++j) {
        scaled[j] = i < kept ? gram[i][j] : 0;
        FFTLIFT_UNROLL
        for (int k = 0; k < j; ++k) scaled[j] -= scaled[k] * lower[j][k];
        lower[i][j] = scaled[j] * inverse[j];
        pivot -= scaled[j] * lower[i][j];
        a[i] -= lower[i][j] * a[j];
      }
      inverse[i] = 1 / std::fmax(pivot, 1e-13 * diagonal);
    }
    FFTLIFT_UNROLL
    for (int i = depth - 1; i >= 0; --i) {
      a[i] *= inverse[i];
      FFTLIFT_UNROLL
      for (int j = i + 1; j < depth; ++j) a[i] -= lower[j][i] * a[j];
    }
  }

  // A pair's advance counts with the sum of the weights of those before it.
  FFTLIFT_INLINE void weigh() {
    double a[depth];
    solve(a);
    double total = 0;
    double wrapped = 0;  // The slots from the next one on hold the oldest pairs.
    FFTLIFT_UNROLL
    for (int j = 0; j < depth; ++j) {
      total += a[j];
      wrapped += j >= slot ? a[j] : 0;
    }
    const double scale = 1 / total;
    if (!std::isfinite(scale * wrapped)) return hold_still();
    double earlier = wrapped;
    FFTLIFT_UNROLL
    for (int j = 0; j < depth; ++j) {
      if (j == slot) earlier = 0;
      weights[j] = static_cast<float>(earlier * scale);
      earlier += a[j];
    }
  }
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace fftlift::contact
