// A kernel's body is plain data with the code of one thread, so one source serves a GPU and a loop
// on the host. There are three kinds:
//
// - A plain body has `count` and `operator()(i)`.
// - One that sums has `operator()(i, sums)`, then `finish(sums)`, called once, and a pointer
//   `partials`. Sums are added in an order that depends on `count` alone.
// - One for whole blocks, with shared memory, has a class `Block<Threads>`. `Threads` has
//   `each(count, task)`, which shares task(0) to task(count - 1) among its threads, and `sync()`, a
//   barrier. HostThreads below shows the rest.
//
// A body of the first two kinds may also have `on_cpu(first, end)` or `on_cpu(first, end, sums)`,
// which does those indices in an order that suits a CPU's vectors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "base/divisor.hpp"
#include "base/function_ref.hpp"
#include "base/host_device.hpp"
#include "base/host_memory.hpp"

namespace fftlift {

template <int N>
struct Sums {
  static constexpr int size = N;
  double at[N];  // NOLINT(*-avoid-c-arrays): std::array is host-only.

  FFTLIFT_INLINE double& operator[](int i) { return at[i]; }
};

// Device memory in which the blocks of a kernel leave their sums for the last one to add.
struct Partials {
  static constexpr int most_blocks = 1024;
  static constexpr int most_sums = 16;

  double sums[most_sums][most_blocks];  // NOLINT(*-avoid-c-arrays)
  unsigned arrived;                     // It is 0 between kernels.
};

struct BlockBody {
  // Each block should become a cluster of so many, if the GPU has clusters.
  static constexpr unsigned cluster = 1;
};
// The host can run such a body too, with one thread for each block.
struct PortableBlockBody : BlockBody {
  // Sums take this much shared memory, besides the body's own.
  static constexpr int bytes_for_sums = 2048;
};
template <class Body>
constexpr bool is_block_body = std::is_base_of_v<BlockBody, Body>;
template <class Body>
constexpr bool has_sums = !std::is_invocable_v<const Body&, std::int64_t>;

// How the CPU goes through a body's indices: in chunks of this length, which `share_out` hands to
// any threads. The sums of the chunks are added in their order.
struct HostLoop {
  std::int64_t chunk;
  FunctionRef<void(std::int64_t chunks, std::int64_t useful_threads,
                   FunctionRef<void(std::int64_t)> run)>
      share_out;
};

template <class Body, class = void>
inline constexpr bool has_order_for_cpu = false;
template <class Body>
inline constexpr bool has_order_for_cpu<Body, std::void_t<decltype(&Body::on_cpu)>> = true;

template <class Body, class... Sum>
[[gnu::flatten, gnu::noinline]] void run_range(const Body& shared,
                                               [[maybe_unused]] const HostLoop* loop,
                                               std::int64_t first, std::int64_t end,
                                               Sum&... totals) {
  const Body body = shared;  // No store can alias a local copy.
  if constexpr (has_order_for_cpu<Body>) {
    if (loop != nullptr) return body.on_cpu(first, end, totals...);
  }
  const auto run = [&](Sum... sums) {
    for (std::int64_t i = first; i < end; ++i) body(i, sums...);
    ((totals = sums), ...);
  };
  run(totals...);
}

// With a null `loop`, one thread does what a GPU's threads would.
template <class Body>
void loop_on_host(const void* erased, const HostLoop* loop) {
  const Body& body = *static_cast<const Body*>(erased);
  const std::int64_t count = body.count;
  const std::int64_t chunk = loop != nullptr ? loop->chunk : count;
  const std::int64_t chunks = count > chunk ? (count + chunk - 1) / chunk : 1;
  const std::int64_t threads = chunks / 4;
  const auto end_of = [&](std::int64_t c) { return c + 1 == chunks ? count : (c + 1) * chunk; };
  if constexpr (has_sums<Body>) {
    using Sum = typename Body::Totals;
    Sum sums{};
    if (chunks == 1) {
      run_range(body, loop, 0, count, sums);
    } else {
      std::vector<Sum> parts(static_cast<std::size_t>(chunks));
      loop->share_out(chunks, threads, [&](std::int64_t c) {
        run_range(body, loop, c * chunk, end_of(c), parts.data()[c]);
      });
      for (Sum& part : parts) {
        for (int k = 0; k < Sum::size; ++k) sums[k] += part[k];
      }
    }
    body.finish(sums);
  } else if (chunks == 1) {
    run_range(body, loop, 0, count);
  } else {
    loop->share_out(chunks, threads,
                    [&](std::int64_t c) { run_range(body, loop, c * chunk, end_of(c)); });
  }
}

struct HostThreads {
  // The threads of all blocks in the cluster, with the same members. The first block leads.
  using Cluster = HostThreads;
  static int blocks_log2() { return 0; }
  static unsigned rank() { return 0; }
  // Returns the same place in another block's shared memory.
  template <class Value>
  static Value* in_block(Value* shared, int /*block*/) {
    return shared;
  }

  template <class Task>
  static void each(int count, Task task) {
    for (int t = 0; t < count; ++t) task(t);
  }
  template <class Task>
  static void each_in_rows(int rows, Divisor columns, Task task) {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns.by(); ++column) task(row, column);
    }
  }
  static void sync() {}
  // Runs a plain body or one that sums, and then waits at a barrier.
  template <class Body>
  static void run(const Body& body) {
    loop_on_host<Body>(&body, nullptr);
  }
  // Counts up, for all blocks, and returns the count before. One thread of a block calls it.
  static unsigned draw(unsigned& counter) {
    return __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
  }
  // A GPU's cycles, for one thread. The host counts its readings instead, so that a run repeats.
  static std::int64_t ticks() {
    thread_local std::int64_t readings = 0;
    return ++readings;
  }
};

// The same, for a block that is meant for the CPU alone.
struct CpuThreads : HostThreads {
  using Cluster = CpuThreads;

  template <class Body>
  static void run(const Body& body) {
    constexpr auto unused = [](std::int64_t, std::int64_t, FunctionRef<void(std::int64_t)>) {};
    const HostLoop in_one_chunk{INT64_MAX, unused};
    loop_on_host<Body>(&body, &in_one_chunk);
  }
};

template <class Body>
void blocks_on_host(const void* erased, const HostLoop* loop) {
  const Body& body = *static_cast<const Body*>(erased);
  const std::int64_t blocks = body.blocks();
  const std::size_t each = (body.shared_bytes() + 63) / 64 * 64;
  const Memory shared = allocate_on_host(static_cast<std::size_t>(blocks) * each);
  const auto run = [&](std::int64_t block) {
    const auto index = static_cast<unsigned>(block);
    typename Body::template Block<HostThreads>(body, index, shared.get() + index * each).run();
  };
  if (loop != nullptr) return loop->share_out(blocks, blocks, run);
  for (std::int64_t block = 0; block < blocks; ++block) run(block);
}

// One launch of any body, which it only points to.
struct Kernel {
  const char* module;  // This library has its GPU code. Null means the device's own module.
  const char* name;
  const void* body;
  std::size_t bytes;
  // This runs it on the host, if it can run there.
  void (*loop)(const void* body, const HostLoop*) = nullptr;

  void run_on_host(const HostLoop* shared = nullptr) const { loop(body, shared); }
};

// Bodies that one line of a .cu file compiles for the GPU. No other can be launched.
template <const char* Module, class... Bodies>
struct KernelList {
  template <class Body>
  static Kernel of(const Body& body) {
    static_assert((std::is_same_v<Body, Bodies> || ...), "this body is not in the list");
    Kernel kernel{Module, typeid(Body).name(), &body, sizeof body};
    if constexpr (!is_block_body<Body>) kernel.loop = loop_on_host<Body>;
    if constexpr (std::is_base_of_v<PortableBlockBody, Body>) kernel.loop = blocks_on_host<Body>;
    return kernel;
  }
};

template <const char* Module, template <class> class... Bodies>
using InBothPrecisions = KernelList<Module, Bodies<double>..., Bodies<float>...>;

}  // namespace fftlift
