// Copies by a kernel, between the device and pinned memory that it can reach.
#pragma once

#include "device/kernel.hpp"

namespace fftlift {

// What one thread moves in one access.
template <std::size_t Bytes>
struct alignas(Bytes) Word {
  static constexpr std::size_t part_bytes = Bytes < 4 ? 1 : 4;
  using Part = std::conditional_t<part_bytes == 1, char, std::uint32_t>;
  Part parts[Bytes / part_bytes];  // NOLINT(*-avoid-c-arrays)
};

template <std::size_t Bytes>
struct CopyRows {
  std::int64_t count;
  std::int64_t idle_threads;
  std::int64_t words_in_row;
  std::byte* to;
  std::int64_t to_pitch;
  const std::byte* from;
  std::int64_t from_pitch;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    i -= idle_threads;
    if (i < 0) return;
    const std::int64_t row = i / words_in_row;
    reinterpret_cast<Word<Bytes>*>(to + row * to_pitch)[i % words_in_row] =
        reinterpret_cast<const Word<Bytes>*>(from + row * from_pitch)[i % words_in_row];
  }
};

using CopyKernels = KernelList<nullptr, CopyRows<1>, CopyRows<4>, CopyRows<8>, CopyRows<16>>;

}  // namespace fftlift
