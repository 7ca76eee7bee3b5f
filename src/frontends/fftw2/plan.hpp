#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "engine/planner.hpp"

namespace fftlift::fftw2 {

// FFTW 2 takes these with each call. They count elements of the array that they step through.
struct Batch {
  int howmany = 1;
  int in_stride = 1, in_distance = 0, out_stride = 1, out_distance = 0;

  auto fields() const {
    return std::tie(howmany, in_stride, in_distance, out_stride, out_distance);
  }
};

// A plan of FFTW 2 knows only sizes, direction and placement, so it has one of ours for each batch
// that it meets. Its kind is r2r for `rfftw`, whose spectrum is half-complex. Any thread may run
// it.
class Plan2 final : public Plan {
 public:
  // Sizes are slowest first.
  Plan2(Planner& planner, Precision precision, Kind its_kind, int sign,
        std::vector<std::ptrdiff_t> sizes, bool in_place);
  ~Plan2() override;

  void execute(const Arrays& on) override { run({}, on.in, on.out); }
  // Throws Error.
  void run(Batch batch, void* in, void* out);

  // FFTW 2 is quicker at tiny calls, and at half-complex ones that idle cores cannot share.
  bool beats_fftw2(int howmany) const {
    const std::int64_t least = kind != Kind::r2r ? 128 : howmany > 1 ? 1 << 14 : 1 << 18;
    return points_ * howmany >= least;
  }

  bool may_yield = false;  // To an FFTW 2 that has the same plan.

 private:
  struct Layout {
    Batch batch;
    Problem problem;
    PlanPointer plan;
    std::atomic<bool> needs_a_copy{false};
  };

  Problem problem_for(const Batch& batch) const;
  static void run(Layout& layout, void* in, void* out);

  Planner& planner_;
  const Precision precision_;
  const int sign_;
  const std::vector<std::ptrdiff_t> sizes_;
  const bool in_place_;
  std::int64_t points_ = 1;                        // Of one transform, up to 2^31.
  std::array<std::atomic<Layout*>, 8> layouts_{};  // Any more come from the pool on each call.
};

}  // namespace fftlift::fftw2
