// One block of threads solves a whole patch, from its influence coefficients to its results, and
// then takes the next from a queue. On the host a block is one thread.
#pragma once

#include <cstdint>

#include "convolve/block_convolver.hpp"
#include "solvers/contact/phases.hpp"

namespace fftlift::contact {

// NOLINTBEGIN(*-avoid-c-arrays): std::array is host-only.

// A patch as it travels. Its fields travel in the same buffer.
struct Job {
  Scalars scalars;  // The first, and then the last.
  Variant variant;
  BlockShape shape;
  double dx, dy, step;
  Elasticity elastic;
  Vector curvature;
  std::uint32_t offsets[field_count];  // 0 for a field that is absent.

  FFTLIFT_INLINE int components() const { return variant.has_friction() ? 2 : 1; }
  // What the transforms work on, best in shared memory.
  FFTLIFT_INLINE std::size_t transform_bytes() const {
    return static_cast<std::size_t>(shape.memory_values(components())) * sizeof(Complex<double>);
  }
};

// A patch's part of a block's memory.
struct PatchArrays {
  State state;
  Complex<double>* spectra[operator_count];
  double* kernel;
  Complex<double>* spare;  // For transforms that do not fit in shared memory.

  FFTLIFT_INLINE void place(const Job& job, Arena& arena) {
    const BlockShape& shape = job.shape;
    const std::int64_t pairs = job.variant.has_friction() ? 4 : 1;
    state.set_grid(shape.x.elements, shape.y.elements);
    state.variant = job.variant;
    state.place_normal(arena);
    for (int k = 0; k < operator_count; ++k) {
      const auto which = static_cast<Operator>(k);
      const std::int64_t own = components_of(which) == 1 ? 1 : 4;
      spectra[k] = arena.take<Complex<double>>(
          needs(job.variant, which) ? own * shape.spectrum_values() : 0);
    }
    spare = arena.take<Complex<double>>(shape.memory_values(job.components()));
    // Only set-up needs the kernel, and it needs none of friction's arrays.
    Arena overlaid = arena;
    kernel = overlaid.take<double>(pairs * shape.kernel_width() * shape.y.length);
    if (job.variant.has_friction()) state.place_friction(arena);
    if (overlaid.bytes > arena.bytes) arena = overlaid;
  }
};

// The start of a block's shared memory.
template <class Threads>
struct alignas(16) PatchSteps {
  Job job;
  Anderson anderson;
  PatchArrays arrays;
  BlockConvolver<Threads> convolver;
  unsigned drawn;

  // The part of a phase before its convolution number `wanted`, which it only notes. So a GPU's
  // kernel has one copy of the convolution, with no call.
  struct Part {
    const State& state;
    int wanted;
    int seen = 0;
    Operator which{};
    const double* in = nullptr;
    double* out = nullptr;

    template <class Body>
    FFTLIFT_INLINE void run() const {
      if (seen == wanted) Threads::run(body_on<Body>(state));
    }
    FFTLIFT_INLINE void apply(Operator by, const double* from, double* to) {
      if (seen++ != wanted) return;
      which = by;
      in = from;
      out = to;
    }
  };

  FFTLIFT_INLINE void perform(Phase phase) const {
    for (int wanted = 0;; ++wanted) {
      Part part{arrays.state, wanted};
      const Phases<Part> phases{part, arrays.state};
      phases.lead_in(phase);
      phases.perform(phase);
      if (part.seen == wanted) return;
      convolver.apply(arrays.spectra[static_cast<int>(part.which)], components_of(part.which),
                      is_symmetric(part.which), part.in, part.out);
    }
  }

  FFTLIFT_OUTLINE void set_up_operators() const {
    const BlockShape& shape = job.shape;
    const int size = shape.spectrum_values();
    const Centred centred{std::int64_t{shape.kernel_width()} * shape.y.length, shape.kernel_width(),
                          shape.y.length, arrays.kernel};
    Complex<double>* const influence = arrays.spectra[static_cast<int>(Operator::influence)];
    Complex<double>* const inverse = arrays.spectra[static_cast<int>(Operator::preconditioner)];
    convolver.make_tables();
    Threads::run(HalfSpaceKernel{centred, job.dx, job.dy, job.elastic.modulus()});
    convolver.load(arrays.kernel, influence);
    // M inverts the kernel's own spectrum. The period changes its sign in x, so it must end at 0.
    Threads::each_in_rows(shape.y.length, Divisor(shape.kernel_width()), [=](int y, int x) {
      const double across = static_cast<double>(x) / shape.x.length - 1;
      centred.values[y * centred.width + x] *= 1 - across * across;
    });
    Threads::sync();
    convolver.load(arrays.kernel, inverse);
    Threads::run(InvertSpectrum{size, inverse, shape.scale(), job.scalars.self_influence});

    for (int k = static_cast<int>(Operator::tangential); k < operator_count; ++k) {
      const auto which = static_cast<Operator>(k);
      if (!needs(job.variant, which)) continue;
      Threads::run(FrictionKernel{centred, which, job.variant.steady(), job.dx, job.dy, job.step,
                                  job.elastic});
      for (std::int64_t pair = 0; pair < 4; ++pair) {
        if (pair != 2 || !is_symmetric(which))
          convolver.load(arrays.kernel + pair * centred.count, arrays.spectra[k] + pair * size);
      }
    }
  }
};

// NOLINTEND(*-avoid-c-arrays)

template <class Threads>
class PatchBlock;

struct SolvePatches : PortableBlockBody {
  static constexpr int max_threads = 512;
  static constexpr int least_resident_blocks = 1;
  static constexpr std::size_t fixed_shared_bytes = sizeof(PatchSteps<HostThreads>);
  template <class Threads>
  using Block = PatchBlock<Threads>;

  int threads;
  std::int64_t block_count;
  std::size_t transform_bytes;  // Of shared memory.
  std::byte* buffer;
  Job* jobs;
  unsigned job_count;
  unsigned* drawn;
  std::byte* memory;
  std::size_t memory_bytes;  // For each block.

  std::int64_t blocks() const { return block_count; }
  std::size_t shared_bytes() const { return fixed_shared_bytes + transform_bytes; }
};

template <class Threads>
class PatchBlock {
 public:
  FFTLIFT_INLINE PatchBlock(const SolvePatches& queue, unsigned block, void* shared)
      : queue_(queue),
        memory_(queue.memory + block * queue.memory_bytes),
        steps_(*static_cast<PatchSteps<Threads>*>(shared)) {}

  FFTLIFT_INLINE void run() {
    for (;;) {
      Threads::each(1, [&](int) { steps_.drawn = Threads::draw(*queue_.drawn); });
      Threads::sync();
      if (steps_.drawn >= queue_.job_count) return;
      Job& job = queue_.jobs[steps_.drawn];
      copy(&steps_.job, &job, sizeof job);
      solve();
      copy(&job.scalars, &steps_.job.scalars, sizeof job.scalars);
    }
  }

 private:
  using AnyWord [[gnu::may_alias]] = std::uint32_t;

  FFTLIFT_OUTLINE static void copy(void* to, const void* from, std::size_t bytes) {
    Threads::each(static_cast<int>(bytes / 4), [=](int k) {
      static_cast<AnyWord*>(to)[k] = static_cast<const AnyWord*>(from)[k];
    });
    Threads::sync();
  }

  FFTLIFT_INLINE void move_fields(int first, int end) const {
    const State& state = steps_.arrays.state;
    for (int f = first; f < end; ++f) {
      if (steps_.job.offsets[f] == 0) continue;
      void* const packed = queue_.buffer + steps_.job.offsets[f];
      const std::size_t bytes = static_cast<std::size_t>(state.count) * element_bytes(f);
      f < input_count ? copy(state.place_of(f), packed, bytes)
                      : copy(packed, state.place_of(f), bytes);
    }
  }

  FFTLIFT_INLINE void place() const {
    PatchArrays& arrays = steps_.arrays;
    Arena arena{memory_};
    arrays.place(steps_.job, arena);
    arrays.state.s = &steps_.job.scalars;
    arrays.state.anderson = &steps_.anderson;
    const BlockShape& shape = steps_.job.shape;
    const bool fits = steps_.job.transform_bytes() <= queue_.transform_bytes;
    auto* const memory = fits ? reinterpret_cast<Complex<double>*>(&steps_ + 1) : arrays.spare;
    steps_.convolver = {shape, memory};
    // No convolution comes between the kernels that use it, and it has 4 mx (2 my - 1) numbers.
    if (steps_.job.variant.has_friction())
      arrays.state.place_trial(reinterpret_cast<double*>(memory + shape.table_values()));
  }

  FFTLIFT_INLINE void solve() const {
    const Job& job = steps_.job;
    const State& state = steps_.arrays.state;
    Threads::each(1, [&](int) { place(); });
    Threads::sync();
    steps_.set_up_operators();
    move_fields(0, input_count);
    if (job.offsets[given_gap] == 0) {
      Threads::run(HertzGap{state.count, state.width, state.height, job.dx, job.dy, job.curvature.x,
                            job.curvature.y, state.h});
    }
    // Each phase has a barrier before it names the next.
    for (Phase phase = Phase::start; phase != Phase::done; phase = job.scalars.next)
      steps_.perform(phase);
    move_fields(input_count, field_count);
  }

  const SolvePatches& queue_;
  std::byte* const memory_;
  PatchSteps<Threads>& steps_;
};

}  // namespace fftlift::contact
