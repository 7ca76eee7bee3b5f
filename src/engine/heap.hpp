// A program that frees its arrays after each call and allocates them again has glibc give their
// pages back to the kernel, and faults them in anew. Once that is seen, the array shelf is opened.
//
// A small block that we keep in the heap can also stop glibc from giving back the free pages below
// it. So all free pages go back when the process is about to reach a new peak, and a second after
// the last call, when the shelf is closed too.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>

#include "engine/array_shelf.hpp"
#include "report/statistics.hpp"

namespace fftlift {

// A process has at most one, which is never destroyed.
class Heap final : array_shelf::Keeper {
 public:
  explicit Heap(Statistics& statistics) : statistics_(statistics) {}

  // Before a call on an input and an output of these sizes. Any thread may call.
  void observe(const std::array<std::size_t, 2>& array_bytes);

  // We keep something in the heap that the program alone would not have. Any thread may call.
  void tidy_later();

  // What the arrays that were kept would have cost in page faults.
  double saved_seconds() const;

  void after_fork_in_child();

 private:
  struct Sample {
    double time = 0;
    double cpu_seconds = 0;
    double faulted_bytes = 0;
    double peak_bytes = 0;
  };
  static Sample sample();
  bool pages_fault_again();
  void open_shelf();
  bool start_tidying();
  void tidy_when_unused();
  void before_growth(std::size_t bytes) override;

  Statistics& statistics_;
  std::atomic<double> last_call_{0};
  std::atomic<double> next_look_{0};
  std::atomic<double> growth_paid_until_{0};
  std::atomic<std::size_t> largest_array_{0};
  std::atomic<bool> is_in_the_way_{false};
  std::atomic<bool> is_keeping_{false};
  std::atomic<bool> will_tidy_{false};
  std::mutex mutex_;  // It guards all below, and is held to change the two flags above.
  double pauses_paid_until_ = 0;
  std::size_t most_needed_ = 0;
  Sample first_;
  std::uint64_t reused_by_parent_ = 0;
};

}  // namespace fftlift
