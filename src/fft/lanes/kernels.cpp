// Transforms many lines at once, with one line in each lane of a vector. This file is compiled once
// for each instruction set, with FFTLIFT_VECTOR_BYTES and the name FFTLIFT_LANE_KERNELS.
//
// Lines reach the lanes in one of three ways. Lines that lie side by side are vectors already. Dense
// lines are transposed, a small square at a time. Any others are gathered number by number.
#include "fft/lanes/steps.hpp"

namespace fftlift {
namespace {

template <class Real>
class LaneRunner {
  using S = Steps<Real>;
  using V = Vectors<Real>;
  using Value = typename V::Value;
  using Vector = typename V::Vector;
  static constexpr int lanes = V::lanes;
  static constexpr int run = V::run;

 public:
  static void transform(const LineSteps<Real>& steps, const LineSet<Real>& lines, void* buffer) {
    const LaneRunner runner(steps, lines, static_cast<Value*>(buffer));
    if (lines.across < lanes ||
        !(is_side_by_side(lines.from) || is_side_by_side(lines.to) || lines.twiddles.step != 0))
      return runner.run_apart();
    const std::ptrdiff_t block = lines.groups * lanes;
    for (std::ptrdiff_t outer = 0; outer < lines.outer; ++outer) {
      for (std::ptrdiff_t line = 0, count = 0; line < lines.across; line += count) {
        count = lines.across - line < block + lanes ? lines.across - line : block;
        runner.run_block(outer, line, count);
      }
    }
  }

 private:
  // Where each lane's line begins.
  struct Starts {
    Real* of_lane[lanes];  // NOLINT(*-avoid-c-arrays)
  };

  LaneRunner(const LineSteps<Real>& steps, const LineSet<Real>& lines, Value* buffers)
      : steps_(steps),
        lines_(lines),
        buffers_(buffers),
        inputs_{steps.inputs.first,
                steps.inputs.count - (lines.last_input.first != nullptr ? 2 : 0)} {}

  static bool is_interleaved(const LineArray<Real>& array) {
    return array.parts == 2 && array.to_imaginary == 1;
  }
  static bool is_side_by_side(const LineArray<Real>& array) {
    return array.across == (is_interleaved(array) ? 2 : 1);
  }
  static Real* start_of(const LineArray<Real>& array, std::ptrdiff_t outer, std::ptrdiff_t line) {
    return array.first + outer * array.outer + line * array.across;
  }

  // The lanes beyond the last line repeat it, and so raise no flags of their own.
  Starts starts_of(const LineArray<Real>& array, std::ptrdiff_t outer, std::ptrdiff_t line) const {
    Starts starts;
    for (Real*& start : starts.of_lane) {
      start = start_of(array, outer, line);
      if (line + 1 < lines_.across) {
        ++line;
      } else if (outer + 1 < lines_.outer) {
        ++outer;
        line = 0;
      }
    }
    return starts;
  }

  // `slots` has that of every `Step`-th real number. The last square may overlap the one before.
  template <bool Stores, int Step, bool IsCut = false>
  FFTLIFT_LAYER static void move_rows(const Starts rows, std::ptrdiff_t offset, int count,
                                      const int* slots, Vector* buffer, std::ptrdiff_t ahead,
                                      std::ptrdiff_t to_next_vector = 0) {
    const auto move_square = [&](std::ptrdiff_t i) {
      const std::ptrdiff_t at = offset + (IsCut ? (i & -lanes) / lanes * to_next_vector + (i & (lanes - 1)) : i);
      Vector v[run];  // NOLINT(*-avoid-c-arrays)
      FFTLIFT_UNROLL
      for (int l = 0; l < run; ++l) {
        v[l] = Stores ? buffer[slots[(i + l) * Step]]
                      : V::load_runs(rows.of_lane[l] + at,
                                     rows.of_lane[(l + run) % lanes] + at);
      }
      V::transpose(v);
      FFTLIFT_UNROLL
      for (int l = 0; l < run; ++l) {
        if constexpr (Stores) {
          V::store_runs(rows.of_lane[l] + at, rows.of_lane[(l + run) % lanes] + at,
                        v[l]);
        } else {
          buffer[slots[(i + l) * Step]] = v[l];
        }
      }
    };
    constexpr int cache_line = 64 / sizeof(Real);
    std::ptrdiff_t i = 0;
    for (; i + cache_line <= count; i += cache_line) {
      if (ahead != 0) {
        FFTLIFT_UNROLL
        for (int l = 0; l < lanes; ++l) __builtin_prefetch(rows.of_lane[l] + ahead + i, 0, 2);
      }
      FFTLIFT_UNROLL
      for (int square = 0; square < cache_line; square += run) move_square(i + square);
    }
    for (; i < count; i += run) move_square(i + run < count ? i : count - run);
  }

  template <bool Stores>
  void move_apart(const LineArray<Real>& array, Table<int> slots, std::ptrdiff_t outer,
                  std::ptrdiff_t line, Value* values) const {
    const Starts starts = starts_of(array, outer, line);
    auto* const buffer = reinterpret_cast<Vector*>(values);
    const bool is_dense = array.parts == 1 ? array.along == 1 : is_interleaved(array) && array.along == 2;
    if (is_dense && slots.count >= run) {
      const bool is_new = !Stores || array.first != lines_.from.first;
      return move_rows<Stores, 1>(starts, 0, slots.count, slots.first, buffer,
                                  lines_.prefetches && is_new ? lanes * array.across : 0);
    }
    const int count = slots.count / array.parts;
    for (int part = 0; part < array.parts; ++part) {
      const std::ptrdiff_t offset = part * array.to_imaginary;
      if (array.to_next_vector != 0) {
        move_rows<Stores, 2, true>(starts, offset, count, slots.first + part, buffer, 0, array.to_next_vector);
        continue;
      }
      if (array.parts == 2 && array.along == 1 && count >= run) {
        move_rows<Stores, 2>(starts, offset, count, slots.first + part, buffer, 0);
        continue;
      }
      for (int i = 0; i < count; ++i) {
        Vector& slot = buffer[slots.first[i * array.parts + part]];
        Vector v = Stores ? slot : Vector{};
        FFTLIFT_UNROLL
        for (int l = 0; l < lanes; ++l) {
          Real& theirs = starts.of_lane[l][offset + i * array.along];
          if constexpr (Stores) theirs = v[l];
          if constexpr (!Stores) v[l] = theirs;
        }
        if constexpr (!Stores) slot = v;
      }
    }
  }

  template <bool Stores>
  FFTLIFT_LAYER void move_side_by_side(const LineArray<Real> array, Table<int> slots, Real* first,
                                       std::ptrdiff_t count) const {
    const std::ptrdiff_t buffer_slots = steps_.slots;
    const std::ptrdiff_t ahead = lines_.prefetches && !Stores ? count * array.across : 0;
    for (const int* slot = slots.first; slot < slots.first + slots.count;
         slot += array.parts, first += array.along) {
      auto* buffer = reinterpret_cast<Vector*>(buffers_);
      const int re = slot[0];
      const int im = slot[array.parts - 1];
      for (std::ptrdiff_t i = 0; i < ahead; i += 64 / sizeof(Real))
        __builtin_prefetch(first + ahead + i, 0, 2);
      for (std::ptrdiff_t line = 0; line < count; line += lanes, buffer += buffer_slots) {
        Real* const at = first + (line + lanes < count ? line : count - lanes) * array.across;
        if (is_interleaved(array) && Stores) {
          V::store_interleaved(at, {buffer[re], buffer[im]});
        } else if (is_interleaved(array)) {
          const Value z = V::load_interleaved(at);
          buffer[re] = z.re;
          buffer[im] = z.im;
        } else if (Stores) {
          V::store(at, buffer[re]);
          if (array.parts == 2) V::store(at + array.to_imaginary, buffer[im]);
        } else {
          buffer[re] = V::load(at);
          if (array.parts == 2) buffer[im] = V::load(at + array.to_imaginary);
        }
      }
    }
  }

  void run_steps(std::ptrdiff_t outer, std::ptrdiff_t line, Value* buffer) const {
    if (lines_.last_input.first != nullptr)
      move_apart<false>(lines_.last_input, {inputs_.first + inputs_.count, 2}, outer, line, buffer);
    const LineTwiddles<Real>& w = lines_.twiddles;
    const auto twiddle = [&](Table<int> slots) {
      S::run_twiddles(w, slots.first, lines_.first_line + line, reinterpret_cast<Vector*>(buffer));
    };
    if (w.step != 0 && w.are_on_inputs) twiddle(steps_.inputs);
    S::run_steps(steps_, buffer);
    if (w.step != 0 && !w.are_on_inputs) twiddle(steps_.outputs);
  }

  void run_apart() const {
    for (std::ptrdiff_t outer = 0, line = 0; outer < lines_.outer;) {
      move_apart<false>(lines_.from, inputs_, outer, line, buffers_);
      run_steps(outer, line, buffers_);
      move_apart<true>(lines_.to, steps_.outputs, outer, line, buffers_);
      for (line += lanes; line >= lines_.across; line -= lines_.across) ++outer;
    }
  }

  // The last vector of lines overlaps the one before it. So all are read before any is written.
  void run_block(std::ptrdiff_t outer, std::ptrdiff_t first, std::ptrdiff_t count) const {
    const LineArray<Real>& from = lines_.from;
    const LineArray<Real>& to = lines_.to;
    if (steps_.places.count > 0 && steps_.stages.count > 1 && lines_.twiddles.step == 0 &&
        is_interleaved(from) && is_interleaved(to) && from.across == 2 && to.across == 2) {
      const auto columns_of = [&](const LineArray<Real>& array) {
        return typename S::Columns{start_of(array, outer, first), array.along,
                                   2 * (count - lanes),           buffers_,
                                   steps_.slots / 2,              lines_.prefetches ? 2 * count : 0};
      };
      return S::run_stages(steps_, columns_of(from), columns_of(to));
    }
    const auto each_vector = [&](auto work) {
      for (std::ptrdiff_t line = 0; line < count; line += lanes)
        work(first + (line + lanes < count ? line : count - lanes),
             buffers_ + line / lanes * (steps_.slots / 2));
    };
    if (is_side_by_side(from)) {
      move_side_by_side<false>(from, inputs_, start_of(from, outer, first), count);
    } else {
      each_vector([&](auto line, Value* in) { move_apart<false>(from, inputs_, outer, line, in); });
    }
    each_vector([&](auto line, Value* buffer) { run_steps(outer, line, buffer); });
    if (is_side_by_side(to))
      return move_side_by_side<true>(to, steps_.outputs, start_of(to, outer, first), count);
    each_vector(
        [&](auto line, Value* out) { move_apart<true>(to, steps_.outputs, outer, line, out); });
  }

  const LineSteps<Real>& steps_;
  const LineSet<Real>& lines_;
  Value* const buffers_;
  const Table<int> inputs_;  // Those that come from `from`.
};

template <class Real>
constexpr KernelsIn<Real> entries{LaneRunner<Real>::transform, Convolutions<Real>::forward,
                                     Convolutions<Real>::backward, Convolutions<Real>::convolve};

#if defined(__x86_64__) && !defined(__AVX512F__)
constexpr int registers = 16;
#else
constexpr int registers = 32;
#endif

}  // namespace

extern const LaneKernels FFTLIFT_LANE_KERNELS;
const LaneKernels FFTLIFT_LANE_KERNELS{FFTLIFT_VECTOR_BYTES, registers, entries<float>,
                                       entries<double>};

}  // namespace fftlift
