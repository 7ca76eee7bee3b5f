// A kernel's body is plain data with the code of one thread, so one source serves a GPU and a loop
// on the host. There are three kinds:
//
// - A plain body has `count` and `operator()(i)`.
// - One that sums has `operator()(i, sums)`, then `finish(sums)`, called once, and a pointer
//   `partials`. Sums are added in an order that depends on `count` alone.
// - One for whole blocks, with shared memory, has a class `Block`. See convolve/line_block.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "base/function_ref.hpp"
#include "base/host_device.hpp"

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
  static constexpr int most_sums = 8;

  double sums[most_sums][most_blocks];  // NOLINT(*-avoid-c-arrays)
  unsigned arrived;                     // 0 between kernels.
};

struct BlockBody {};
template <class Body>
constexpr bool is_block_body = std::is_base_of_v<BlockBody, Body>;
template <class Body>
constexpr bool has_sums = !std::is_invocable_v<const Body&, std::int64_t>;

// How the host goes through a body's indices: in chunks of this length, which `share_out` hands to
// any threads. The sums of the chunks are added in their order.
struct HostLoop {
  std::int64_t chunk;
  FunctionRef<void(std::int64_t chunks, FunctionRef<void(std::int64_t)> run)> share_out;
};

template <class Body, class... Sum>
[[gnu::flatten, gnu::noinline]] void run_range(const Body& shared, std::int64_t first,
                                               std::int64_t end, Sum&... totals) {
  const Body body = shared;  // Copies, which no store can alias.
  const auto run = [&](Sum... sums) {
    for (std::int64_t i = first; i < end; ++i) body(i, sums...);
    ((totals = sums), ...);
  };
  run(totals...);
}

// `loop` is null for one thread and one chunk.
template <class Body>
void loop_on_host(const void* erased, const HostLoop* loop) {
  const Body& body = *static_cast<const Body*>(erased);
  const std::int64_t count = body.count;
  const std::int64_t chunk = loop != nullptr ? loop->chunk : count;
  const std::int64_t chunks = count > chunk ? (count + chunk - 1) / chunk : 1;
  const auto end_of = [&](std::int64_t c) { return c + 1 == chunks ? count : (c + 1) * chunk; };
  if constexpr (has_sums<Body>) {
    using Sum = typename Body::Totals;
    Sum sums{};
    if (chunks == 1) {
      run_range(body, 0, count, sums);
    } else {
      std::vector<Sum> parts(static_cast<std::size_t>(chunks));
      loop->share_out(
          chunks, [&](std::int64_t c) { run_range(body, c * chunk, end_of(c), parts.data()[c]); });
      for (Sum& part : parts) {
        for (int k = 0; k < Sum::size; ++k) sums[k] += part[k];
      }
    }
    body.finish(sums);
  } else if (chunks == 1) {
    run_range(body, 0, count);
  } else {
    loop->share_out(chunks, [&](std::int64_t c) { run_range(body, c * chunk, end_of(c)); });
  }
}

// One launch of any body, which it only points to.
struct Kernel {
  const char* module;  // The library with its GPU code. Null for the device's own.
  const char* name;
  const void* body;
  std::size_t bytes;
  void (*loop)(const void* body, const HostLoop*) = nullptr;  // On the host. A block body has none.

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
    return kernel;
  }
};

template <const char* Module, template <class> class... Bodies>
using InBothPrecisions = KernelList<Module, Bodies<double>..., Bodies<float>...>;

}  // namespace fftlift
