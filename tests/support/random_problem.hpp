#pragma once

#include <random>

#include "problem/problem.hpp"

namespace fftlift::test {

class RandomProblems {
 public:
  // FFTW 3.3.10's own planner overflows its stack on some multi-dimensional problems with a
  // reversed output, so those are made only for tests that do not plan.
  enum class Use { planning, layout_only };

  explicit RandomProblems(unsigned seed, Use use = Use::planning) : random_(seed), use_(use) {}

  int between(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }
  bool one_in(int times) { return between(1, times) == 1; }

  // Any kind, of rank 1 to 7 with up to three batch dimensions and about `points` points at most,
  // split or not, in any memory order, with gaps, reversed axes and repeated input. It is never a
  // mere copy.
  Problem next(int points);

 private:
  std::vector<Dim> lengths(int rank, int points);
  void place(Problem& problem, std::ptrdiff_t Dim::*stride, bool complex);
  void place_over_itself(Problem& problem);

  std::mt19937 random_;
  Use use_;
};

}  // namespace fftlift::test
