// Dense complex lines of a length n = lanes m, each spread over the lanes by its own first stage:
// X(k + lanes l) = sum_j w^(lanes j l) w^(j k) sum_i w^(m i k) x(j + m i),  w^n = 1.
// The inner sums are one butterfly on vectors of neighbouring j. One transposition then gives lane
// k its own transform of length m, whose results lie side by side. That takes two loops fewer than
// transposing whole lines in and out, and a buffer no larger than one line.
//
// From about 128 numbers it is 1.1 to 1.8 times as fast.
#pragma once

#include "fft/lanes/stages.hpp"

namespace fftlift {
namespace {  // NOLINT(*-unnamed-namespace*,google-build-namespaces)

template <class Real>
struct Spread : Stages<Real> {
  using S = Stages<Real>;
  using V = Vectors<Real>;
  using typename V::Value;
  using typename V::Vector;
  using V::lanes;
  using V::near;

  static void transform(const LineSteps<Real>& steps, const Spreading<Real>& spreading,
                        const LineSet<Real>& lines, void* space) {
    auto* const buffers = static_cast<Value*>(space);
    const std::ptrdiff_t size = steps.slots / 2;
    Lookahead own_ahead;
    Lookahead& ahead = lines.ahead != nullptr ? *lines.ahead : own_ahead;
    for (std::ptrdiff_t outer = 0; outer < lines.outer; ++outer) {
      for (std::ptrdiff_t line = 0; line < lines.across; line += lines.groups) {
        const std::ptrdiff_t count =
            lines.across - line < lines.groups ? lines.across - line : lines.groups;
        if (lines.prefetches) {
          const int reals = steps.inputs.count * lanes;
          look_ahead(ahead, lines, {outer, line + lines.groups, count}, reals, reals,
                     steps.stages.count + 1);
        }
        const Real* const from =
            lines.from.first + outer * lines.from.outer + line * lines.from.across;
        Real* const to = lines.to.first + outer * lines.to.outer + line * lines.to.across;
        first_stage(steps, spreading, from, lines.from.across, count, buffers, ahead);
        if (steps.stages.count == 1) {
          S::run_last_to(steps, {to, 2 * lanes}, buffers, steps.places.first,
                         {count, lines.to.across, size, 0}, ahead);
          continue;
        }
        for (std::ptrdiff_t l = 0; l < count; ++l) {
          S::run_twiddled(*steps.stages.first, buffers + l * size, steps.pitch, 1, ahead);
          S::run_later_stages(steps, {to + l * lines.to.across, 2 * lanes, lanes},
                              buffers + l * size, ahead);
        }
      }
    }
  }

 private:
  FFTLIFT_LAYER static void first_stage(const LineSteps<Real>& steps,
                                        const Spreading<Real>& spreading, const Real* line,
                                        std::ptrdiff_t across, std::ptrdiff_t count, Value* buffer,
                                        Lookahead& ahead) {
    const std::ptrdiff_t m = steps.inputs.count / 2;
    const int* const slots = steps.inputs.first;
    const std::ptrdiff_t size = steps.slots / 2;
    // A backward butterfly is a forward one on x(-i).
    const std::ptrdiff_t stride = spreading.is_forward ? 2 * m : -2 * m;
    const std::ptrdiff_t to_second = spreading.is_forward ? 2 * m : 2 * m * (lanes - 1);
    for (; count > 0; --count, line += across, buffer += size) {
      const Real* w = spreading.twiddles;
      for (std::ptrdiff_t next = 0; next < m; next += lanes, w += 2 * lanes * lanes) {
        keep_ahead(ahead, lanes * sizeof(Value));
        const std::ptrdiff_t j = next + lanes < m ? next : m - lanes;
        const Real* from = line + 2 * j;
        Points<Vector, lanes> v;
        FFTLIFT_UNROLL
        for (int i = 0; i < lanes; ++i)
          v[i] = V::template load_interleaved<near>(
              i == 0 ? from : onward(from, i == 1 ? to_second : stride));
        butterfly(v);
        Vector re[lanes];  // NOLINT(*-avoid-c-arrays)
        Vector im[lanes];  // NOLINT(*-avoid-c-arrays)
        FFTLIFT_UNROLL
        for (int lane = 0; lane < lanes; ++lane) {
          const int k = number_in_lane<Real>(lane, lanes);
          const Value z =
              v[k] * Value{V::load(w + 2 * k * lanes), V::load(w + (2 * k + 1) * lanes)};
          re[lane] = z.re;
          im[lane] = z.im;
        }
        V::transpose_whole(re);
        V::transpose_whole(im);
        FFTLIFT_UNROLL
        for (int lane = 0; lane < lanes; ++lane) {
          Vector& slot = V::slot_at(buffer, slots[2 * (j + number_in_lane<Real>(lane, lanes))]);
          reinterpret_cast<Value&>(slot) = {re[lane], im[lane]};
        }
      }
    }
  }
};

}  // namespace
}  // namespace fftlift
