// The quick way out of doubt for the pin of an input. A page that the program has lost can no
// longer change. So if the device has seen the program's whole array in two calls, and every page
// differed between them, then every page was still the program's after the first. It is so now if
// no page fault has come since. One line of the cache from each page is enough to show a
// difference.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/address_range.hpp"
#include "base/numbers.hpp"

namespace fftlift {

class PageSamples {
 public:
  // Before a call on a dense array, which must be the same each time. It touches every page, and
  // returns whether each has changed since a call that was sampled and then `confirm`ed.
  bool all_changed(AddressRange array, std::size_t page_bytes) {
    const std::uintptr_t first_page = array.begin / page_bytes;
    hashes_.resize(divide_up(array.end, page_bytes) - first_page);
    bool changed = state_ == State::confirmed;
    for (std::size_t k = 0; k < hashes_.size(); ++k) {
      const std::uintptr_t begin = std::max(array.begin, (first_page + k) * page_bytes);
      const std::uintptr_t end = std::min(array.end, (first_page + k + 1) * page_bytes);
      // The middle of a page misses the edges of a grid whose rows fill whole pages.
      const std::uintptr_t at =
          end - begin == page_bytes ? begin + page_bytes / 2 + line_bytes : begin;
      std::array<std::uint64_t, line_bytes / sizeof(std::uint64_t)> words{};
      // NOLINTNEXTLINE(*-int-to-ptr)
      std::memcpy(words.data(), reinterpret_cast<const void*>(at), std::min(line_bytes, end - at));
      std::size_t hash = 0;
      for (const std::uint64_t word : words) hash = hash_with(hash, word);
      changed &= hash != hashes_[k];
      hashes_[k] = hash;
    }
    state_ = State::taken;
    return changed;
  }

  // The device has found in its image what the host has in the array.
  void confirm() {
    if (state_ == State::taken) state_ = State::confirmed;
  }
  void forget() { state_ = State::none; }

 private:
  static constexpr std::size_t line_bytes = 64;
  enum class State { none, taken, confirmed };

  State state_ = State::none;
  std::vector<std::size_t> hashes_;
};

}  // namespace fftlift
