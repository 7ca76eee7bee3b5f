// What one block of GPU threads does in a LinePass. It compiles for the host too.
#pragma once

#include <cstdint>

#include "device/kernel.hpp"
#include "fft/butterflies.hpp"
#include "layout/line_pass.hpp"

namespace fftlift {

// NOLINTBEGIN(bugprone-implicit-widening-*): within a line, 32 bits are enough and a GPU is faster.

template <class Real, class Threads>
class LineBlock {
 public:
  using Value = Complex<Real>;

  FFTLIFT_INLINE LineBlock(const LinePass& pass, unsigned block, void* shared)
      : pass_(pass), fft_(pass.fft), shared_(static_cast<Value*>(shared)) {
    const auto tiles = static_cast<unsigned>(pass.tiles());
    const auto outer_lines = static_cast<unsigned>(pass.outer_lines);
    first_line_ = static_cast<int>(block % tiles) << pass.lines_log2;
    outer_ = static_cast<int>(block / tiles % outer_lines);
    component_ = static_cast<int>(block / tiles / outer_lines);
  }

  FFTLIFT_INLINE void run() {
    const bool convolves = pass_.mode == LinePass::Mode::convolve;
    const bool mixes = convolves && pass_.inputs * pass_.outputs > 1;
    // Otherwise the last stage stays in registers, on its way to or from global memory.
    const int shared_stages = mixes ? fft_.stage_count : fft_.stage_count - 1;

    if (pass_.mode != LinePass::Mode::inverse) {
      for (int c = 0; c < (convolves ? pass_.inputs : 1); ++c) {
        for (int s = 0; s < shared_stages; ++s) stage<true>(s, c);
      }
    }
    if (mixes) {
      mix_components();
    } else if (fft_.last_log2 == 3) {
      last_stage<8>();
    } else {
      last_stage<16>();
    }
    if (pass_.mode != LinePass::Mode::forward) {
      for (int c = 0; c < (convolves ? pass_.outputs : 1); ++c) {
        for (int s = shared_stages - 1; s >= 0; --s) stage<false>(s, c);
      }
    }
  }

 private:
  // Calls task(line, j) for j below `count` on each of the block's lines.
  template <class Task>
  FFTLIFT_INLINE void on_lines(int count, Task task) const {
    Threads::each(count << pass_.lines_log2, [&](int t) {
      const int line = t & ((1 << pass_.lines_log2) - 1);
      if (first_line_ + line < pass_.inner_lines) task(line, t >> pass_.lines_log2);
    });
  }

  FFTLIFT_INLINE Value* place(int component, int line, int position) const {
    return shared_ +
           (component * pass_.places() + (fft_.spread(position) << pass_.lines_log2) + line);
  }

  template <class Element>
  FFTLIFT_INLINE Element* element(const Lines& lines, int component, int line, int index) const {
    return static_cast<Element*>(lines.data) +
           ((component_ + component) * lines.component + outer_ * lines.outer +
            (first_line_ + line) * lines.inner + index * lines.along);
  }

  FFTLIFT_INLINE const Value* table(int offset) const {
    return static_cast<const Value*>(pass_.tables) + offset;
  }

  FFTLIFT_INLINE const Value* spectrum(int pair, int line) const {
    return static_cast<const Value*>(pass_.spectrum) +
           ((std::int64_t{pair} * pass_.outer_lines + outer_) * pass_.inner_lines + first_line_ +
            line) *
               fft_.length;
  }

  template <bool Forward>
  FFTLIFT_INLINE void stage(int s, int component) const {
    if (!Forward || s > 0) Threads::sync();
    switch (fft_.stages[s].radix) {
      case 2:
        return stage_of<2, Forward>(s, component);
      case 3:
        return stage_of<3, Forward>(s, component);
      case 4:
        return stage_of<4, Forward>(s, component);
      case 5:
        return stage_of<5, Forward>(s, component);
      case 6:
        return stage_of<6, Forward>(s, component);
      case 7:
        return stage_of<7, Forward>(s, component);
      case 8:
        return stage_of<8, Forward>(s, component);
      case 9:
        return stage_of<9, Forward>(s, component);
      case 10:
        return stage_of<10, Forward>(s, component);
      case 12:
        return stage_of<12, Forward>(s, component);
      default:
        return stage_of<16, Forward>(s, component);
    }
  }

  // A butterfly writes where it has read, so one barrier between stages is enough. The first stage
  // has global memory on its other side.
  template <int Radix, bool Forward>
  FFTLIFT_INLINE void stage_of(int s, int component) const {
    const LineFft::Stage& stage = fft_.stages[s];
    const int step = fft_.spread(stage.stride) << pass_.lines_log2;
    on_lines(fft_.length / Radix, [&](int line, int j) {
      const auto group = static_cast<int>(static_cast<std::uint64_t>(j) * stage.reciprocal >> 31);
      const int k = j - group * stage.stride;
      Value* const first = place(component, line, group * stage.stride * Radix + k);
      Points<Real, Radix> v;
      if (Forward && s == 0) {
        load_line(v, component, line, j);
      } else {
        FFTLIFT_UNROLL
        for (int q = 0; q < Radix; ++q) v[q] = first[q * step];
      }
      if constexpr (Forward) butterfly(v);
      twiddle(v, table(stage.twiddles + k), stage.stride);
      if constexpr (!Forward) butterfly(v);
      if (!Forward && s == 0) {
        store_line(v, component, line, j);
      } else {
        FFTLIFT_UNROLL
        for (int q = 0; q < Radix; ++q) first[q * step] = v[q];
      }
    });
  }

  template <int Radix>
  FFTLIFT_INLINE void last_stage() const {
    const int butterflies = fft_.length / Radix;
    const int step = 1 << pass_.lines_log2;
    if (pass_.mode != LinePass::Mode::inverse) Threads::sync();
    on_lines(butterflies, [&](int line, int j) {
      Value* const first = place(0, line, j * Radix);
      Points<Real, Radix> v;
      if (pass_.mode == LinePass::Mode::inverse) {
        load_frequencies(v, line, j);
      } else {
        FFTLIFT_UNROLL
        for (int q = 0; q < Radix; ++q) v[q] = first[q * step];
        butterfly(v);
        if (pass_.mode == LinePass::Mode::forward) return store_frequencies(v, line, j);
        const Value* const kernel = spectrum(0, line) + j;
        FFTLIFT_UNROLL
        for (int q = 0; q < Radix; ++q) v[q] = conjugate(v[q] * kernel[q * butterflies]);
      }
      butterfly(v);
      FFTLIFT_UNROLL
      for (int q = 0; q < Radix; ++q) first[q * step] = v[q];
    });
  }

  // The multiply of a block kernel: a small matrix at each frequency.
  FFTLIFT_INLINE void mix_components() const {
    constexpr int most = 3;
    const int butterflies = fft_.length >> fft_.last_log2;
    Threads::sync();
    on_lines(fft_.length, [&](int line, int index) {
      const int position = (index % butterflies << fft_.last_log2) + index / butterflies;
      Points<Real, most> sums{};
      for (int c = 0; c < pass_.inputs; ++c) {
        const Value value = *place(c, line, position);
        FFTLIFT_UNROLL
        for (int o = 0; o < most; ++o) {
          if (o < pass_.outputs)
            sums[o] = sums[o] + value * spectrum(o * pass_.inputs + c, line)[index];
        }
      }
      FFTLIFT_UNROLL
      for (int o = 0; o < most; ++o) {
        if (o < pass_.outputs) *place(o, line, position) = conjugate(sums[o]);
      }
    });
  }

  // Calls move(value, element) for each point whose element, from `index` on, is in the line.
  template <class Element, int Radix, class Move>
  FFTLIFT_INLINE void on_elements(Points<Real, Radix>& v, const Lines& lines, int component,
                                  int line, int index, Move move) const {
    const int stride = fft_.length / Radix;
    if (index >= lines.count) return;
    auto* const first = element<Element>(lines, component, line, index);
    const std::int64_t step = stride * lines.along;
    FFTLIFT_UNROLL
    for (int q = 0; q < Radix; ++q) {
      if (index + q * stride < lines.count) move(v[q], first[q * step]);
    }
  }

  template <int Radix>
  FFTLIFT_INLINE void load_line(Points<Real, Radix>& v, int component, int line, int j) const {
    const Lines& from = pass_.from;
    const int upper = j + fft_.length;
    const auto twist = static_cast<Real>(pass_.twist);
    v = {};
    if (from.real) {
      on_elements<Real>(v, from, component, line, j, [](Value& to, Real x) { to.re = x; });
      on_elements<Real>(v, from, component, line, upper, [](Value& to, Real x) { to.im = x; });
    } else {
      on_elements<Value>(v, from, component, line, j, [](Value& to, Value z) { to = z; });
      on_elements<Value>(v, from, component, line, upper,
                         [&](Value& to, Value z) { to = to + times_i(z) * twist; });
    }
    weigh(v, j);
  }

  template <int Radix>
  FFTLIFT_INLINE void store_line(Points<Real, Radix>& v, int component, int line, int j) const {
    const Lines& to = pass_.to;
    const int upper = j + fft_.length;
    const auto twist = static_cast<Real>(pass_.twist);
    const auto put = [&](auto& target, auto value) {
      target = pass_.adds ? target + value : value;
    };
    weigh(v, j);
    if (to.real) {
      on_elements<Real>(v, to, component, line, j, [&](Value z, Real& x) { put(x, z.re); });
      on_elements<Real>(v, to, component, line, upper, [&](Value z, Real& x) { put(x, -z.im); });
    } else {
      on_elements<Value>(v, to, component, line, j,
                         [&](Value z, Value& x) { put(x, pass_.conjugates ? conjugate(z) : z); });
      on_elements<Value>(v, to, component, line, upper,
                         [&](Value z, Value& x) { put(x, times_i(z) * twist); });
    }
  }

  // Multiplies element n by exp(twist i pi n / (2 length)).
  template <int Radix>
  FFTLIFT_INLINE void weigh(Points<Real, Radix>& v, int j) const {
    if (pass_.twist == 0) return;
    const Value own = *table(fft_.weights + Radix + j);
    FFTLIFT_UNROLL
    for (int q = 0; q < Radix; ++q) {
      const Value weight = q == 0 ? own : own * *table(fft_.weights + q);
      v[q] = v[q] * (pass_.twist > 0 ? weight : conjugate(weight));
    }
  }

  // In global memory the last stage's digit leads, so a half spectrum is the start of a whole one.
  template <int Radix>
  FFTLIFT_INLINE void store_frequencies(Points<Real, Radix>& v, int line, int j) const {
    on_elements<Value>(v, pass_.to, 0, line, j, [](Value z, Value& to) { to = z; });
  }

  // A half spectrum stands for its mirror image too, except at its two ends.
  template <int Radix>
  FFTLIFT_INLINE void load_frequencies(Points<Real, Radix>& v, int line, int j) const {
    v = {};
    on_elements<Value>(v, pass_.from, 0, line, j, [](Value& to, Value z) { to = z; });
    if (j == 0 && pass_.from.count < fft_.length) {
      v[0] = v[0] * Real{0.5};
      v[Radix / 2] = v[Radix / 2] * Real{0.5};
    }
  }

  const LinePass& pass_;
  const LineFft& fft_;
  Value* const shared_;
  int first_line_;
  int outer_;
  int component_;
};

// NOLINTEND(bugprone-implicit-widening-*)

template <class Real>
struct LineKernel : LinePass, BlockBody {
  // This gives a thread twice the registers that a butterfly of 16 fills.
  static constexpr int least_resident_blocks = sizeof(double) / sizeof(Real);
  template <class Threads>
  using Block = LineBlock<Real, Threads>;
};
using LineKernels = InBothPrecisions<nullptr, LineKernel>;

}  // namespace fftlift
