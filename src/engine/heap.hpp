// A program that frees its arrays after each call and allocates them again has glibc give their
// pages back to the kernel, and faults them in anew. Once that is seen, the array shelf is opened.
// It is closed again a second after the last such call.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>

#include "report/statistics.hpp"

namespace fftlift {

// A process has at most one, which is never destroyed.
class Heap {
 public:
  explicit Heap(Statistics& statistics) : statistics_(statistics) {}

  // Before a call on an input and an output of these sizes. Any thread may call.
  void observe(const std::array<std::size_t, 2>& array_bytes);

  void after_fork_in_child();

 private:
  struct Sample {
    double time = 0;
    double faulted_bytes = 0;
    double peak_bytes = 0;
  };
  static Sample sample();
  bool pages_fault_again();
  void open_shelf();
  void close_shelf_when_unused();

  Statistics& statistics_;
  std::atomic<double> last_call_{0};
  std::atomic<double> next_look_{0};
  std::atomic<std::size_t> largest_array_{0};
  std::atomic<bool> is_keeping_{false};
  std::mutex mutex_;
  Sample first_;
};

}  // namespace fftlift
