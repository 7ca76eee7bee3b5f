#pragma once

#include <atomic>
#include <cstdint>

#include "base/settings.hpp"
#include "report/reason.hpp"

namespace fftlift {

// Chooses the side of a whole solve. It counts work instead of timing it, so that a rerun of the
// program chooses alike and gets the same bits. A process has one. Work is counted in the
// elements of a contact problem that would take a CPU as long.
class SolverRoute {
 public:
  Reason choose(RouteMode mode, std::int64_t elements) const {
    if (mode == RouteMode::cpu) return Reason::cpu_requested;
    if (mode == RouteMode::gpu) return Reason::gpu_requested;
    if (elements >= elements_that_pay_for_a_start) return Reason::large;
    if (elements < fewest_gpu_elements || mode == RouteMode::repeatable) return Reason::small;
    return solved_ >= elements_worth_a_start ? Reason::large : Reason::warming_up;
  }

  void count(Reason reason, std::int64_t elements) {
    if (means_gpu(reason)) solved_ = elements_worth_a_start;
    if (reason == Reason::warming_up) solved_ += elements;
  }

 private:
  // A CPU needs about 2 us for each element of a solve, CUDA 0.4 s to start and end, and a GPU
  // about 1 ms for the smallest solve.
  static constexpr std::int64_t fewest_gpu_elements = 1 << 10;
  static constexpr std::int64_t elements_that_pay_for_a_start = 1 << 16;
  static constexpr std::int64_t elements_worth_a_start = 1 << 20;

  std::atomic<std::int64_t> solved_{0};
};

}  // namespace fftlift
