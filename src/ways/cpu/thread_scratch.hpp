// A block of scratch memory that a thread keeps until it ends, so that a call on one core needs
// neither a lock nor an allocation.
#pragma once

#include <cstddef>

#include "base/numbers.hpp"

namespace fftlift {

class ThreadScratch {
 public:
  static constexpr std::size_t most_bytes = 1280 * kibibyte;

  explicit ThreadScratch(std::size_t bytes);
  ~ThreadScratch();
  ThreadScratch(const ThreadScratch&) = delete;
  ThreadScratch& operator=(const ThreadScratch&) = delete;

  // Null if there is no memory, or if a signal handler has interrupted a call that has the block.
  std::byte* first() const { return first_; }

 private:
  struct Block;

  Block* block_;
  std::byte* first_ = nullptr;
};

}  // namespace fftlift
