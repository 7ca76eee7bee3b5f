// The steps on a buffer of lines that make a complex transform into one of another kind.
#pragma once

#include "fft/lanes/convolutions.hpp"

namespace fftlift {
namespace {  // NOLINT(*-unnamed-namespace*,google-build-namespaces)

template <class Real>
struct Steps : Convolutions<Real> {
  using V = Vectors<Real>;
  using typename V::Value;
  using typename V::Vector;
  using V::lanes;

  static void run_mixes(Table<Mix<Real>> mixes, Vector* slots) {
    for (int i = 0; i < mixes.count; ++i) {
      const Mix<Real> mix = mixes.first[i];
      const Vector a = slots[mix.from_a];
      const Vector b = slots[mix.from_b];
      slots[mix.to_a] = a * mix.p + b * mix.q;
      slots[mix.to_b] = a * mix.r + b * mix.s;
    }
  }

  static void run_joins(Table<Join<Real>> joins, Real factor, Value* buffer, Lookahead& ahead) {
    for (int i = 0; i < joins.count; ++i) {
      keep_ahead(ahead, 2 * sizeof(Value));
      const Join<Real> join = joins.first[i];
      const Value a = buffer[join.a];
      const Value b = buffer[join.b];
      const Value even{a.re + b.re, a.im - b.im};
      const Value odd = turned(Value{a.re - b.re, a.im + b.im}, join.twiddle_re, join.twiddle_im);
      buffer[join.b] = {even.re * factor - odd.re, odd.im - even.im * factor};
      buffer[join.a] = {even.re * factor + odd.re, even.im * factor + odd.im};
    }
  }

  FFTLIFT_LAYER static void run_twiddles(const LineTwiddles<Real>& w, const int* slots,
                                         std::ptrdiff_t first_line, Value* buffer) {
    const std::ptrdiff_t below_step = (std::ptrdiff_t{1} << w.shift) - 1;
    for (std::ptrdiff_t k = 1; k < w.frequencies; ++k) {
      const std::ptrdiff_t power = w.step * first_line * k;
      const double* const coarse = w.coarse + 2 * (power >> w.shift);
      const double* const fine = w.fine + 2 * (power & below_step);
      const Value of_lanes{V::load(w.of_lanes + 2 * k * lanes),
                           V::load(w.of_lanes + (2 * k + 1) * lanes)};
      Vector& re = V::slot_at(buffer, slots[2 * k]);
      Vector& im = V::slot_at(buffer, slots[2 * k + 1]);
      const Value z = Value{re, im} *
                      turned(of_lanes, static_cast<Real>(coarse[0] * fine[0] - coarse[1] * fine[1]),
                             static_cast<Real>(coarse[0] * fine[1] + coarse[1] * fine[0]));
      re = z.re;
      im = z.im;
    }
  }

  // Runs all the steps between loading the inputs and storing the outputs.
  static void run_steps(const LineSteps<Real>& steps, Value* buffer, Lookahead& ahead) {
    auto* const slots = reinterpret_cast<Vector*>(buffer);
    for (int i = 0; i < steps.zeros.count; ++i) slots[steps.zeros.first[i]] = Vector{};
    run_mixes(steps.mixes_before, slots);
    run_joins(steps.joins_before, steps.join_factor, buffer, ahead);
    Convolutions<Real>::run_complex(steps, buffer, ahead);
    run_joins(steps.joins_after, steps.join_factor, buffer, ahead);
    run_mixes(steps.mixes_after, slots);
  }
};

}  // namespace
}  // namespace fftlift
