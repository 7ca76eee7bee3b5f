#include "frontends/fftw2/plan.hpp"

#include <algorithm>
#include <cstring>

#include "engine/deferred_plan.hpp"
#include "layout/placement.hpp"

namespace fftlift::fftw2 {

Plan2::Plan2(Planner& planner, Precision precision, Kind its_kind, int sign,
             std::vector<std::ptrdiff_t> sizes, bool in_place)
    : planner_(planner),
      precision_(precision),
      sign_(sign),
      sizes_(std::move(sizes)),
      in_place_(in_place) {
  kind = its_kind;
  for (const std::ptrdiff_t n : sizes_) points_ = std::min<std::int64_t>(points_ * n, INT32_MAX);
}

Plan2::~Plan2() {
  for (const auto& layout : layouts_) delete layout.load();
}

// In place, the output has the input's stride, and a real row is as long as its n/2 + 1 complex
// numbers. The distance keeps its bytes, unless it is 1 and the transforms are interleaved.
Problem Plan2::problem_for(const Batch& batch) const {
  Problem problem{precision_, kind, kind == Kind::r2r ? forward_sign : sign_};
  if (kind == Kind::r2r)
    problem.r2r_kinds = {static_cast<int>(sign_ == forward_sign ? R2r::r2hc : R2r::hc2r)};
  Dim items{batch.howmany, batch.in_distance, in_place_ ? batch.in_distance : batch.out_distance};
  if (in_place_ && has_half_spectrum(kind) && !(batch.in_distance == 1 && batch.in_stride > 1))
    items.out_stride = kind == Kind::r2c ? items.in_stride / 2 : 2 * items.in_stride;
  problem.batch = {items};

  Dim next{1, batch.in_stride, in_place_ ? batch.in_stride : batch.out_stride};
  for (auto n = sizes_.rbegin(); n != sizes_.rend(); ++n) {
    problem.dims.insert(problem.dims.begin(), {*n, next.in_stride, next.out_stride});
    const bool is_halved = has_half_spectrum(kind) && n == sizes_.rbegin();
    const std::ptrdiff_t complex = is_halved ? *n / 2 + 1 : *n;
    const std::ptrdiff_t real = is_halved && in_place_ ? 2 * complex : *n;
    next.in_stride *= has_complex_input(kind) ? complex : real;
    next.out_stride *= has_complex_output(kind) ? complex : real;
  }
  return problem;
}

void Plan2::run(Batch batch, void* in, void* out, const FunctionRef<void()>* on_fftw2) {
  if (batch.howmany < 1) return;
  if (batch.howmany == 1) batch.in_distance = batch.out_distance = 0;
  // In place, FFTW 2 takes the output's arguments as scratch.
  if (in_place_) out = in, batch.out_stride = batch.out_distance = 0;
  if (in == nullptr || out == nullptr) reject_argument("an array is a null pointer");

  std::unique_ptr<Layout> made;
  const auto make = [&] {
    const CallerStateGuard guard;  // The caller has asked only to execute.
    made = std::make_unique<Layout>();
    made->batch = batch;
    made->problem = problem_for(batch);
    made->problem.in_place = in_place_;
    made->plan = planner_.plan_on_first_call(made->problem);
    if (may_yield) made->beside_fftw2 = planner_.transform_of(made->problem, true);
  };
  for (auto& slot : layouts_) {
    Layout* known = slot;
    if (known == nullptr) {
      if (!made) make();
      if (slot.compare_exchange_strong(known, made.get())) known = made.release();
    }
    if (known->batch.fields() == batch.fields()) return run(*known, in, out, on_fftw2);
  }
  if (!made) make();
  run(*made, in, out, on_fftw2);
}

// FFTW 2 does any strides in place, and FFTW 3 only some.
void Plan2::run(Layout& layout, void* in, void* out, const FunctionRef<void()>* on_fftw2) {
  if (on_fftw2 != nullptr && (layout.beside_fftw2->bypass || layout.needs_a_copy ||
                              (in == out) != layout.problem.in_place))
    return (*on_fftw2)();
  if (in != out || !layout.needs_a_copy) {
    try {
      if (on_fftw2 == nullptr) return layout.plan->execute({in, out});
      const TransformPlan& plan = static_cast<DeferredPlan&>(*layout.plan).plan_for({in, out});
      return layout.beside_fftw2->execute(plan.request.problem, *plan.own, {in, out}, on_fftw2);
    } catch (const Error& error) {
      if (in != out || error.status() != Status::bad_argument) throw;
      layout.needs_a_copy = true;
    }
  }
  if (on_fftw2 != nullptr) return (*on_fftw2)();
  const ByteRuns runs = Footprint(layout.problem).in();
  const Memory copy = allocate_on_host(runs.span_bytes());
  std::memcpy(copy.get(), static_cast<std::byte*>(in) + runs.start, runs.span_bytes());
  layout.plan->execute({copy.get() - runs.start, out});
}

}  // namespace fftlift::fftw2
