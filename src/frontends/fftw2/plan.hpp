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

  void execute(const Arrays& on) override { run({}, on.in, on.out, nullptr); }
  // `on_fftw2` is the same call on the program's FFTW 2, if that may be the faster. Throws Error.
  void run(Batch batch, void* in, void* out, const FunctionRef<void()>* on_fftw2);

  bool is_tiny(int howmany) const { return points_ * howmany < least_timed_points; }

  bool may_yield = false;  // It may leave calls to an FFTW 2 that has the same plan.

 private:
  struct Layout {
    Batch batch;
    Problem problem;
    PlanPointer plan;
    std::shared_ptr<Transform> beside_fftw2;  // Its ways begin with FFTW 2, if the plan may yield.
    std::atomic<bool> needs_a_copy{false};
  };

  Problem problem_for(const Batch& batch) const;
  static void run(Layout& layout, void* in, void* out, const FunctionRef<void()>* on_fftw2);

  Planner& planner_;
  const Precision precision_;
  const int sign_;
  const std::vector<std::ptrdiff_t> sizes_;
  const bool in_place_;
  std::int64_t points_ = 1;                        // Of one transform, up to 2^31.
  std::array<std::atomic<Layout*>, 8> layouts_{};  // Any more come from the pool on each call.
};

}  // namespace fftlift::fftw2
