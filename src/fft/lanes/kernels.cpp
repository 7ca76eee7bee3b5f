// Transforms many lines at once, with one line in each lane of a vector. This file is compiled once
// for each instruction set, with FFTLIFT_VECTOR_BYTES and the name FFTLIFT_LANE_KERNELS.
//
// Lines reach the lanes in one of three ways. Lines that lie side by side are vectors already.
// Dense lines are transposed, a small square at a time. Any others are gathered number by number.
#include "fft/lanes/spread.hpp"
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
    LaneRunner runner(steps, lines, static_cast<Value*>(buffer));
    if (lines.across < lanes ||
        !(is_side_by_side(lines.from) || is_side_by_side(lines.to) || lines.twiddles.step != 0))
      return runner.run_apart();
    const std::ptrdiff_t block = lines.groups * lanes;
    for (std::ptrdiff_t outer = 0; outer < lines.outer; ++outer) {
      // A vector that straddles two lines of the cache takes twice as long to move, so the first
      // block of a long row ends where the others are aligned.
      const std::ptrdiff_t head = runner.lines_before_alignment(outer);
      for (std::ptrdiff_t line = 0, count = 0; line < lines.across; line += count) {
        count = line == 0 ? block + head : block;
        if (lines.across - line < count + lanes) count = lines.across - line;
        runner.run_block(outer, line, count);
      }
    }
  }

 private:
  // These say where each lane's line begins, counted from the first lane's.
  struct Starts {
    std::ptrdiff_t of_lane[lanes];  // NOLINT(*-avoid-c-arrays)
  };

  // One array, and the slots of its numbers.
  struct Side {
    Side(const LineArray<Real>& its_array, Table<int> its_slots)
        : array(its_array), slots(its_slots) {
      for (int l = 0; l < lanes; ++l) usual.of_lane[l] = l * array.across;
    }

    const LineArray<Real>& array;
    const Table<int> slots;
    const bool are_rows = is_dense(array) && slots.count >= run;
    Starts usual;
  };

  LaneRunner(const LineSteps<Real>& steps, const LineSet<Real>& lines, Value* buffers)
      : steps_(steps),
        lines_(lines),
        buffers_(buffers),
        in_(lines.from,
            {steps.inputs.first, steps.inputs.count - (lines.last_input.first != nullptr ? 2 : 0)}),
        out_(lines.to, steps.outputs),
        ahead_(lines.ahead != nullptr ? *lines.ahead : own_ahead_) {}

  static Real* start_of(const LineArray<Real>& array, std::ptrdiff_t outer, std::ptrdiff_t line) {
    return array.first + outer * array.outer + line * array.across;
  }

  std::ptrdiff_t lines_before_alignment(std::ptrdiff_t outer) const {
    const LineArray<Real>& to = lines_.to;
    if (lines_.across < (lines_.groups + 5) * lanes || lines_.twiddles.step != 0 ||
        !is_side_by_side(to) || to.along % lanes != 0)
      return 0;
    const auto reals = static_cast<std::ptrdiff_t>(
        -reinterpret_cast<std::uintptr_t>(start_of(to, outer, 0)) % sizeof(Vector) / sizeof(Real));
    return to.across == 1 ? reals : reals / 2;
  }

  // The lanes beyond the last line repeat it, and so raise no flags of their own.
  Starts starts_at_an_end(const LineArray<Real>& array, std::ptrdiff_t outer,
                          std::ptrdiff_t line) const {
    const Real* const first = start_of(array, outer, line);
    Starts starts;
    for (std::ptrdiff_t& start : starts.of_lane) {
      start = start_of(array, outer, line) - first;
      if (line + 1 < lines_.across) {
        ++line;
      } else if (outer + 1 < lines_.outer) {
        ++outer;
        line = 0;
      }
    }
    return starts;
  }

  void fetch_next(const Block& next, int loops) {
    if (lines_.prefetches)
      look_ahead(ahead_, lines_, next, in_.slots.count, out_.slots.count, loops);
  }
  int loops_in_buffer() const {
    return steps_.stages.count + (steps_.joins_before.count + steps_.joins_after.count > 0 ? 1 : 0);
  }

  // `slots` has that of every `Step`-th real number. The last square may overlap the one before.
  template <bool Stores, int Step, bool IsCut = false>
  FFTLIFT_LAYER static void move_rows(Real* first, const Starts& starts, int count,
                                      const int* slots, Value* buffer, Lookahead& ahead,
                                      std::ptrdiff_t to_next_vector = 0) {
    struct {
      Real* of_lane[lanes];  // NOLINT(*-avoid-c-arrays)
    } rows;
    FFTLIFT_UNROLL
    for (int l = 0; l < lanes; ++l) rows.of_lane[l] = first + starts.of_lane[l];
    const auto move_square = [&](std::ptrdiff_t i, std::ptrdiff_t at) {
      Vector v[run];  // NOLINT(*-avoid-c-arrays)
      FFTLIFT_UNROLL
      for (int l = 0; l < run; ++l) {
        v[l] = Stores ? V::slot_at(buffer, slots[(i + l) * Step])
                      : V::load_runs(rows.of_lane[l] + at, rows.of_lane[(l + run) % lanes] + at);
      }
      V::transpose(v);
      FFTLIFT_UNROLL
      for (int l = 0; l < run; ++l) {
        if constexpr (Stores) {
          V::store_runs(rows.of_lane[l] + at, rows.of_lane[(l + run) % lanes] + at, v[l]);
        } else {
          V::slot_at(buffer, slots[(i + l) * Step]) = v[l];
        }
      }
    };
    constexpr int at_once = IsCut ? lanes : 64 / sizeof(Real);
    std::ptrdiff_t i = 0;
    for (std::ptrdiff_t at = 0; i + at_once <= count;
         i += at_once, at += IsCut ? to_next_vector : at_once) {
      keep_ahead(ahead, at_once * sizeof(Vector));
      FFTLIFT_UNROLL
      for (int square = 0; square < at_once; square += run) move_square(i + square, at + square);
    }
    for (; !IsCut && i < count; i += run) {
      const std::ptrdiff_t at = i + run < count ? i : count - run;
      move_square(at, at);
    }
  }

  // Each complex number moves as one.
  template <bool Stores>
  FFTLIFT_LAYER static void move_pairs(const Side& side, Real* first, const Starts starts,
                                       Value* buffer) {
    const std::ptrdiff_t along = side.array.along;
    const Table<int> slots = side.slots;
    for (std::ptrdiff_t i = 0; 2 * i < slots.count; ++i) {
      Real* const at = first + i * along;
      Vector& re = V::slot_at(buffer, slots.first[2 * i]);
      Vector& im = V::slot_at(buffer, slots.first[2 * i + 1]);
      if constexpr (Stores) {
        const Value pairs = V::interleaved({re, im});
        V::scatter(at, starts.of_lane, pairs.re);
        V::scatter(at, starts.of_lane + lanes / 2, pairs.im);
      } else {
        const Value z =
            V::parted(V::gather(at, starts.of_lane), V::gather(at, starts.of_lane + lanes / 2));
        re = z.re;
        im = z.im;
      }
    }
  }

  template <bool Stores>
  FFTLIFT_OUTLINE void move_scattered(const Side& side, Real* first, const Starts& starts,
                                      Value* buffer) const {
    const LineArray<Real>& array = side.array;
    if (is_interleaved(array)) return move_pairs<Stores>(side, first, starts, buffer);
    const int count = side.slots.count / array.parts;
    for (int part = 0; part < array.parts; ++part) {
      if (part > 0) first += array.to_imaginary;
      const int* const slots = side.slots.first + part;
      if (array.to_next_vector != 0) {
        move_rows<Stores, 2, true>(first, starts, count, slots, buffer, ahead_,
                                   array.to_next_vector);
      } else if (array.parts == 2 && array.along == 1 && count >= run) {
        move_rows<Stores, 2>(first, starts, count, slots, buffer, ahead_);
      } else {
        for (std::ptrdiff_t i = 0; i < count; ++i) {
          Vector& slot = V::slot_at(buffer, slots[i * array.parts]);
          Vector v = Stores ? slot : Vector{};
          FFTLIFT_UNROLL
          for (int l = 0; l < lanes; ++l) {
            Real& theirs = first[starts.of_lane[l] + i * array.along];
            if constexpr (Stores) theirs = v[l];
            if constexpr (!Stores) v[l] = theirs;
          }
          if constexpr (!Stores) slot = v;
        }
      }
    }
  }

  template <bool Stores>
  void move_apart(const Side& side, std::ptrdiff_t outer, std::ptrdiff_t line,
                  Value* buffer) const {
    Starts at_an_end;
    const Starts& starts = line + lanes <= lines_.across
                               ? side.usual
                               : at_an_end = starts_at_an_end(side.array, outer, line);
    Real* const first = start_of(side.array, outer, line);
    side.are_rows
        ? move_rows<Stores, 1>(first, starts, side.slots.count, side.slots.first, buffer, ahead_)
        : move_scattered<Stores>(side, first, starts, buffer);
  }

  template <bool Stores>
  FFTLIFT_LAYER void move_side_by_side(const Side& side, Real* first, std::ptrdiff_t count) const {
    const LineArray<Real> array = side.array;
    const std::ptrdiff_t buffer_values = steps_.slots / 2;
    const auto each_vector = [&, slots = side.slots, &ahead = ahead_, buffers = buffers_](
                                 int parts, auto move) {
      const std::ptrdiff_t last = (count - lanes) * array.across;
      for (const int* slot = slots.first; slot < slots.first + slots.count;
           slot += parts, first += array.along) {
        keep_ahead(ahead, count * parts * std::ptrdiff_t{sizeof(Real)});
        const int re = slot[0];
        const int im = slot[parts - 1];
        Value* buffer = buffers;
        for (std::ptrdiff_t at = 0; at < last; at += lanes * array.across, buffer += buffer_values)
          move(first + at, V::slot_at(buffer, re), V::slot_at(buffer, im));
        move(first + last, V::slot_at(buffer, re), V::slot_at(buffer, im));
      }
    };
    const auto move_one = [](Real* at, Vector& slot) {
      if constexpr (Stores) V::store(at, slot);
      if constexpr (!Stores) slot = V::load(at);
    };
    if (array.parts == 1)
      return each_vector(1, [&](Real* at, Vector& re, Vector& /*same*/) { move_one(at, re); });
    if (!is_interleaved(array)) {
      return each_vector(2, [&](Real* at, Vector& re, Vector& im) {
        move_one(at, re);
        move_one(at + array.to_imaginary, im);
      });
    }
    each_vector(2, [](Real* at, Vector& re, Vector& im) {
      if constexpr (Stores) return V::store_interleaved(at, {re, im});
      const Value z = V::load_interleaved(at);
      re = z.re;
      im = z.im;
    });
  }

  void run_steps(std::ptrdiff_t outer, std::ptrdiff_t line, Value* buffer) const {
    if (lines_.last_input.first != nullptr)
      move_apart<false>({lines_.last_input, {in_.slots.first + in_.slots.count, 2}}, outer, line,
                        buffer);
    const LineTwiddles<Real>& w = lines_.twiddles;
    const auto twiddle = [&](Table<int> slots) {
      S::run_twiddles(w, slots.first, lines_.first_line + line, buffer);
    };
    if (w.step != 0 && w.are_on_inputs) twiddle(steps_.inputs);
    S::run_steps(steps_, buffer, ahead_);
    if (w.step != 0 && !w.are_on_inputs) twiddle(steps_.outputs);
  }

  void run_apart() {
    for (std::ptrdiff_t outer = 0, line = 0; outer < lines_.outer;) {
      fetch_next({outer, line + lanes, lanes}, loops_in_buffer() + 2);
      move_apart<false>(in_, outer, line, buffers_);
      run_steps(outer, line, buffers_);
      move_apart<true>(out_, outer, line, buffers_);
      for (line += lanes; line >= lines_.across; line -= lines_.across) ++outer;
    }
  }

  // The last vector of lines overlaps the one before it. So all are read before any is written.
  void run_block(std::ptrdiff_t outer, std::ptrdiff_t first, std::ptrdiff_t count) {
    const LineArray<Real>& from = lines_.from;
    const LineArray<Real>& to = lines_.to;
    const bool is_fused = steps_.places.count > 0 && steps_.stages.count > 1 &&
                          lines_.twiddles.step == 0 && is_interleaved(from) && is_interleaved(to) &&
                          from.across == 2 && to.across == 2;
    fetch_next({outer, first + count, count}, loops_in_buffer() + (is_fused ? 0 : 2));
    if (is_fused) {
      const auto columns_of = [&](const LineArray<Real>& array) {
        return typename S::Columns{start_of(array, outer, first), array.along, count};
      };
      return S::run_stages(steps_, columns_of(from), columns_of(to), buffers_, ahead_);
    }
    const auto each_vector = [&](auto work) {
      for (std::ptrdiff_t line = 0; line < count; line += lanes)
        work(first + (line + lanes < count ? line : count - lanes),
             buffers_ + line / lanes * (steps_.slots / 2));
    };
    if (is_side_by_side(from)) {
      move_side_by_side<false>(in_, start_of(from, outer, first), count);
    } else {
      each_vector([&](auto line, Value* buffer) { move_apart<false>(in_, outer, line, buffer); });
    }
    each_vector([&](auto line, Value* buffer) { run_steps(outer, line, buffer); });
    if (is_side_by_side(to))
      return move_side_by_side<true>(out_, start_of(to, outer, first), count);
    each_vector([&](auto line, Value* buffer) { move_apart<true>(out_, outer, line, buffer); });
  }

  const LineSteps<Real>& steps_;
  const LineSet<Real>& lines_;
  Value* const buffers_;
  const Side in_, out_;
  Lookahead own_ahead_;
  Lookahead& ahead_;
};

template <class Real>
constexpr KernelsIn<Real> entries{LaneRunner<Real>::transform, Spread<Real>::transform,
                                  Convolutions<Real>::forward, Convolutions<Real>::backward,
                                  Convolutions<Real>::convolve};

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
