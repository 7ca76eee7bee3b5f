// A digest of an image, which the host and the device can each compute in pieces of any size and in
// any order. With w(i) the image's words of 32 bits, and odd keys that look random, it is
//
//   the sum over i of  w(i) word_key(i mod 1024) block_key(i div 1024),  modulo 2^64.
//
// A change in one word always changes it. Any other change goes unseen about once in 2^32 or less.
#pragma once

#include "device/kernel.hpp"

namespace fftlift {

struct DigestKeys {
  static constexpr std::uint64_t block_words = 1024;

  FFTLIFT_INLINE static std::uint64_t of_block(std::uint64_t block) {
    const std::uint64_t spread = (block + 1) * 0x9e3779b97f4a7c15U;
    return (spread ^ spread >> 31) * 0xbf58476d1ce4e5b9U | 1;
  }
  FFTLIFT_INLINE static std::uint32_t of_word(std::uint64_t word) {
    const std::uint32_t spread = (static_cast<std::uint32_t>(word % block_words) + 1) * 0x9e3779b9U;
    const std::uint32_t mixed = (spread ^ spread >> 15) * 0x85ebca6bU;
    return (mixed ^ mixed >> 13) | 1;
  }
};

// Adds the words [first, end) of an image on the device to a digest in pinned memory. Each index
// has four words. The sums are doubles, so they are kept exact by adding 16 bits to each.
struct AddToDigest {
  using Totals = Sums<4>;
  static constexpr std::uint64_t group_words = 4;

  std::int64_t count;
  const std::uint32_t* image;
  std::uint64_t first;
  std::uint64_t end;
  Partials* partials;
  std::uint64_t* digest;

  FFTLIFT_INLINE void operator()(std::int64_t i, Totals& sums) const {
    const std::uint64_t group = (first / group_words + static_cast<std::uint64_t>(i)) * group_words;
    std::uint64_t term = 0;
    for (std::uint64_t k = 0; k < group_words; ++k) {
      if (const std::uint64_t word = group + k; word >= first && word < end)
        term += std::uint64_t{image[word]} * DigestKeys::of_word(word);
    }
    term *= DigestKeys::of_block(group / DigestKeys::block_words);
    for (int k = 0; k < Totals::size; ++k) sums[k] += static_cast<std::uint16_t>(term >> 16 * k);
  }

  FFTLIFT_INLINE void finish(Totals& sums) const {
    std::uint64_t total = first == 0 ? 0 : *digest;
    for (int k = 0; k < Totals::size; ++k) total += static_cast<std::uint64_t>(sums[k]) << 16 * k;
    *digest = total;
  }
};

}  // namespace fftlift
