// A program that frees its arrays after each call and allocates them again has glibc give their
// pages back to the kernel, and faults them in anew. Once that is seen, glibc is told to keep them.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>

#include "base/numbers.hpp"
#include "report/statistics.hpp"

namespace fftlift {

class Heap {
 public:
  static constexpr std::size_t least_array_bytes = 256 * kibibyte;

  explicit Heap(Statistics& statistics) : statistics_(statistics) {}

  // Before a call on arrays of this size. Any thread may call.
  void observe(std::size_t array_bytes);

 private:
  struct Sample {
    double time = 0;
    double faulted_bytes = 0;
    double peak_bytes = 0;
  };
  static Sample sample();
  void judge();
  void tune();

  Statistics& statistics_;
  std::atomic<double> next_look_{0};
  std::atomic<std::size_t> largest_array_{0};
  std::mutex mutex_;
  Sample first_;
  std::size_t most_kept_ = 0;  // 0 until it is tuned.
};

}  // namespace fftlift
