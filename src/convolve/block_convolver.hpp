// A padded real convolution that one block of GPU threads does whole.
// It is the fused method of line_pass.hpp with no pass through global memory: each row is reduced
// modulo z^length - i, and the frequencies stay in their scrambled order. The blocks of a cluster
// share out first the rows and then the columns.
#pragma once

#include <cmath>
#include <cstdint>

#include "device/kernel.hpp"
#include "fft/butterflies.hpp"
#include "layout/block_shape.hpp"

namespace fftlift {

// NOLINTBEGIN(bugprone-implicit-widening-*): 32 bits are enough here, and a GPU is faster.

// `Threads` is as in device/kernel.hpp. Grids have one or two components, one after the other.
// Every member ends with a barrier.
template <class Threads>
struct BlockConvolver {
  using Value = Complex<double>;
  using Cluster = typename Threads::Cluster;

  BlockShape shape;
  Value* tables;  // Weights, and roots along x and y. Each block has its own.
  Value* work;    // [y][component][x].
  // The work lies in each block's shared memory, or else in one array for the cluster.
  bool is_own_work;

  // These describe a spectrum, as in ConvolutionMethod::Needs.
  FFTLIFT_INLINE int spectrum_values() const { return shape.spectrum_values(); }
  FFTLIFT_INLINE double scale() const { return shape.scale(); }
  FFTLIFT_INLINE static int lanes() { return 1; }

  FFTLIFT_OUTLINE void make_tables() const {
    const int nx = shape.x.length;
    Threads::each(2 * nx + shape.y.length, [&](int k) {
      const double turns = k < nx       ? k / (4.0 * nx)
                           : k < 2 * nx ? static_cast<double>(nx - k) / nx
                                        : static_cast<double>(2 * nx - k) / shape.y.length;
      tables[k] = {std::cos(2 * M_PI * turns), std::sin(2 * M_PI * turns)};
    });
    Threads::sync();
  }

  // From a kernel of `shape.kernel_width()` x `shape.y.length`, with offset 0 at half of each.
  FFTLIFT_OUTLINE void load(const double* kernel, Value* spectrum) const {
    const int nx = shape.x.length;
    const int ny = shape.y.length;
    const int pitch = shape.pitch(1);
    const double factor = scale();
    Value* const values = work;
    const Value* const weights = tables;
    const Share rows = share_of(ny);
    Threads::each_in_rows(rows.count, Divisor(nx), [=](int own, int x) {
      const int y = rows.first + own;
      const double* const row = kernel + (y + ny / 2 - (y + ny / 2 < ny ? 0 : ny)) * 2 * nx;
      values[y * pitch + x] = Value{row[nx + x], -row[x]} * weights[x] * factor;
    });
    Threads::sync();
    stages<true>(0, 1, ny);
    const Share columns = share_of(nx);
    each_of(ny, columns.count, [=](int y, int own) {
      spectrum[y * nx + columns.first + own] = values[y * pitch + columns.first + own];
    });
    Cluster::sync();
  }

  // The spectra of the pairs follow each other, the input varying fastest. If `symmetric`, the
  // third is not read.
  FFTLIFT_INLINE void apply(const Value* spectra, int components, bool symmetric, const double* in,
                            double* out) const {
    outer_stage<true>(components, in);
    stages<true>(1, components, shape.y.elements);
    components == 1 ? middle_stage<1>(spectra, true) : middle_stage<2>(spectra, symmetric);
    stages<false>(1, components, shape.y.elements);
    outer_stage<false>(components, out);
  }

 private:
  // Parallel lines, each with its points `step` apart. Past `filled` they are zeros to a forward
  // transform, and unwanted from an inverse.
  struct Sweep {
    Value* values;
    const Value* roots;
    int lines, pitch, step, filled;
    int second, second_start;  // The second component's first line, and where that begins.

    FFTLIFT_INLINE Value* line(int index) const {
      return values + (index < second ? index * pitch : (index - second) * pitch + second_start);
    }
  };

  // This block's rows or columns.
  struct Share {
    int first, count, most;
  };
  FFTLIFT_INLINE static Share share_of(int all) {
    const int most = (all + (1 << Cluster::blocks_log2()) - 1) >> Cluster::blocks_log2();
    const int first = static_cast<int>(Cluster::rank()) * most;
    return {first, first + most <= all ? most : first < all ? all - first : 0, most};
  }
  template <class Task>
  FFTLIFT_INLINE static void each_of(int rows, int columns, Task task) {
    if (columns > 0) Threads::each_in_rows(rows, Divisor(columns), task);
  }

  FFTLIFT_INLINE Sweep along_x(int components, int rows) const {
    const int nx = shape.x.length;
    const int pitch = shape.pitch(components);
    const Share own = share_of(rows);
    return {
        work + own.first * pitch, tables + nx, components * own.count, pitch, 1, nx, own.count, nx};
  }
  FFTLIFT_INLINE Sweep along_y(int components, int rows) const {
    const int nx = shape.x.length;
    const Share own = share_of(nx);
    return {work + own.first,
            tables + 2 * nx,
            components * own.count,
            1,
            shape.pitch(components),
            rows,
            own.count,
            nx};
  }

  // Gives each point to the block that has its column, or back to the one that has its row.
  template <bool Forward>
  FFTLIFT_INLINE void hand_over(int components, int rows) const {
    if (Cluster::blocks_log2() == 0) return;
    const int nx = shape.x.length;
    const int pitch = shape.pitch(components);
    const Share ys = Forward ? share_of(rows) : Share{0, rows, 0};
    const Share xs = Forward ? Share{0, nx, 0} : share_of(nx);
    const Divisor by_block(share_of(Forward ? nx : rows).most);
    each_of(is_own_work ? ys.count : 0, xs.count, [&](int down, int across) {
      const int y = ys.first + down;
      const int x = xs.first + across;
      Value* const own = work + y * pitch + x;
      Value* const other = Cluster::in_block(own, by_block.into(Forward ? x : y));
      for (int c = 0; c < components; ++c) other[c * nx] = own[c * nx];
    });
    Cluster::sync();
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

  // Neighbouring threads take neighbouring lines, which lie in different banks.
  template <bool Forward, int Radix>
  FFTLIFT_INLINE static void stage(const Sweep& sweep, Divisor stride, int groups, int filled) {
    const int step = stride.by() * sweep.step;
    each_of(groups * stride.by(), sweep.lines, [&](int j, int line) {
      Points<double, Radix> v{};
      const int group = stride.into(j);
      const int k = j - group * stride.by();
      const int position = group * stride.by() * Radix + k;
      Value* const points = sweep.line(line) + position * sweep.step;
      FFTLIFT_UNROLL
      for (int q = 0; q < Radix; ++q) {
        if (!Forward || position + q * stride.by() < filled) v[q] = points[q * step];
      }
      transform<Forward>(v, sweep.roots, k * groups);
      FFTLIFT_UNROLL
      for (int q = 0; q < Radix; ++q) {
        if (Forward || position + q * stride.by() < filled) points[q * step] = v[q];
      }
    });
    Threads::sync();
  }

  // All stages along x and y, but for so many at either end.
  template <bool Forward>
  FFTLIFT_LAYER void stages(int spared, int components, int rows) const {
    for (int turn = 0; turn < 2; ++turn) {
      const bool is_x = (turn == 0) == Forward;
      const BlockAxis& axis = is_x ? shape.x : shape.y;
      const Sweep sweep = is_x ? along_x(components, rows) : along_y(components, rows);
      const int count = axis.stages - spared;
      for (int k = 0; k < count; ++k) {
        const int s = (is_x ? spared : 0) + (Forward ? k : count - 1 - k);
        const int filled = s == 0 ? sweep.filled : axis.length;
        with_radix(axis.radix[s], [&](auto zeros) {
          stage<Forward, decltype(zeros)::size>(sweep, axis.stride[s], axis.groups[s], filled);
        });
      }
      if (turn == 0) hand_over<Forward>(components, rows);
    }
  }

  // The first stage along x has the grid on its other side, and the weights exp(i pi x / (2
  // length)).
  template <bool Forward, class Real>
  FFTLIFT_LAYER void outer_stage(int components, Real* grid) const {
    const Sweep sweep = along_x(components, shape.y.elements);
    const Divisor stride = shape.x.stride[0];
    const int mx = shape.x.elements;
    const int my = shape.y.elements;
    const int first = share_of(my).first;
    const Value* const weights = tables;
    with_radix(shape.x.radix[0], [&](auto zeros) {
      Threads::each_in_rows(sweep.lines, stride, [&](int line, int k) {
        auto v = zeros;
        Value* const points = sweep.line(line);
        Real* const row =
            grid + (first + line + (line < sweep.second ? 0 : my - sweep.second)) * mx;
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
    Forward ? Threads::sync() : Cluster::sync();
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
    const int first = share_of(nx).first;
    const int filled = last == 0 ? sweep.filled : shape.y.length;
    with_radix(shape.y.radix[last], [&](auto zeros) {
      each_of(shape.y.groups[last], sweep.second, [&](int group, int x) {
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
        multiply<Components>(v, second, sweep.step, spectra + position * nx + first + x, symmetric);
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
