// A padded real convolution that one block of GPU threads does whole, or one thread of the host.
// It is the fused method of docs/methods.md with no pass through global memory: each row is reduced
// modulo z^length - i, and the frequencies stay in their scrambled order.
#pragma once

#include <cmath>
#include <cstdint>

#include "convolve/butterflies.hpp"
#include "device/kernel.hpp"
#include "layout/block_shape.hpp"

namespace fftlift {

// NOLINTBEGIN(bugprone-implicit-widening-*): 32 bits are enough here, and a GPU is faster.

// `Threads` is as in device/kernel.hpp. Grids have one or two components, one after the other.
// Every member ends with a barrier.
template <class Threads>
struct BlockConvolver {
  using Value = Complex<double>;

  BlockShape shape;
  Value* memory;  // Of `shape.memory_values()`: three tables, and then [y][component][x].

  FFTLIFT_OUTLINE void make_tables() const {
    const int nx = shape.x.length;
    Threads::each(2 * nx + shape.y.length, [&](int k) {
      const double turns = k < nx       ? k / (4.0 * nx)
                           : k < 2 * nx ? static_cast<double>(nx - k) / nx
                                        : static_cast<double>(2 * nx - k) / shape.y.length;
      memory[k] = {std::cos(2 * M_PI * turns), std::sin(2 * M_PI * turns)};
    });
    Threads::sync();
  }

  // From a kernel of `shape.kernel_width()` x `shape.y.length`, with offset 0 at half of each.
  FFTLIFT_OUTLINE void load(const double* kernel, Value* spectrum) const {
    const int nx = shape.x.length;
    const int ny = shape.y.length;
    const double scale = shape.scale();
    each_point(ny, [&](int place, int y, int x) {
      const double* const row = kernel + (y + ny / 2) % ny * 2 * nx;
      work()[place] = x < nx ? Value{row[nx + x], -row[x]} * weights()[x] * scale : Value{};
    });
    transform<true>(1, ny);
    Threads::each(shape.spectrum_values(), [&](int k) { spectrum[k] = work()[k]; });
    Threads::sync();
  }

  // The spectra of the pairs follow each other, the input varying fastest. If `symmetric`, the
  // third is not read.
  FFTLIFT_OUTLINE void apply(const Value* spectra, int components, bool symmetric, const double* in,
                             double* out) const {
    const int mx = shape.x.elements;
    const int my = shape.y.elements;
    const auto index_of = [=](int row, int x) {
      return (components == 1 ? row : (row & 1) * my + (row >> 1)) * mx + x;
    };
    Value* const values = work();
    const Value* const weight = weights();
    each_point(components * my, [=](int place, int row, int x) {
      values[place] = x < mx ? weight[x] * in[index_of(row, x)] : Value{};
    });
    transform<true>(components, my);
    multiply(spectra, components, symmetric);
    transform<false>(components, my);
    each_point(components * my, [=](int place, int row, int x) {
      if (x < mx) out[index_of(row, x)] = (values[place] * weight[x]).re;
    });
  }

 private:
  // Lines that lie `pitch` apart, each with its points `step` apart. Past `filled` they are zeros
  // to a forward transform, and unwanted from an inverse.
  struct Sweep {
    Value* values;
    const Value* roots;
    int length, lines, pitch, step, filled;
  };

  FFTLIFT_INLINE const Value* weights() const { return memory; }  // exp(i pi x / (2 length))
  FFTLIFT_INLINE Value* work() const { return memory + 2 * shape.x.length + shape.y.length; }

  template <class Task>
  FFTLIFT_INLINE void each_point(int rows, Task task) const {
    const int pitch = shape.pitch();
    Threads::each_in_rows(rows, pitch, [=](int row, int x) { task(row * pitch + x, row, x); });
    Threads::sync();
  }

  // From here on the data is conjugated, so that the inverse is the forward transform's transpose.
  FFTLIFT_INLINE void multiply(const Value* spectra, int components, bool symmetric) const {
    const int pitch = shape.pitch();
    const int size = shape.spectrum_values();
    Value* const values = work();
    if (components == 1) {
      return each_point(shape.y.length,
                        [=](int k, int, int) { values[k] = conjugate(values[k] * spectra[k]); });
    }
    each_point(shape.y.length, [=](int k, int y, int) {
      Value* const first = values + k + y * pitch;
      const Value xx = spectra[k];
      const Value xy = spectra[size + k];
      const Value yx = symmetric ? xy : spectra[2 * size + k];
      const Value yy = spectra[3 * size + k];
      const Value a = first[0];
      const Value b = first[pitch];
      first[0] = conjugate(a * xx + b * xy);
      first[pitch] = conjugate(a * yx + b * yy);
    });
  }

  template <bool Forward>
  FFTLIFT_OUTLINE void transform(int components, int rows) const {
    const int nx = shape.x.length;
    const int width = components * shape.pitch();
    for (int turn = 0; turn < 2; ++turn) {
      const bool along_x = (turn == 0) == Forward;
      const BlockAxis& axis = along_x ? shape.x : shape.y;
      Sweep sweep = along_x
                        ? Sweep{work(), memory + nx, nx, components * rows, shape.pitch(), 1, nx}
                        : Sweep{work(), memory + 2 * nx, axis.length, width, 1, width, rows};
      const int filled = sweep.filled;
      for (int k = 0; k < axis.stages; ++k) {
        const int s = Forward ? k : axis.stages - 1 - k;
        sweep.filled = s == 0 ? filled : axis.length;
        stage<Forward, 2>(axis.radix[s], sweep, axis.stride[s]);
        Threads::sync();
      }
    }
  }

  template <bool Forward, int Radix>
  FFTLIFT_INLINE static void stage(int radix, const Sweep& sweep, int stride) {
    if (radix == Radix) return stage_of<Forward, Radix>(sweep, stride);
    if constexpr (Radix < BlockAxis::most_radix) stage<Forward, Radix + 1>(radix, sweep, stride);
  }

  // Neighbouring threads take neighbouring lines, which lie in different banks.
  template <bool Forward, int Radix>
  FFTLIFT_INLINE static void stage_of(const Sweep sweep, int stride) {
    const int butterflies = sweep.length / Radix;
    const int groups = butterflies / stride;
    const int step = stride * sweep.step;
    const Divisor by_stride(stride);
    Threads::each_in_rows(butterflies, sweep.lines, [=](int j, int line) {
      const int group = by_stride.into(j);
      const int k = j - group * stride;
      const int position = group * stride * Radix + k;
      Value* const first = sweep.values + line * sweep.pitch + position * sweep.step;
      const auto is_filled = [&](int q) { return position + q * stride < sweep.filled; };
      Points<double, Radix> v;
      FFTLIFT_UNROLL
      for (int q = 0; q < Radix; ++q) v[q] = !Forward || is_filled(q) ? first[q * step] : Value{};
      if constexpr (Forward) butterfly(v);
      if (k > 0) {
        FFTLIFT_UNROLL
        for (int q = 1; q < Radix; ++q) v[q] = v[q] * sweep.roots[q * k * groups];
      }
      if constexpr (!Forward) butterfly(v);
      FFTLIFT_UNROLL
      for (int q = 0; q < Radix; ++q) {
        if (Forward || is_filled(q)) first[q * step] = v[q];
      }
    });
  }
};

// NOLINTEND(bugprone-implicit-widening-*)

}  // namespace fftlift
