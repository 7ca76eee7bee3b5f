#include "distributed/distributed_transform.hpp"

#include <utility>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/guest.hpp"

namespace fftlift::mpi {
namespace {

bool is_idle(const DistributedPlan::Step& step) {
  const auto* const exchange = std::get_if<Exchange>(&step.work);
  return exchange != nullptr ? exchange->tuple_reals == 0
                             : points_of(std::get<Problem>(step.work)) == 0;
}

// A copy that is part of an exchange. It is no transform for the report.
class CopyPlan final : public Plan {
 public:
  static PlanPointer of(std::unique_ptr<OwnPlan> own, Engine& engine) {
    return PlanPointer(own ? new CopyPlan(std::move(own), engine) : nullptr);
  }

  void execute(const Arrays& on) override {
    const double start = now();
    own_->execute(on);
    engine_.count_exchange(now() - start);
  }

 private:
  CopyPlan(std::unique_ptr<OwnPlan> own, Engine& engine) : own_(std::move(own)), engine_(engine) {}

  const std::unique_ptr<OwnPlan> own_;
  Engine& engine_;
};

// A smaller block is as quick in a message, and each neighbour's scratch costs a mapping.
constexpr std::size_t least_shared_block = 64 * kibibyte;

std::array<SharedMemory, 2> scratch_arrays(const std::array<std::size_t, 2>& bytes, int ranks) {
  require_host_memory(bytes[0] + bytes[1], "a distributed transform");
  const auto make = [&](std::size_t size) {
    return SharedMemory(size,
                        ranks > 1 && size >= static_cast<std::size_t>(ranks) * least_shared_block);
  };
  return {make(bytes[0]), make(bytes[1])};
}

}  // namespace

Scratch::Scratch(const std::array<std::size_t, 2>& bytes, int ranks)
    : arrays(scratch_arrays(bytes, ranks)) {}

void Scratch::close_to_others() {
  for (SharedMemory& array : arrays) array.close_to_others();
}

DistributedTransform::DistributedTransform(const LocalSteps& library, DistributedPlan plan,
                                           std::shared_ptr<Scratch> scratch)
    : library_(library),
      plan_(std::move(plan)),
      scratch_(std::move(scratch)),
      planned_(plan_.steps.size()) {}

Arrays DistributedTransform::arrays_of(const DistributedPlan::Step& step, const Arrays& on) const {
  const std::array<void*, 4> all{on.in, on.out, scratch_->arrays[0].data(),
                                 scratch_->arrays[1].data()};
  return {all.at(static_cast<std::size_t>(step.from)), all.at(static_cast<std::size_t>(step.to))};
}

std::array<int, 3> DistributedTransform::character_of(const Arrays& on) const {
  const OwnLibrary& fftw = library_.own.library;
  return {fftw.alignment_of(on.in), fftw.alignment_of(on.out), on.in == on.out ? 1 : 0};
}

bool DistributedTransform::plan_steps(const Arrays& on, const std::vector<MPI_Comm>& groups,
                                      unsigned flags) {
  flags_ = flags;
  // Exchanges come first, since a rank that fails to plan a step would leave the others waiting.
  for (std::size_t s = 0; s < planned_.size(); ++s) {
    const DistributedPlan::Step& step = plan_.steps[s];
    const auto* const exchange = std::get_if<Exchange>(&step.work);
    if (exchange == nullptr || is_idle(step)) continue;
    SharedMemory::Ticket source;
    for (const SharedMemory& array : scratch_->arrays) {
      if (array.data() == arrays_of(step, on).in) source = array.ticket();
    }
    planned_[s].plan.reset(new Exchanger(*exchange, library_.precision, groups.at(exchange->group),
                                         library_.engine, source));
  }
  bool complete = true;
  for (std::size_t s = 0; s < planned_.size(); ++s) {
    const DistributedPlan::Step& step = plan_.steps[s];
    if (planned_[s].plan || is_idle(step)) continue;
    const Arrays these = arrays_of(step, on);
    planned_[s] = {plan_local(step, these, flags), character_of(these)};
    complete &= planned_[s].plan != nullptr;
  }
  return complete;
}

PlanPointer DistributedTransform::plan_local(const DistributedPlan::Step& step, const Arrays& on,
                                             unsigned flags) {
  Problem problem = std::get<Problem>(step.work);
  problem.in_place = on.in == on.out;
  const bool reads_input = step.from == DistributedPlan::Array::input;
  problem.keeps_input = reads_input && problem.kind == Kind::c2r && !problem.in_place &&
                        (flags & flag::preserve_input) != 0;
  if (!reads_input || problem.keeps_input)
    flags = (flags & ~flag::preserve_input) | flag::destroy_input;
  if (!problem.dims.empty()) return library_.own.planner.plan(problem, on, flags);

  return CopyPlan::of(library_.own.library.plan(problem, on, flags), library_.engine);
}

void DistributedTransform::execute(const Arrays& on) {
  if (!choice) return run_steps(on);
  Router& router = library_.engine.router();
  const double saved_before = router.account.saved();
  const double start = now();
  choice->steps_are_next() ? run_steps(on) : router.run_foreign([&] { whole->execute(on); });
  const CallerStateGuard same_rounding_on_all_ranks;
  const double saved = choice->record(now() - start, [&](double seconds) {
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, all_ranks->comm);
    return seconds;
  });
  // The steps have counted their savings against plans that the program never had.
  router.account.save(saved - (router.account.saved() - saved_before));
}

void DistributedTransform::run_steps(const Arrays& on) {
  for (std::size_t s = 0; s < planned_.size(); ++s) {
    Planned& planned = planned_[s];
    if (!planned.plan) continue;
    const DistributedPlan::Step& step = plan_.steps[s];
    const Arrays these = arrays_of(step, on);
    if (std::holds_alternative<Problem>(step.work) && planned.suits != character_of(these)) {
      PlanPointer suited;
      library_.own.library.leaving_no_wisdom(
          [&] { suited = plan_local(step, these, flag::estimated(flags_ & ~flag::wisdom_only)); });
      if (!suited) throw Error("FFTW cannot plan a transform on these arrays");
      planned = {std::move(suited), character_of(these)};
    }
    planned.plan->execute(these);
  }
}

}  // namespace fftlift::mpi
