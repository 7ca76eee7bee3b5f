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

  static const Stage<Real>& last_stage(const LineSteps<Real>& steps) {
    return steps.stages.first[steps.stages.count - 1];
  }
  static int blocks_at_once(const LineSteps<Real>& steps) {
    return steps.stages.count > 2 ? 1 : steps.stages.first->radix;
  }

  static void run_last(const LineSteps<Real>& steps, Value* block) {
    with_radix(last_stage(steps).radix, [&](auto r) {
      last<decltype(r)::value>(block, blocks_at_once(steps), steps.stages.first->span, steps.pitch);
    });
  }

  static void run_stages(const LineSteps<Real>& steps, Value* buffer) {
    if (steps.stages.count == 0) return;
    const Stage<Real>& first = *steps.stages.first;
    run_twiddled(first, buffer, steps.pitch, 1);
    for (int b = 0; steps.stages.count > 1 && b < first.radix; b += blocks_at_once(steps)) {
      run_middle(steps.stages, buffer + b * steps.pitch);
      run_last(steps, buffer + b * steps.pitch);
    }
  }

  // There are two stages at least.
  static void run_stages(const LineSteps<Real>& steps, const Columns& from, Columns to) {
    const Stage<Real>& first = *steps.stages.first;
    with_radix(first.radix, [&](auto r) { first_from<decltype(r)::value>(first, from, steps.pitch); });
    const int at_once = blocks_at_once(steps);
    for (int b = 0; b < first.radix; b += at_once, to.buffers += steps.pitch) {
      to.each([&](const Real* /*line*/, Value* block) { run_middle(steps.stages, block); });
      with_radix(last_stage(steps).radix, [&](auto r) {
        last_to<decltype(r)::value>(to, steps.places.first + b * first.span, at_once, first.span,
                                    steps.pitch);
      });
    }
  }
};

}  // namespace
}  // namespace fftlift
