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
    const int pitch = shape.pitch(1);
    const double scale = shape.scale();
    Value* const values = work();
    const Value* const weights = memory;
    Threads::each_in_rows(ny, Divisor(nx), [=](int y, int x) {
      const double* const row = kernel + (y + ny / 2 - (y + ny / 2 < ny ? 0 : ny)) * 2 * nx;
      values[y * pitch + x] = Value{row[nx + x], -row[x]} * weights[x] * scale;
    });
    Threads::sync();
    stages<true>(0, 0, 1, ny);
    Threads::each_in_rows(ny, Divisor(nx),
                          [=](int y, int x) { spectrum[y * nx + x] = values[y * pitch + x]; });
    Threads::sync();
  }

  // The spectra of the pairs follow each other, the input varying fastest. If `symmetric`, the
  // third is not read.
  FFTLIFT_INLINE void apply(const Value* spectra, int components, bool symmetric, const double* in,
                            double* out) const {
    outer_stage<true>(components, in);
    stages<true>(1, 1, components, shape.y.elements);
    components == 1 ? middle_stage<1>(spectra, true) : middle_stage<2>(spectra, symmetric);
    stages<false>(1, 1, components, shape.y.elements);
    outer_stage<false>(components, out);
  }

 private:
  // Parallel lines, each with its points `step` apart. Past `filled` they are zeros to a forward
  // transform, and unwanted from an inverse.
  struct Sweep {
    Value* values;
    const Value* roots;
    Divisor lines;
    int pitch, step, filled;
    int second, second_start;  // The second component's first line, and where that begins.

    FFTLIFT_INLINE Value* line(int index) const {
      return values + (index < second ? index * pitch : (index - second) * pitch + second_start);
    }
  };

  FFTLIFT_INLINE Value* work() const { return memory + shape.table_values(); }
  FFTLIFT_INLINE Sweep along_x(int components, int rows) const {
    const int nx = shape.x.length;
    return {work(), memory + nx, Divisor(components * rows), shape.pitch(components), 1, nx,
            rows,   nx};
  }
  FFTLIFT_INLINE Sweep along_y(int components, int rows) const {
    const int nx = shape.x.length;
    return {work(), memory + 2 * nx, Divisor(components * nx), 1, shape.pitch(components), rows, nx,
            nx};
  }

  template <int Radix = BlockAxis::most_radix, class Task>
  FFTLIFT_INLINE static void with_radix(int radix, Task task) {
    if (radix == Radix) return task(Points<double, Radix>{});
    if constexpr (Radix > 1) with_radix<Radix - 1>(radix, task);
  }
  template <int Radix>
  FFTLIFT_INLINE static void transform(Points<double, Radix>& v) {
    if constexpr (Radix > 1) butterfly(v);
  }
  // From the multiply on the data is conjugated, so that an inverse stage is the forward one's
  // transpose.
  template <bool Forward, int Radix>
  FFTLIFT_INLINE static void transform(Points<double, Radix>& v, const Value* roots, int turn) {
    if constexpr (Forward) transform(v);
    if (turn > 0) {
      FFTLIFT_UNROLL
      for (int q = 1; q < Radix; ++q) v[q] = v[q] * roots[q * turn];
    }
    if constexpr (!Forward) transform(v);
  }

  // All stages along x and y, but for some at either end. Neighbouring threads take neighbouring
  // lines, which lie in different banks.
  template <bool Forward>
  FFTLIFT_LAYER void stages(int spare_first, int spare_last, int components, int rows) const {
    const int end = shape.x.stages + shape.y.stages - spare_last;
    for (int turn = spare_first; turn < end; ++turn) {
      const int index = Forward ? turn : end - 1 - (turn - spare_first);
      const bool is_x = index < shape.x.stages;
      const int s = is_x ? index : index - shape.x.stages;
      const BlockAxis& axis = is_x ? shape.x : shape.y;
      const Sweep sweep = is_x ? along_x(components, rows) : along_y(components, rows);
      const Divisor stride = axis.stride[s];
      const int groups = axis.groups[s];
      const int filled = s == 0 ? sweep.filled : axis.length;
      const int step = stride.by() * sweep.step;
      with_radix(axis.radix[s], [&](auto zeros) {
        Threads::each_in_rows(groups * stride.by(), sweep.lines, [&](int j, int line) {
          auto v = zeros;
          const int group = stride.into(j);
          const int k = j - group * stride.by();
          const int position = group * stride.by() * v.size + k;
          Value* const points = sweep.line(line) + position * sweep.step;
          FFTLIFT_UNROLL
          for (int q = 0; q < v.size; ++q) {
            if (!Forward || position + q * stride.by() < filled) v[q] = points[q * step];
          }
          transform<Forward>(v, sweep.roots, k * groups);
          FFTLIFT_UNROLL
          for (int q = 0; q < v.size; ++q) {
            if (Forward || position + q * stride.by() < filled) points[q * step] = v[q];
          }
        });
      });
      Threads::sync();
    }
  }

  // The first stage along x has the grid on its other side, and the weights exp(i pi x / (2
  // length)).
  template <bool Forward, class Real>
  FFTLIFT_LAYER void outer_stage(int components, Real* grid) const {
    const Sweep sweep = along_x(components, shape.y.elements);
    const Divisor stride = shape.x.stride[0];
    const int mx = shape.x.elements;
    const Value* const weights = memory;
    with_radix(shape.x.radix[0], [&](auto zeros) {
      Threads::each_in_rows(sweep.lines.by(), stride, [&](int line, int k) {
        auto v = zeros;
        Value* const points = sweep.line(line);
        Real* const row = grid + line * mx;
        FFTLIFT_UNROLL
        for (int q = 0; q < v.size; ++q) {
          const int x = k + q * stride.by();
          v[q] = Forward ? weights[x] * (x < mx ? row[x] : 0) : points[x];
        }
        transform<Forward>(v, sweep.roots, k);
        FFTLIFT_UNROLL
        for (int q = 0; q < v.size; ++q) {
          const int x = k + q * stride.by();
          if constexpr (Forward) {
            points[x] = v[q];
          } else if (x < mx) {
            row[x] = (v[q] * weights[x]).re;
          }
        }
      });
    });
    Threads::sync();
  }

  // A load cannot pass a store, so those of a few points come first and wait for memory together.
  template <int Components, int Radix>
  FFTLIFT_INLINE void multiply(Points<double, Radix>& v, Value* second, int step,
                               const Value* spectra, bool symmetric) const {
    constexpr int batch = 3;
    const int nx = shape.x.length;
    const int size = shape.spectrum_values();
    FFTLIFT_UNROLL
    for (int first = 0; first < Radix; first += batch) {
      Points<double, batch> mixed;
      FFTLIFT_UNROLL
      for (int q = first; q < first + batch && q < Radix; ++q) {
        const Value* const xx = spectra + q * nx;
        const Value a = v[q];
        if constexpr (Components == 1) {
          v[q] = conjugate(a * *xx);
        } else {
          const Value b = second[q * step];
          const Value xy = xx[size];
          v[q] = conjugate(a * *xx + b * xy);
          mixed[q - first] = conjugate(a * (symmetric ? xy : xx[2 * size]) + b * xx[3 * size]);
        }
      }
      FFTLIFT_UNROLL
      for (int q = first; Components == 2 && q < first + batch && q < Radix; ++q)
        second[q * step] = mixed[q - first];
    }
  }

  // The last stage along y, the multiply, and the same stage back.
  template <int Components>
  FFTLIFT_LAYER void middle_stage(const Value* spectra, bool symmetric) const {
    const Sweep sweep = along_y(Components, shape.y.elements);
    const int last = shape.y.stages - 1;
    const int nx = shape.x.length;
    const int filled = last == 0 ? sweep.filled : shape.y.length;
    with_radix(shape.y.radix[last], [&](auto zeros) {
      Threads::each_in_rows(shape.y.groups[last], Divisor(nx), [&](int group, int x) {
        const int position = group * zeros.size;
        Value* const points = sweep.values + position * sweep.step + x;
        const auto forward = [&](const Value* from) {
          auto v = zeros;
          FFTLIFT_UNROLL
          for (int q = 0; q < v.size; ++q) {
            if (position + q < filled) v[q] = from[q * sweep.step];
          }
          transform(v);
          return v;
        };
        const auto store = [&](auto v, Value* to) {
          FFTLIFT_UNROLL
          for (int q = 0; q < v.size; ++q) to[q * sweep.step] = v[q];
        };
        // Registers hold one component at a time.
        Value* const second = points + nx;
        if constexpr (Components == 2) store(forward(second), second);
        auto v = forward(points);
        multiply<Components>(v, second, sweep.step, spectra + position * nx + x, symmetric);
        transform(v);
        store(v, points);
        if constexpr (Components == 2) {
          FFTLIFT_UNROLL
          for (int q = 0; q < v.size; ++q) v[q] = second[q * sweep.step];
          transform(v);
          store(v, second);
        }
      });
    });
    Threads::sync();
  }
};

// NOLINTEND(bugprone-implicit-widening-*)

}  // namespace fftlift
