#include "ways/own/composed_plans.hpp"

#include <cstring>

#include "base/host_memory.hpp"
#include "layout/placement.hpp"

namespace fftlift {
namespace {

template <class Visit>
void for_each_run(const ByteRuns& runs, Visit visit) {
  if (runs.loops.empty()) return visit(runs.start, runs.run);
  runs.for_each_rows(0, runs.image_bytes(), [&](std::size_t offset, std::size_t, const Rows& rows) {
    for (std::size_t row = 0; row < rows.count; ++row) {
      visit(runs.start + static_cast<std::ptrdiff_t>(offset + row * rows.pitch), rows.width);
    }
  });
}

template <class Real>
void scale_array(const ByteRuns& runs, void* array, Real factor) {
  for_each_run(runs, [=](std::ptrdiff_t offset, std::size_t bytes) {
    auto* const values = reinterpret_cast<Real*>(static_cast<std::byte*>(array) + offset);
    for (std::size_t i = 0; i < bytes / sizeof(Real); ++i) values[i] *= factor;
  });
}

void scale_parts(const Problem& problem, const ByteRuns& runs, const Arrays& arrays) {
  if (problem.scale == 1) return;
  with_real(problem.precision, [&](auto real) {
    for (void* const part : {arrays.out, arrays.out_imag}) {
      if (part != nullptr) scale_array(runs, part, static_cast<decltype(real)>(problem.scale));
    }
  });
}

bool copies_input(const Problem& problem) {
  return problem.keeps_input && problem.kind == Kind::c2r;
}

class PlanWithExtras final : public OwnPlan {
 public:
  PlanWithExtras(const Problem& problem, std::unique_ptr<OwnPlan> plan)
      : OwnPlan(plan->library), problem_(problem), footprint_(problem), plan_(std::move(plan)) {}

  void execute(const Arrays& arrays) const override {
    if (copies_input(problem_)) {
      constexpr std::size_t alignment =
          64;  // The copy must have the alignment that the plan was made for.
      const ByteRuns& in = footprint_.in();
      const Memory memory = allocate_on_host(in.span_bytes() + alignment);
      std::byte* const copy = memory.get() + in.span_around(arrays.in).begin % alignment - in.start;
      for_each_run(in, [&](std::ptrdiff_t offset, std::size_t bytes) {
        std::memcpy(copy + offset, static_cast<const std::byte*>(arrays.in) + offset, bytes);
      });
      plan_->execute({copy, arrays.out});
    } else {
      plan_->execute(arrays);
    }
    scale_parts(problem_, footprint_.out(), arrays);
  }

 private:
  const Problem problem_;
  const Footprint footprint_;
  const std::unique_ptr<OwnPlan> plan_;
};

}  // namespace

void scale_output(const Problem& problem, const Arrays& arrays) {
  scale_parts(problem, Footprint(problem).out(), arrays);
}

std::unique_ptr<OwnPlan> with_extras(const Problem& problem, std::unique_ptr<OwnPlan> plan) {
  if (!plan || (problem.scale == 1 && !copies_input(problem))) return plan;
  return std::make_unique<PlanWithExtras>(problem, std::move(plan));
}

}  // namespace fftlift
