// What a sweep that sums needs. See device/sweep.hpp.
#pragma once

#include <cstdint>
#include <type_traits>

#include "base/host_device.hpp"

namespace fftlift {

template <int N>
struct Sums {
  static constexpr int size = N;
  double at[N];  // NOLINT(*-avoid-c-arrays): std::array is host-only.

  FFTLIFT_INLINE double& operator[](int i) { return at[i]; }
};

template <class Body>
constexpr bool has_sums = !std::is_invocable_v<const Body&, std::int64_t>;

// Device memory in which the blocks of a sweep leave their sums for the last one to add.
struct Partials {
  static constexpr int most_blocks = 1024;
  static constexpr int most_sums = 8;

  double sums[most_sums][most_blocks];  // NOLINT(*-avoid-c-arrays)
  unsigned arrived;                     // 0 between sweeps.
};

struct ClearPartials {
  static constexpr std::int64_t count = 1;
  Partials* target;

  FFTLIFT_INLINE void operator()(std::int64_t /*i*/) const { target->arrived = 0; }
};

}  // namespace fftlift
