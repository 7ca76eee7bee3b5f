// The arithmetic on a buffer of lines. Every lane does the same, so nothing here shuffles but the
// first and last stages of lines that lie side by side, which read and write the caller's array.
//
// Dense lines are transposed into the buffer and out again, and any others are gathered. On an Ice
// Lake it makes no difference in which order the radices or the stores come, nor whether a block is
// wider than 256 bytes.
#pragma once

#include "fft/butterflies.hpp"
#include "fft/lanes/lookahead.hpp"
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

// Steps a pointer on, and hides its value. Otherwise the compiler keeps one for each number of a
// butterfly, and juggling those takes longer than the arithmetic.
template <class Number>
FFTLIFT_INLINE Number* onward(Number*& pointer, std::ptrdiff_t stride) {
  pointer += stride;
  asm volatile("" : "+r"(pointer));
  return pointer;
}

template <class Real>
struct Stages : Vectors<Real> {
  using V = Vectors<Real>;
  using typename V::Value;
  using typename V::Vector;
  using V::lanes;
  using V::near;

  // Interleaved complex lines that lie side by side, with a buffer for each vector of them. The
  // last vector may overlap the one before it.
  struct Columns {
    Real* first;
    std::ptrdiff_t along;
    std::ptrdiff_t count = lanes;
  };
  // The butterflies of one loop, and how far each is from the one before.
  struct Turns {
    std::ptrdiff_t count, in_array, in_buffer, in_table;
  };

  // The first butterfly of a stage has no twiddles.
  template <int R>
  static FFTLIFT_INLINE void store_twiddled(Points<Vector, R>& v, const Real* w, bool is_first,
                                            Value* to, std::ptrdiff_t stride) {
    *to = v[0];
    if (is_first) {
      FFTLIFT_UNROLL
      for (int k = 1; k < R; ++k) *onward(to, stride) = v[k];
      return;
    }
    FFTLIFT_UNROLL
    for (int k = 1; k < R; ++k) *onward(to, stride) = turned(v[k], w[2 * k - 2], w[2 * k - 1]);
  }

  template <int R>
  static FFTLIFT_INLINE Points<Vector, R> transformed(const Value* from) {
    Points<Vector, R> v;
    FFTLIFT_UNROLL
    for (int k = 0; k < R; ++k) v[k] = from[k];
    butterfly(v);
    return v;
  }

  // It works on `count` runs of R × span numbers.
  template <int R>
  FFTLIFT_LAYER static void twiddled(Stage<Real> stage, Value* first, std::ptrdiff_t stride,
                                     int count, Lookahead& ahead) {
    for (; count > 0; --count, first += R * stride) {
      const Real* w = stage.twiddles;
      for (Value* at = first; at < first + stage.span; ++at, w += 2 * (R - 1)) {
        keep_ahead(ahead, R * sizeof(Value));
        const Value* from = at;
        Points<Vector, R> v;
        FFTLIFT_UNROLL
        for (int k = 0; k < R; ++k) v[k] = k == 0 ? *from : *onward(from, stride);
        butterfly(v);
        store_twiddled(v, w, at == first, at, stride);
      }
    }
  }

  template <int R>
  FFTLIFT_LAYER static void last(Value* at, std::ptrdiff_t count, std::ptrdiff_t step,
                                 Lookahead& ahead) {
    for (; count > 0; --count, at += step) {
      keep_ahead(ahead, R * sizeof(Value));
      Points<Vector, R> v = transformed<R>(at);
      FFTLIFT_UNROLL
      for (int k = 0; k < R; ++k) at[k] = v[k];
    }
  }

  // `stride` is that between a butterfly's numbers in the array, and `pitch` in the buffer.
  template <int R>
  FFTLIFT_LAYER static void first_from(const Real* line, std::ptrdiff_t stride, Value* buffer,
                                       std::ptrdiff_t pitch, const Real* w, const Real* first_w,
                                       const Turns& turns, Lookahead& ahead) {
    for (std::ptrdiff_t left = turns.count; left > 0; --left) {
      keep_ahead(ahead, R * sizeof(Value));
      const Real* from = line;
      Points<Vector, R> v;
      FFTLIFT_UNROLL
      for (int k = 0; k < R; ++k)
        v[k] = V::template load_interleaved<near>(k == 0 ? from : onward(from, stride));
      butterfly(v);
      store_twiddled(v, w, w == first_w, buffer, pitch);
      line += turns.in_array;
      buffer += turns.in_buffer;
      w += turns.in_table;
    }
  }

  // A butterfly's outputs lie evenly apart, but for X(0) of a backward transform.
  template <int R>
  FFTLIFT_LAYER static void last_to(Real* line, std::ptrdiff_t along, const Value* buffer,
                                    const int* places, const Turns& turns, Lookahead& ahead) {
    const std::ptrdiff_t stride = (places[R - 1] - places[R - 2]) * along;
    for (std::ptrdiff_t left = turns.count; left > 0; --left) {
      keep_ahead(ahead, R * sizeof(Value));
      Points<Vector, R> v = transformed<R>(buffer);
      V::template store_interleaved<near>(line + places[0] * along, v[0]);
      Real* to = line + places[1] * along;
      FFTLIFT_UNROLL
      for (int k = 1; k < R; ++k)
        V::template store_interleaved<near>(k == 1 ? to : onward(to, stride), v[k]);
      line += turns.in_array;
      buffer += turns.in_buffer;
      places += turns.in_table;
    }
  }

  static void run_twiddled(const Stage<Real>& stage, Value* first, std::ptrdiff_t stride, int count,
                           Lookahead& ahead) {
    with_radix(stage.radix,
               [&](auto r) { twiddled<decltype(r)::value>(stage, first, stride, count, ahead); });
  }

  // All but the first and the last, on one block, which thus stays in the nearest cache.
  static void run_middle(const Table<Stage<Real>>& stages, Value* block, Lookahead& ahead) {
    for (const Stage<Real>* stage = stages.first + 1; stage->span > 1; ++stage)
      run_twiddled(*stage, block, stage->span, stage->runs, ahead);
  }

  static const Stage<Real>& last_stage(const LineSteps<Real>& steps) {
    return steps.stages.first[steps.stages.count - 1];
  }
  static int blocks_at_once(const LineSteps<Real>& steps) {
    return steps.stages.count > 2 ? 1 : steps.stages.first->radix;
  }

  // The last stage's butterflies on the blocks that are taken at once.
  static Turns last_turns(const LineSteps<Real>& steps) {
    const int radix = last_stage(steps).radix;
    if (steps.stages.count == 2) return {steps.stages.first->radix, 0, steps.pitch, radix};
    return {last_stage(steps).runs, 0, radix, radix};
  }

  static void run_last(const LineSteps<Real>& steps, Value* block, Lookahead& ahead) {
    const Turns turns = last_turns(steps);
    with_radix(last_stage(steps).radix, [&](auto r) {
      last<decltype(r)::value>(block, turns.count, turns.in_buffer, ahead);
    });
  }

  static void run_stages(const LineSteps<Real>& steps, Value* buffer, Lookahead& ahead) {
    if (steps.stages.count == 0) return;
    const Stage<Real>& first = *steps.stages.first;
    run_twiddled(first, buffer, steps.pitch, 1, ahead);
    for (int b = 0; steps.stages.count > 1 && b < first.radix; b += blocks_at_once(steps)) {
      run_middle(steps.stages, buffer + b * steps.pitch, ahead);
      run_last(steps, buffer + b * steps.pitch, ahead);
    }
  }

  // Calls visit(offset in the array, in the buffers, in the table, turns) for all butterflies of a
  // stage on all vectors of a block. A wide block is taken row by row, so that memory is touched in
  // long runs.
  template <class Visit>
  static FFTLIFT_INLINE void for_all(const LineSteps<Real>& steps, std::ptrdiff_t count,
                                     const Turns& down, Visit visit) {
    const std::ptrdiff_t size = steps.slots / 2;
    const std::ptrdiff_t whole = count / lanes;
    if (whole == 1) visit(0, 0, 0, down);
    for (std::ptrdiff_t turn = 0; whole > 1 && turn < down.count; ++turn)
      visit(turn * down.in_array, turn * down.in_buffer, turn * down.in_table,
            Turns{whole, 2 * lanes, size, 0});
    if (whole * lanes < count) visit(2 * (count - lanes), whole * size, 0, down);
  }

  // There are two stages at least.
  static void run_stages(const LineSteps<Real>& steps, const Columns& from, const Columns& to,
                         Value* buffers, Lookahead& ahead) {
    const Stage<Real>& first = *steps.stages.first;
    with_radix(first.radix, [&](auto r) {
      for_all(steps, from.count, {first.span, from.along, 1, 2 * (first.radix - 1)},
              [&](std::ptrdiff_t line, std::ptrdiff_t place, std::ptrdiff_t twiddle,
                  const Turns& turns) {
                first_from<decltype(r)::value>(
                    from.first + line, first.span * from.along, buffers + place, steps.pitch,
                    first.twiddles + twiddle, first.twiddles, turns, ahead);
              });
    });
    run_later_stages(steps, to, buffers, ahead);
  }

  // Runs the stages after the first. The last of them writes the lines.
  static void run_later_stages(const LineSteps<Real>& steps, const Columns& to, Value* buffers,
                               Lookahead& ahead) {
    const Stage<Real>& first = *steps.stages.first;
    const int* places = steps.places.first;
    for (int b = 0; b < first.radix;
         b += blocks_at_once(steps), buffers += steps.pitch, places += first.span) {
      for (std::ptrdiff_t vector = 0; steps.stages.count > 2 && vector * lanes < to.count; ++vector)
        run_middle(steps.stages, buffers + vector * (steps.slots / 2), ahead);
      for_all(
          steps, to.count, last_turns(steps),
          [&](std::ptrdiff_t line, std::ptrdiff_t place, std::ptrdiff_t entry, const Turns& turns) {
            run_last_to(steps, {to.first + line, to.along}, buffers + place, places + entry, turns,
                        ahead);
          });
    }
  }

  static FFTLIFT_INLINE void run_last_to(const LineSteps<Real>& steps, const Columns& to,
                                         const Value* buffer, const int* places, const Turns& turns,
                                         Lookahead& ahead) {
    with_radix(last_stage(steps).radix, [&](auto r) {
      last_to<decltype(r)::value>(to.first, to.along, buffer, places, turns, ahead);
    });
  }
};

}  // namespace
}  // namespace fftlift
