#include "distributed/distributed_transform.hpp"

#include <utility>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace fftlift::mpi {
namespace {

bool is_idle(const DistributedPlan::Step& step) {
  const auto* const exchange = std::get_if<Exchange>(&step.work);
  return exchange != nullptr ? exchange->tuple_reals == 0
                             : points_of(std::get<Problem>(step.work)) == 0;
}

}  // namespace

std::shared_ptr<Scratch> scratch_for(const std::array<std::size_t, 2>& bytes) {
  require_host_memory(bytes[0] + bytes[1], "a distributed transform");
  return std::make_shared<Scratch>(Scratch{allocate_on_host(bytes[0]), allocate_on_host(bytes[1])});
}

DistributedTransform::DistributedTransform(const FftwMpi& library, DistributedPlan plan,
                                           std::shared_ptr<Scratch> scratch)
    : library_(library),
      plan_(std::move(plan)),
      scratch_(std::move(scratch)),
      planned_(plan_.steps.size()) {}

DistributedTransform::~DistributedTransform() {
  for (Planned& planned : planned_) release(std::move(planned.plan));
}

void DistributedTransform::release(std::unique_ptr<Plan> plan) {
  if (!plan) return;
  plan->transform ? library_.planner.retire(std::move(plan))
                  : library_.planner.destroy_own(std::move(plan));
}

Arrays DistributedTransform::arrays_of(const DistributedPlan::Step& step,
                                       const Arrays& arrays) const {
  const std::array<void*, 4> all{arrays.in, arrays.out, (*scratch_)[0].get(), (*scratch_)[1].get()};
  return {all.at(static_cast<std::size_t>(step.from)), all.at(static_cast<std::size_t>(step.to))};
}

std::array<int, 3> DistributedTransform::character_of(const Arrays& arrays) const {
  const Fftw& fftw = library_.planner.fftw();
  return {fftw.alignment_of(arrays.in), fftw.alignment_of(arrays.out),
          arrays.in == arrays.out ? 1 : 0};
}

bool DistributedTransform::plan(const Arrays& arrays, const std::vector<MPI_Comm>& groups,
                                unsigned flags) {
  flags_ = flags;
  bool complete = true;
  for (std::size_t s = 0; s < planned_.size(); ++s) {
    const DistributedPlan::Step& step = plan_.steps[s];
    if (is_idle(step)) continue;
    const Arrays these = arrays_of(step, arrays);
    planned_[s].suits = character_of(these);
    if (const auto* const x = std::get_if<Exchange>(&step.work)) {
      const unsigned wishes = (flags & ~flag::preserve_input) | flag::destroy_input |
                              flag::unaligned | flag::mpi_transposed_in;
      planned_[s].plan = library_.planner.locked([&](const Fftw&) {
        return library_.planner.wrap(library_.plan_transpose(
            x->gathered, x->split, x->tuple_reals, x->gathered_block, x->split_block, these.in,
            these.out, groups.at(x->group), wishes));
      });
    } else {
      planned_[s].plan = plan_local(step, these, flags);
    }
    complete &= planned_[s].plan && planned_[s].plan->handle != nullptr;
  }
  return complete;
}

std::unique_ptr<Plan> DistributedTransform::plan_local(const DistributedPlan::Step& step,
                                                       const Arrays& arrays, unsigned flags) {
  Problem problem = std::get<Problem>(step.work);
  problem.in_place = arrays.in == arrays.out;
  const bool reads_input = step.from == DistributedPlan::Array::input;
  problem.keeps_input = reads_input && problem.kind == Kind::c2r && !problem.in_place &&
                        (flags & flag::preserve_input) != 0;
  if (!reads_input || problem.keeps_input)
    flags = (flags & ~flag::preserve_input) | flag::destroy_input;
  if (!problem.dims.empty()) return library_.planner.plan(problem, arrays, flags);

  // A copy is part of an exchange, and not a transform for the report.
  auto copy = library_.planner.locked(
      [&](const Fftw& fftw) { return library_.planner.wrap(fftw.plan(problem, arrays, flags)); });
  copy->request.problem = problem;
  return copy;
}

void DistributedTransform::run_local(std::size_t index, const Arrays& arrays) {
  Planned& planned = planned_[index];
  if (planned.suits != character_of(arrays)) {
    auto plan =
        plan_local(plan_.steps[index], arrays, flag::estimated(flags_ & ~flag::wisdom_only));
    if (!plan || plan->handle == nullptr)
      throw Error("FFTW cannot plan a transform on these arrays");
    release(std::exchange(planned.plan, std::move(plan)));
    planned.suits = character_of(arrays);
  }
  const Plan& plan = *planned.plan;
  if (plan.transform && !plan.transform->bypass) return library_.engine.execute(plan, arrays);
  plan.execute_on(arrays);
}

void DistributedTransform::execute(const Arrays& arrays) {
  for (std::size_t s = 0; s < planned_.size(); ++s) {
    if (!planned_[s].plan) continue;
    const DistributedPlan::Step& step = plan_.steps[s];
    const Arrays these = arrays_of(step, arrays);
    const double start = now();
    std::holds_alternative<Exchange>(step.work) ? planned_[s].plan->execute_on(these)
                                                : run_local(s, these);
    if (!planned_[s].plan->transform) library_.engine.count_exchange(now() - start);
  }
}

}  // namespace fftlift::mpi
