// Convolutions of lines that are in their lanes already. The first stage leaves independent blocks,
// so each block is transformed, multiplied and transformed back while it is in the nearest cache.
#pragma once

#include "fft/lanes/stages.hpp"

namespace fftlift {
namespace {  // NOLINT(*-unnamed-namespace*,google-build-namespaces)

template <class Real>
struct Convolutions : Stages<Real> {
  using S = Stages<Real>;
  using typename S::Value;
  using typename S::Vector;
  using Steps = LineSteps<Real>;

  // Does a complex transform of any length, in the buffer.
  static void run_complex(const Steps& steps, Value* buffer, Lookahead& ahead) {
    steps.chirp.count == 0 ? S::run_stages(steps, buffer, ahead) : run_chirped(steps, buffer);
  }

  FFTLIFT_OUTLINE static void run_chirped(const Steps& steps, Value* buffer) {
    const Real* const c = steps.chirp.first;
    const std::ptrdiff_t n = steps.chirp.count / 2;
    for (std::ptrdiff_t j = 0; j < n; ++j) buffer[j] = turned(buffer[j], c[2 * j], c[2 * j + 1]);
    convolve_in_blocks(steps, {reinterpret_cast<Real*>(buffer), 1, static_cast<int>(n)},
                       {1, 1, {steps.chirp_spectrum}}, buffer);
    for (std::ptrdiff_t j = 0; j < n; ++j)
      buffer[j] = turned(Value{buffer[j].im, buffer[j].re}, c[2 * j], c[2 * j + 1]);
  }

  static void forward(const Steps& steps, const Column<Real>& from, void* to) {
    auto* const buffer = static_cast<Value*>(to);
    Lookahead none;
    if (keeps_order(steps)) {
      for (int i = 0; i < length_of(steps); ++i)
        buffer[i] = i < from.filled ? values_of(from)[i * from.along] : Value{};
      return run_complex(steps, buffer, none);
    }
    run_first<false>(steps, from, buffer, none);
    for_each_block(
        steps, [&](std::ptrdiff_t b) { run_block<false>(steps, buffer + b * steps.pitch, none); });
  }

  static void backward(const Steps& steps, void* from, const Column<Real>& to) {
    auto* const buffer = static_cast<Value*>(from);
    Lookahead none;
    if (keeps_order(steps)) {
      run_complex(steps, buffer, none);
      for (int i = 0; i < to.filled; ++i) values_of(to)[i * to.along] = buffer[i];
      return;
    }
    for_each_block(
        steps, [&](std::ptrdiff_t b) { run_block<true>(steps, buffer + b * steps.pitch, none); });
    run_first<true>(steps, to, buffer, none);
  }

  static void convolve(const Steps& steps, const Column<Real>& column, const Product<Real>& product,
                       void* space) {
    auto* const buffers = static_cast<Value*>(space);
    if (!keeps_order(steps)) return convolve_in_blocks(steps, column, product, buffers);
    const std::ptrdiff_t size = steps.slots / 2;
    for (int c = 0; c < product.inputs; ++c)
      forward(steps, component(column, c), buffers + c * size);
    multiply(product, 0, length_of(steps), buffers, size);
    for (int o = 0; o < product.outputs; ++o)
      backward(steps, buffers + o * size, component(column, o));
  }

 private:
  // Such a transform is its own transpose.
  static bool keeps_order(const Steps& steps) {
    return steps.stages.count < 2 || steps.chirp.count > 0;
  }
  static int length_of(const Steps& steps) { return steps.inputs.count / 2; }
  static Value* values_of(const Column<Real>& column) {
    return reinterpret_cast<Value*>(column.first);
  }
  static Column<Real> component(Column<Real> column, int c) {
    column.first += 2 * S::lanes * c * column.to_next_component;
    return column;
  }

  // A stage from a column into a buffer, or its transpose from the buffer into the column.
  template <int R, bool IsBack>
  FFTLIFT_LAYER static void between(Stage<Real> stage, Column<Real> column, Value* buffer,
                                    std::ptrdiff_t stride, int count, Lookahead& ahead) {
    const std::ptrdiff_t apart = stage.span * column.along;
    for (Value* numbers = values_of(column); count > 0;
         --count, numbers += R * apart, buffer += R * stride) {
      for (int j = 0; j < stage.span; ++j) {
        keep_ahead(ahead, R * sizeof(Value));
        Value* at = numbers + j * column.along;
        Value* own = buffer + j;
        const Value* const end = numbers + column.filled * column.along;
        const Real* const w = stage.twiddles + 2 * (R - 1) * j;
        Points<Vector, R> v;
        if constexpr (IsBack) {
          v[0] = *own;
          FFTLIFT_UNROLL
          for (int k = 1; k < R; ++k)
            v[k] = turned(*onward(own, stride), w[2 * k - 2], w[2 * k - 1]);
          butterfly(v);
          FFTLIFT_UNROLL
          for (int k = 0; k < R; ++k) {
            if (at >= end) break;
            *at = v[k];
            onward(at, apart);
          }
        } else {
          FFTLIFT_UNROLL
          for (int k = 0; k < R; ++k, onward(at, apart)) v[k] = at < end ? *at : Value{};
          butterfly(v);
          S::store_twiddled(v, w, j == 0, own, stride);
        }
      }
    }
  }

  template <bool IsBack, class... Arguments>
  static void run_between(const Stage<Real>& stage, Arguments&&... arguments) {
    with_radix(stage.radix,
               [&](auto r) { between<decltype(r)::value, IsBack>(stage, arguments...); });
  }

  template <bool IsBack>
  static void run_first(const Steps& steps, const Column<Real>& column, Value* buffer,
                        Lookahead& ahead) {
    run_between<IsBack>(*steps.stages.first, column, buffer, steps.pitch, 1, ahead);
  }

  // Runs the stages after the first, in one direction or the other.
  template <bool IsBack>
  static void run_block(const Steps& steps, Value* block, Lookahead& ahead) {
    if (IsBack) S::run_last(steps, block, ahead);
    const int length = steps.stages.first->span;
    for (int turn = 1; turn + 1 < steps.stages.count; ++turn) {
      const Stage<Real>& stage = steps.stages.first[IsBack ? steps.stages.count - 1 - turn : turn];
      run_between<IsBack>(stage, Column<Real>{reinterpret_cast<Real*>(block), 1, length}, block,
                          stage.span, stage.runs, ahead);
    }
    if (!IsBack) S::run_last(steps, block, ahead);
  }

  template <class Work>
  static void for_each_block(const Steps& steps, Work work) {
    for (int b = 0; b < steps.stages.first->radix; b += S::blocks_at_once(steps)) work(b);
  }

  static void convolve_in_blocks(const Steps& steps, const Column<Real>& column,
                                 const Product<Real>& product, Value* buffers) {
    const std::ptrdiff_t size = steps.slots / 2;
    const int length = steps.stages.first->span;
    Lookahead none;
    Lookahead& ahead = product.ahead != nullptr ? *product.ahead : none;
    for (int c = 0; c < product.inputs; ++c)
      run_first<false>(steps, component(column, c), buffers + c * size, ahead);
    for_each_block(steps, [&](std::ptrdiff_t b) {
      Value* const block = buffers + b * steps.pitch;
      for (int c = 0; c < product.inputs; ++c) run_block<false>(steps, block + c * size, ahead);
      for (std::ptrdiff_t more = 0; more < S::blocks_at_once(steps); ++more)
        multiply(product, (b + more) * length, length, block + more * steps.pitch, size);
      for (int o = 0; o < product.outputs; ++o) run_block<true>(steps, block + o * size, ahead);
    });
    for (int o = 0; o < product.outputs; ++o)
      run_first<true>(steps, component(column, o), buffers + o * size, ahead);
  }

  static const Value* spectrum_of(const Product<Real>& product, int pair) {
    return reinterpret_cast<const Value*>(product.spectra[pair]);
  }

  // With Components = 0, the product says how many there are.
  template <int Components>
  FFTLIFT_LAYER static void multiply_with(const Product<Real> product, std::ptrdiff_t first,
                                          int count, Value* numbers, std::ptrdiff_t size) {
    const int inputs = Components > 0 ? Components : product.inputs;
    const int outputs = Components > 0 ? Components : product.outputs;
    for (std::ptrdiff_t i = 0; i < count; ++i) {
      Points<Vector, Product<Real>::most_components> in{};
      for (int c = 0; c < inputs; ++c) in[c] = numbers[c * size + i];
      for (int o = 0; o < outputs; ++o) {
        Value sum = in[0] * spectrum_of(product, o * inputs)[first + i];
        for (int c = 1; c < inputs; ++c)
          sum = sum + in[c] * spectrum_of(product, o * inputs + c)[first + i];
        numbers[o * size + i] = {sum.im, sum.re};
      }
    }
  }
  template <class... Arguments>
  static void multiply(const Product<Real>& product, Arguments... arguments) {
    const int components = product.inputs == product.outputs ? product.inputs : 0;
    if (components == 1) return multiply_with<1>(product, arguments...);
    components == 2 ? multiply_with<2>(product, arguments...)
                    : multiply_with<0>(product, arguments...);
  }
};

}  // namespace
}  // namespace fftlift
