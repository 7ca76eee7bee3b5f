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

template <class Body>
[[gnu::flatten]] void loop_on_host(const void* erased) {
  const Body body = *static_cast<const Body*>(erased);  // A copy, which no store can alias.
  if constexpr (has_sums<Body>) {
    typename Body::Totals sums{};
    for (std::int64_t i = 0; i < body.count; ++i) body(i, sums);
    body.finish(sums);
  } else {
    for (std::int64_t i = 0; i < body.count; ++i) body(i);
  }
}

// One launch of any body, which it only points to.
struct Kernel {
  const char* module;  // The library with its GPU code. Null for the device's own.
  const char* name;
  const void* body;
  std::size_t bytes;
  void (*loop)(const void* body) = nullptr;  // On the host. A block body has none.

  void run_on_host() const { loop(body); }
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
