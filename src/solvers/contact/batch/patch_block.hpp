// One block of threads solves a whole patch, from its influence coefficients to its results, and
// then takes the next from a queue. On the host a block is one thread. Where
// a few patches would leave a GPU idle, the others of a cluster help it to convolve, which changes
// no bit.
//
// A launch has a slice of time, so that no kernel holds the GPU for long. When that is over, each
// block leaves its patch between two phases, and the next launch goes on with it.
//
// A block's size depends on its patch alone, and with it the order of the sums. It convolves in
// shared memory up to about 3,400 elements on an H100, and in the cache beyond. Its preconditioner
// inverts the spectrum of the kernel itself, tapered to 0 in x. Clusters have 4 or 8 blocks, and
// need Hopper or later. The kernel makes no calls within an iteration: inside a call each memory
// access costs two more instructions, which makes it 1.4 times slower.
#pragma once

#include <cstdint>

#include "convolve/block_convolver.hpp"
#include "solvers/contact/phases.hpp"

namespace fftlift::contact {

// NOLINTBEGIN(*-avoid-c-arrays): std::array is host-only.

// A patch as it travels. Its fields travel in the same buffer.
struct Job {
  Scalars scalars;  // They hold the start on the way in, and the result on the way out.
  Variant variant;
  BlockShape shape;
  Compliance compliance;
  Vector curvature;
  std::uint32_t offsets[field_count];  // 0 for a field that is absent.

  FFTLIFT_INLINE int components() const { return variant.has_friction() ? 2 : 1; }
  // Returns how much of `room` the patch would fill. The tables come first, and then the transforms
  // if they fit, or else the trial tractions. Transforms and trial tractions are never needed at
  // once, so they share their memory, and the transforms are the larger.
  FFTLIFT_INLINE std::size_t shared_bytes_within(std::size_t room,
                                                 bool with_transforms = true) const {
    const std::size_t tables =
        static_cast<std::size_t>(shape.table_values()) * sizeof(Complex<double>);
    const std::size_t transforms =
        static_cast<std::size_t>(shape.work_values(components())) * sizeof(Complex<double>);
    const std::size_t trial =
        static_cast<std::size_t>(State::trial_numbers(shape.x.elements, shape.y.elements)) *
        sizeof(double);
    if (with_transforms && tables + transforms <= room) return tables + transforms;
    return variant.has_friction() && tables + trial <= room ? tables + trial : tables;
  }
};

// The complex numbers that a patch's convolver needs.
struct ConvolverRoom {
  std::int64_t spectrum, work;
};

// What a block that has left a patch keeps of its shared memory. It begins the block's memory.
struct Bookmark {
  static constexpr unsigned none = ~0U;

  unsigned job;
  Searches searches;
};

// A patch's part of a block's memory.
struct PatchArrays {
  State state;
  Complex<double>* spectra[operator_count];
  double* kernel;
  Complex<double>* spare;  // Transforms that do not fit in shared memory work here.

  FFTLIFT_INLINE void place(const Job& job, ConvolverRoom room, Arena& arena) {
    const BlockShape& shape = job.shape;
    const std::int64_t pairs = job.variant.has_friction() ? 4 : 1;
    state.set_grid(shape.x.elements, shape.y.elements);
    state.variant = job.variant;
    arena.take<Bookmark>(1);
    state.place_normal(arena, state.count);
    for (int k = 0; k < operator_count; ++k) {
      const auto which = static_cast<Operator>(k);
      const std::int64_t own = components_of(which) == 1 ? 1 : 4;
      spectra[k] = arena.take<Complex<double>>(needs(job.variant, which) ? own * room.spectrum : 0);
    }
    spare = arena.take<Complex<double>>(room.work);
    // Only set-up needs the kernel, and it needs none of friction's arrays.
    Arena overlaid = arena;
    kernel = overlaid.take<double>(pairs * shape.kernel_width() * shape.y.length);
    if (job.variant.has_friction()) state.place_friction(arena, state.count);
    if (job.variant.has_laws) state.place_laws(arena, state.count);
    if (overlaid.bytes > arena.bytes) arena = overlaid;
  }
};

// The start of a block's shared memory.
template <class Threads, class Convolver>
struct alignas(16) PatchSteps {
  using Cluster = typename Threads::Cluster;

  Job job;
  Searches searches;
  PatchArrays arrays;
  Convolver convolver;
  std::int64_t deadline;
  // This is the block's own memory. Kept here, it and the next member take no register.
  std::byte* memory;
  unsigned drawn;
  unsigned told[2];

  // The part of a phase before its convolution number `wanted`, which it only notes. So a GPU's
  // kernel has one copy of the convolution, with no call.
  struct Part {
    const State& state;
    int wanted;
    int seen = 0;
    bool has_run = false;
    Operator which{};
    const double* in = nullptr;
    double* out = nullptr;

    template <class Body>
    FFTLIFT_INLINE void run() {
      has_run |= seen == wanted;
      if (seen == wanted && Cluster::rank() == 0) Threads::run(body_on<Body>(state));
    }
    FFTLIFT_INLINE void apply(Operator by, const double* from, double* to) {
      if (seen++ != wanted) return;
      which = by;
      in = from;
      out = to;
    }
  };

  // The phase is read anew from shared memory for each part. Otherwise all that follows from it is
  // worked out once, and takes the registers that the convolution needs.
  FFTLIFT_INLINE void perform(const unsigned& told_phase) const {
    for (int wanted = 0;; ++wanted) {
      const auto phase = static_cast<Phase>(told_phase);
      Part part{arrays.state, wanted};
      const Phases<Part> phases{part, arrays.state};
      phases.lead_in(lead_in_of(phase));
      if (part.seen <= wanted) phases.perform(phase);
      if (part.seen == wanted) return;
      if (part.has_run && Cluster::blocks_log2() > 0) Cluster::sync();
      convolver.apply(arrays.spectra[static_cast<int>(part.which)], components_of(part.which),
                      is_symmetric(part.which), part.in, part.out);
    }
  }

  // M inverts the kernel's own spectrum. A GPU's period changes its sign in x, so the kernel is
  // tapered to 0 there.
  FFTLIFT_INLINE void set_up_preconditioner(Centred centred) const {
    const BlockShape& shape = job.shape;
    Complex<double>* const inverse = arrays.spectra[static_cast<int>(Operator::preconditioner)];
    Cluster::each_in_rows(shape.y.length, Divisor(shape.kernel_width()), [=](int y, int x) {
      const double across = static_cast<double>(x) / shape.x.length - 1;
      centred.values[y * centred.width + x] *= 1 - across * across;
    });
    Cluster::sync();
    convolver.load(arrays.kernel, inverse);
    Cluster::run(InvertSpectrum{convolver.spectrum_values(), &inverse->re, convolver.scale(),
                                job.scalars.self_influence, convolver.lanes()});
  }

  FFTLIFT_OUTLINE void set_up_operators() const {
    const BlockShape& shape = job.shape;
    const int size = convolver.spectrum_values();
    const Centred centred{std::int64_t{shape.kernel_width()} * shape.y.length, shape.kernel_width(),
                          shape.y.length, arrays.kernel};
    Complex<double>* const influence = arrays.spectra[static_cast<int>(Operator::influence)];
    const Compliance& compliance = job.compliance;
    Cluster::run(
        HalfSpaceKernel{centred, compliance.dx, compliance.dy, compliance.elastic.modulus()});
    convolver.load(arrays.kernel, influence);
    if (!job.variant.holds_pressure) set_up_preconditioner(centred);
    for_each_friction_kernel(job.variant, compliance, centred, [&](const FrictionKernel& kernel) {
      Cluster::run(kernel);
      Complex<double>* const spectra = arrays.spectra[static_cast<int>(kernel.which)];
      for (std::int64_t pair = 0; pair < 4; ++pair) {
        if (pair != 2 || !is_symmetric(kernel.which))
          convolver.load(arrays.kernel + pair * centred.count, spectra + pair * size);
      }
    });
  }
};

// NOLINTEND(*-avoid-c-arrays)

template <class Threads, class Queue>
class PatchBlock;

struct SolvePatches : PortableBlockBody {
  static constexpr int max_threads = 512;
  static constexpr int least_resident_blocks = 1;
  static constexpr std::size_t fixed_shared_bytes =
      sizeof(PatchSteps<HostThreads, BlockConvolver<HostThreads>>);
  template <class Threads>
  using Block = PatchBlock<Threads, SolvePatches>;
  template <class Threads>
  using Convolver = BlockConvolver<Threads>;

  int threads;
  std::int64_t block_count;
  unsigned cluster;
  std::size_t more_shared_bytes;
  std::byte* buffer;
  Job* jobs;
  unsigned job_count;
  unsigned* drawn;
  std::byte* memory;
  std::size_t memory_bytes;  // Each cluster has this much.
  std::int64_t slice;        // In the ticks of Threads.
  bool goes_on;              // With what the launch before it has left.

  std::int64_t blocks() const { return block_count; }
  std::size_t shared_bytes() const { return fixed_shared_bytes + more_shared_bytes; }

  FFTLIFT_INLINE static ConvolverRoom room_for(const Job& job) {
    return {job.shape.spectrum_values(), job.shape.work_values(job.components())};
  }
  // `work` is in shared memory, or else it is `spare`.
  template <class Threads>
  FFTLIFT_INLINE static Convolver<Threads> convolver_for(const Job& job, Complex<double>* tables,
                                                         Complex<double>* work,
                                                         Complex<double>* spare) {
    return {job.shape, tables, work, work != spare};
  }
};

template <class Threads, class Queue>
class PatchBlock {
 public:
  using Cluster = typename Threads::Cluster;

  using Steps = PatchSteps<Threads, typename Queue::template Convolver<Threads>>;
  static_assert(sizeof(Steps) <= Queue::fixed_shared_bytes);

  FFTLIFT_INLINE PatchBlock(const Queue& queue, unsigned block, void* shared)
      : queue_(queue), steps_(*static_cast<Steps*>(shared)) {
    Threads::each(1, [&](int) {
      steps_.memory = queue.memory + (block >> Cluster::blocks_log2()) * queue.memory_bytes;
    });
  }

  FFTLIFT_INLINE void run() {
    Cluster::sync();  // All blocks have started.
    unsigned drawn = from_leader([&] {
      steps_.deadline = Threads::ticks() + queue_.slice;
      const unsigned left = queue_.goes_on ? bookmark().job : Bookmark::none;
      bookmark().job = Bookmark::none;
      return left != Bookmark::none ? left : Threads::draw(*queue_.drawn);
    });
    while (drawn < queue_.job_count) {
      Threads::each(1, [&](int) { steps_.drawn = drawn; });
      copy<Threads>(&steps_.job, &queue_.jobs[drawn], sizeof(Job));
      const bool is_done = solve();
      Job& job = queue_.jobs[steps_.drawn];
      if (Cluster::rank() == 0) {
        copy<Threads>(&job.scalars, &steps_.job.scalars, sizeof job.scalars);
        if (!is_done) copy<Threads>(&bookmark().searches, &steps_.searches, sizeof(Searches));
      }
      drawn = from_leader([&] {
        if (!is_done) bookmark().job = steps_.drawn;
        return !is_done || is_late() ? Bookmark::none : Threads::draw(*queue_.drawn);
      });
    }
  }

 private:
  using AnyWord [[gnu::may_alias]] = std::uint32_t;

  FFTLIFT_INLINE Bookmark& bookmark() const { return *reinterpret_cast<Bookmark*>(steps_.memory); }
  FFTLIFT_INLINE bool is_late() const { return Threads::ticks() > steps_.deadline; }

  // With a barrier. Two places take turns, since a block may be slow to read.
  template <class Find>
  FFTLIFT_INLINE const unsigned& from_leader(Find find) {
    unsigned& told = steps_.told[turn_ ^= 1];
    Cluster::each(1, [&](int) {
      const unsigned found = find();
      for (int block = 0; block < 1 << Cluster::blocks_log2(); ++block)
        *Cluster::in_block(&told, block) = found;
    });
    Cluster::sync();
    return told;
  }

  template <class Copiers>
  FFTLIFT_INLINE static void copy(void* to, const void* from, std::size_t bytes) {
    Copiers::each(static_cast<int>(bytes / 4), [=](int k) {
      static_cast<AnyWord*>(to)[k] = static_cast<const AnyWord*>(from)[k];
    });
    Copiers::sync();
  }

  FFTLIFT_INLINE void move_fields(int first, int end) const {
    const State& state = steps_.arrays.state;
    for (int f = first; f < end; ++f) {
      if (steps_.job.offsets[f] == 0) continue;
      void* const packed = queue_.buffer + steps_.job.offsets[f];
      const std::size_t bytes = static_cast<std::size_t>(state.count) * element_bytes(f);
      void* const own = state.place_of(f);
      copy<Cluster>(f < input_count ? own : packed, f < input_count ? packed : own, bytes);
    }
  }

  FFTLIFT_INLINE void place() const {
    PatchArrays& arrays = steps_.arrays;
    Arena arena{steps_.memory};
    arrays.place(steps_.job, queue_.room_for(steps_.job), arena);
    arrays.state.s = &steps_.job.scalars;
    arrays.state.searches = &steps_.searches;
    const Job& job = steps_.job;
    auto* const tables = reinterpret_cast<Complex<double>*>(&steps_ + 1);
    const auto place_for = [&](bool transforms) {
      const bool fits = job.shared_bytes_within(SIZE_MAX, transforms) <= queue_.more_shared_bytes;
      return fits ? tables + job.shape.table_values() : arrays.spare;
    };
    steps_.convolver =
        queue_.template convolver_for<Threads>(job, tables, place_for(true), arrays.spare);
    if (job.variant.has_friction())
      arrays.state.place_trial(reinterpret_cast<double*>(place_for(false)));
  }

  FFTLIFT_INLINE void set_up() const {
    const Job& job = steps_.job;
    const State& state = steps_.arrays.state;
    steps_.set_up_operators();
    move_fields(0, input_count);
    if (job.offsets[given_gap] != 0) return;
    Cluster::run(HertzGap{state.count, state.width, state.height, job.compliance.dx,
                          job.compliance.dy, job.curvature.x, job.curvature.y, state.gap});
  }

  // Returns false if the slice has ended first.
  FFTLIFT_INLINE bool solve() {
    constexpr unsigned late = ~0U;
    const Scalars& scalars = steps_.job.scalars;
    Threads::each(1, [&](int) { place(); });
    Threads::sync();
    steps_.convolver.make_tables();
    scalars.next == Phase::start
        ? set_up()
        : copy<Threads>(&steps_.searches, &bookmark().searches, sizeof(Searches));
    for (bool may_stop = false;; may_stop = true) {
      const unsigned& phase = from_leader([&] {
        return may_stop && scalars.next != Phase::done && is_late()
                   ? late
                   : static_cast<unsigned>(scalars.next);
      });
      if (phase == late) return false;
      if (phase == static_cast<unsigned>(Phase::done)) break;
      steps_.perform(phase);
    }
    move_fields(input_count, field_count);
    return true;
  }

  const Queue& queue_;
  Steps& steps_;
  int turn_ = 0;
};

}  // namespace fftlift::contact
