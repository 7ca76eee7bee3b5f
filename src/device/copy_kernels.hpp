// Kernels on pinned memory that the device can reach: copies, and the last check of a pin.
#pragma once

#include "device/digest.hpp"
#include "device/kernel.hpp"

namespace fftlift {

// One thread moves this much in one access.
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

// Some bytes within one word of pinned memory, and the hash of what the host sees there.
struct alignas(16) Probe {
  static constexpr std::uint32_t word_bytes = 16;

  std::byte* first;
  std::uint32_t bytes;
  std::uint32_t hash;

  // Of the bytes at the start of a word, with zeros after them.
  FFTLIFT_INLINE static std::uint32_t hash_of(const Word<word_bytes>& word) {
    std::uint64_t mixed = 0;
    for (const std::uint32_t part : word.parts)
      mixed = (mixed ^ mixed >> 29 ^ part) * 0x9e3779b97f4a7c15U;
    return static_cast<std::uint32_t>(mixed >> 32);
  }
};

// Raises a flag if the device sees other bytes than the host.
struct CompareProbes {
  std::int64_t count;
  const Probe* probes;
  std::uint32_t* differs;

  FFTLIFT_INLINE void operator()(std::int64_t i) const {
    const Probe probe = probes[i];
    Word<Probe::word_bytes> word{};
    if (probe.bytes == Probe::word_bytes) {
      word = *reinterpret_cast<const Word<Probe::word_bytes>*>(probe.first);
    } else {
      for (std::uint32_t k = 0; k < probe.bytes; ++k)
        reinterpret_cast<std::byte*>(&word)[k] = probe.first[k];
    }
    if (Probe::hash_of(word) != probe.hash) *differs = 1;
  }
};

using CopyKernels = KernelList<nullptr, CopyRows<1>, CopyRows<4>, CopyRows<8>, CopyRows<16>,
                               CompareProbes, AddToDigest>;

}  // namespace fftlift
