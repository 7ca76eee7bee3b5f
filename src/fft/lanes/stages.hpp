// The arithmetic on a buffer of lines. Every lane does the same, so nothing here shuffles but the
// first and last stages of lines that lie side by side, which read and write the caller's array.
#pragma once

#include "fft/butterflies.hpp"
#include "fft/lanes/vectors.hpp"
#include "fft/line_steps.hpp"

namespace fftlift {
namespace {  // NOLINT(*-unnamed-namespace*,google-build-namespaces)

template <class Work>
FFTLIFT_INLINE void with_radix(int radix, Work work) {
#define FFTLIFT_CASE(r) \
  case r:               \
    return work(std::integral_constant<int, r>());
  switch (radix) {
    // clang-format off
    FFTLIFT_CASE(2) FFTLIFT_CASE(3) FFTLIFT_CASE(4) FFTLIFT_CASE(5) FFTLIFT_CASE(6) FFTLIFT_CASE(7)
    FFTLIFT_CASE(8) FFTLIFT_CASE(9) FFTLIFT_CASE(10) FFTLIFT_CASE(11) FFTLIFT_CASE(12)
    FFTLIFT_CASE(13) FFTLIFT_CASE(15) FFTLIFT_CASE(16)
    default: return;
      // clang-format on
  }
#undef FFTLIFT_CASE
}

template <class Real>
struct Stages : Vectors<Real> {
  using V = Vectors<Real>;
  using typename V::Value;
  using typename V::Vector;
  using V::lanes;
  using V::near;

  // Vectors of interleaved complex lines that lie side by side, each with a buffer. The last may
  // overlap the one before it.
  struct Columns {
    Real* first;
    std::ptrdiff_t along;
    std::ptrdiff_t last;  // Its offset.
    Value* buffers;
    std::ptrdiff_t buffer_values;
    std::ptrdiff_t ahead;  // How far on to prefetch, or 0.

    template <class Work>
    FFTLIFT_INLINE void each(Work work) const {
      Value* buffer = buffers;
      for (std::ptrdiff_t at = 0; at < last + 2 * lanes; at += 2 * lanes, buffer += buffer_values)
        work(first + (at < last ? at : last), buffer);
    }
  };

  template <int R>
  static FFTLIFT_INLINE void store_twiddled(Points<Vector, R>& v, const Real* twiddles, int j,
                                            Value* to, std::ptrdiff_t stride) {
    to[0] = v[0];
    if (j == 0) {
      FFTLIFT_UNROLL
      for (int k = 1; k < R; ++k) to[k * stride] = v[k];
      return;
    }
    const Real* const w = twiddles + 2 * (R - 1) * j;
    FFTLIFT_UNROLL
    for (int k = 1; k < R; ++k) to[k * stride] = turned(v[k], w[2 * k - 2], w[2 * k - 1]);
  }

  template <int R>
  static FFTLIFT_INLINE Points<Vector, R> transformed(const Value* from, std::ptrdiff_t stride) {
    Points<Vector, R> v;
    FFTLIFT_UNROLL
    for (int k = 0; k < R; ++k) v[k] = from[k * stride];
    butterfly(v);
    return v;
  }

  // On `count` runs of R × span numbers.
  template <int R>
  FFTLIFT_LAYER static void twiddled(Stage<Real> stage, Value* first, std::ptrdiff_t stride,
                                     int count) {
    for (; count > 0; --count, first += R * stride) {
      for (int j = 0; j < stage.span; ++j) {
        Points<Vector, R> v = transformed<R>(first + j, stride);
        store_twiddled(v, stage.twiddles, j, first + j, stride);
      }
    }
  }

  template <int R>
  FFTLIFT_LAYER static void last(Value* first, int blocks, int block, std::ptrdiff_t pitch) {
    for (; blocks > 0; --blocks, first += pitch) {
      for (Value* at = first; at < first + block; at += R) {
        Points<Vector, R> v = transformed<R>(at, 1);
        FFTLIFT_UNROLL
        for (int k = 0; k < R; ++k) at[k] = v[k];
      }
    }
  }

  template <int R>
  FFTLIFT_LAYER static void first_from(Stage<Real> stage, Columns columns, std::ptrdiff_t pitch) {
    const std::ptrdiff_t stride = stage.span * columns.along;
    for (int j = 0; j < stage.span; ++j) {
      columns.each([&](const Real* line, Value* buffer) {
        const Real* const from = line + j * columns.along;
        Points<Vector, R> v;
        FFTLIFT_UNROLL
        for (int k = 0; k < R; ++k) v[k] = V::template load_interleaved<near>(from + k * stride);
        for (int k = 0; columns.ahead != 0 && k < R; ++k) {
          for (int part = 0; part < 2 * lanes; part += 4 * near)
            __builtin_prefetch(from + k * stride + columns.ahead + part, 0, 2);
        }
        butterfly(v);
        store_twiddled(v, stage.twiddles, j, buffer + j, pitch);
      });
    }
  }

  template <int R>
  FFTLIFT_LAYER static void last_to(Columns columns, const int* places, int blocks, int block,
                                    std::ptrdiff_t pitch) {
    for (; blocks > 0; --blocks, columns.buffers += pitch) {
      for (int i = 0; i < block; i += R, places += R) {
        columns.each([&](Real* line, const Value* buffer) {
          Points<Vector, R> v = transformed<R>(buffer + i, 1);
          FFTLIFT_UNROLL
          for (int k = 0; k < R; ++k)
            V::template store_interleaved<near>(line + places[k] * columns.along, v[k]);
        });
      }
    }
  }

  static void run_twiddled(const Stage<Real>& stage, Value* first, std::ptrdiff_t stride,
                           int count) {
    with_radix(stage.radix, [&](auto r) { twiddled<decltype(r)::value>(stage, first, stride, count); });
  }

  // All but the first and the last, on one block, which thus stays in the nearest cache.
  static void run_middle(const Table<Stage<Real>>& stages, Value* block) {
    for (const Stage<Real>* stage = stages.first + 1; stage->span > 1; ++stage)
      run_twiddled(*stage, block, stage->span, stages.first->span / stage->span / stage->radix);
  }

  static void run_stages(const LineSteps<Real>& steps, Value* buffer) {
    if (steps.stages.count == 0) return;
    const Stage<Real>& first = *steps.stages.first;
    run_twiddled(first, buffer, steps.pitch, 1);
    const int at_once = steps.stages.count > 2 ? 1 : first.radix;
    for (int b = 0; steps.stages.count > 1 && b < first.radix; b += at_once) {
      Value* const block = buffer + b * steps.pitch;
      run_middle(steps.stages, block);
      with_radix(steps.stages.first[steps.stages.count - 1].radix, [&](auto r) {
        last<decltype(r)::value>(block, at_once, first.span, steps.pitch);
      });
    }
  }

  // There are two stages at least.
  static void run_stages(const LineSteps<Real>& steps, const Columns& from, Columns to) {
    const Stage<Real>& first = *steps.stages.first;
    with_radix(first.radix, [&](auto r) { first_from<decltype(r)::value>(first, from, steps.pitch); });
    const int at_once = steps.stages.count > 2 ? 1 : first.radix;
    for (int b = 0; b < first.radix; b += at_once, to.buffers += steps.pitch) {
      to.each([&](const Real* /*line*/, Value* block) { run_middle(steps.stages, block); });
      with_radix(steps.stages.first[steps.stages.count - 1].radix, [&](auto r) {
        last_to<decltype(r)::value>(to, steps.places.first + b * first.span, at_once, first.span,
                                    steps.pitch);
      });
    }
  }

  static void run_mixes(Table<Mix<Real>> mixes, Vector* slots) {
    for (int i = 0; i < mixes.count; ++i) {
      const Mix<Real> mix = mixes.first[i];
      const Vector a = slots[mix.from_a];
      const Vector b = slots[mix.from_b];
      slots[mix.to_a] = a * mix.p + b * mix.q;
      slots[mix.to_b] = a * mix.r + b * mix.s;
    }
  }

  FFTLIFT_LAYER static void run_joins(Table<Join<Real>> joins, Real factor, Value* buffer) {
    for (int i = 0; i < joins.count; ++i) {
      const Join<Real> join = joins.first[i];
      const Value a = buffer[join.a];
      const Value b = buffer[join.b];
      const Value even{a.re + b.re, a.im - b.im};
      const Value odd = turned(Value{a.re - b.re, a.im + b.im}, join.twiddle_re, join.twiddle_im);
      buffer[join.b] = {even.re * factor - odd.re, odd.im - even.im * factor};
      buffer[join.a] = {even.re * factor + odd.re, even.im * factor + odd.im};
    }
  }

  FFTLIFT_LAYER static void run_twiddles(const LineTwiddles<Real>& w, Table<int> outputs,
                                         std::ptrdiff_t first_line, Value* buffer) {
    const std::ptrdiff_t below_step = (std::ptrdiff_t{1} << w.shift) - 1;
    for (std::ptrdiff_t k = 1; 2 * k < outputs.count; ++k) {
      const std::ptrdiff_t power = w.step * first_line * k;
      const double* const coarse = w.coarse + 2 * (power >> w.shift);
      const double* const fine = w.fine + 2 * (power & below_step);
      const Value of_lanes{V::load(w.of_lanes + 2 * k * lanes),
                           V::load(w.of_lanes + (2 * k + 1) * lanes)};
      Value& z = buffer[outputs.first[2 * k] / 2];
      z = z * turned(of_lanes, static_cast<Real>(coarse[0] * fine[0] - coarse[1] * fine[1]),
                     static_cast<Real>(coarse[0] * fine[1] + coarse[1] * fine[0]));
    }
  }

  // All between the inputs and the outputs.
  static void run_steps(const LineSteps<Real>& steps, Value* buffer) {
    auto* const slots = reinterpret_cast<Vector*>(buffer);
    for (int i = 0; i < steps.zeros.count; ++i) slots[steps.zeros.first[i]] = Vector{};
    run_mixes(steps.mixes_before, slots);
    run_joins(steps.joins_before, steps.join_factor, buffer);
    run_stages(steps, buffer);
    run_joins(steps.joins_after, steps.join_factor, buffer);
    run_mixes(steps.mixes_after, slots);
  }
};

}  // namespace
}  // namespace fftlift
