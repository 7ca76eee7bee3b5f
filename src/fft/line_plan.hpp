// Plans the steps of one line for the lane kernels.
#pragma once

#include <vector>

#include "base/host_memory.hpp"
#include "fft/instruction_sets.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// The length of the complex transform within a transform of one line.
std::ptrdiff_t complex_length_of(const Problem& line);

// Whether that has no factor above 13, and a vector of such lines fits a core's cache.
bool suits_lanes(const Problem& line);

// Where a line's numbers differ from the plain ones of its problem.
struct LineEnds {
  // The results are dealt like cards: number l goes to (l % hands) n / hands + l / hands.
  std::ptrdiff_t hands = 1;
  // The real numbers that are loaded and stored, or 0 for all. Inputs that are left out are zeros,
  // and so are outputs beyond the last.
  std::ptrdiff_t inputs = 0, outputs = 0;
};

// Any length will do, but those that suit the lanes are several times faster.
template <class Real>
class LinePlan {
 public:
  // The results are scaled by the line's `scale`. Throws Error for a length that no memory holds.
  LinePlan(const Problem& line, const LaneKernels& kernels, const LineEnds& ends = {});
  LinePlan(const LinePlan&) = delete;
  LinePlan& operator=(const LinePlan&) = delete;

  const LineSteps<Real>& steps() const { return steps_; }
  std::size_t buffer_bytes() const {
    return static_cast<std::size_t>(steps_.slots) * static_cast<std::size_t>(kernels_.vector_bytes);
  }

 private:
  // The slot of each real number of a transform.
  struct Slots {
    std::vector<int> in, out;
  };

  void add_stages(int n, bool with_gaps);
  void add_chirp(int n);
  Slots complex(int n, int sign);
  Slots real_forward(int n, long double scale = 1);
  Slots real_backward(int n, long double scale = 1);
  Slots r2r(R2r kind, int n);
  Slots cosine_2(int n);
  Slots cosine_3(int n);
  Slots cosine_4(int n);
  Slots extended(int n, bool is_odd);
  Slots sine_from(Slots cosine, bool reverses_input);

  int new_slot() { return steps_.slots++; }
  int new_zero() { return zeros_.emplace_back(new_slot()); }

  const LaneKernels& kernels_;
  LineSteps<Real> steps_;
  Slots slots_;
  std::vector<int> zeros_, places_;
  std::vector<Mix<Real>> before_, after_;  // `before_` is in reverse order until the plan is whole.
  std::vector<Join<Real>> joins_before_, joins_after_;
  std::vector<Stage<Real>> stages_;
  std::vector<Real> twiddles_, chirp_;
  Memory chirp_spectrum_;
};

}  // namespace fftlift
