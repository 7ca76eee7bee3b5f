#include "engine/transform.hpp"

#include "base/clock.hpp"
#include "base/floating_point.hpp"
#include "engine/array_shelf.hpp"
#include "engine/engine.hpp"
#include "engine/postponed_planning.hpp"
#include "engine/verification.hpp"
#include "ways/gpu/gpu.hpp"

namespace fftlift {
namespace {

// A call that the GPU was told to do falls back on the own library, and on no other way.
bool is_open_to(const Way& way, const Route* told, bool has_older_library) {
  return (told == nullptr || way.processor == told->processor) &&
         (has_older_library || !way.serves_only_older_libraries());
}

}  // namespace

Transform::Transform(Engine& engine, Problem canonical_problem, const OwnLibrary& library,
                     bool replaces_older_library)
    : Work(engine.settings().ranks),
      gpu(engine.gpu()),
      device_arrays(engine.device_arrays()),
      router(engine.router()),
      crew(engine.crew()),
      problem(std::move(canonical_problem)),
      threads(library.threads),
      has_older_library(replaces_older_library),
      bytes(moved_bytes(problem)),
      policy(policy_by_shape(engine.settings().route, problem, obstacle_in(problem))) {
  if (bytes >= 2 * array_shelf::least_bytes && !obstacle_in(problem)) {
    const Footprint footprint(problem);
    array_bytes = {footprint.in().span_bytes(), footprint.out().span_bytes()};
    if (std::max(array_bytes[0], array_bytes[1]) <= array_shelf::most_bytes) heap = engine.heap();
  }
  counters = router.counters_for(problem, Operation::transform);
  Route* const told = std::get_if<Route>(&policy);
  const bool may_repeat_on_kernels = told != nullptr && told->reason == Reason::small &&
                                     engine.settings().route == RouteMode::repeatable;
  const bool stays_on_own = told != nullptr && !told->on_gpu() && !may_repeat_on_kernels;
  if (told == nullptr || told->on_gpu())
    label = "fftlift " + label_of(problem, Operation::transform);
  for (const auto& way : engine.ways()) {
    if (!ways.empty() && (stays_on_own || !is_open_to(*way, told, has_older_library))) continue;
    auto transformer = way->transformer_for(problem, label);
    if (!transformer || (told != nullptr && !transformer->keeps_bits())) continue;
    add_way(*way, bytes, transformer->expected_seconds());
    if (transformer->is_sure_to_gain() && !library.uses_threads()) learner.trust(ways.size() - 1);
    suits_kernels |=
        ways.size() > 1 && way->processor == Processor::cpu && transformer->keeps_bits();
    kept_bytes += transformer->kept_bytes();
    transformers.push_back(std::move(transformer));
  }
  if (may_repeat_on_kernels && ways.size() > 1 && fills_the_lanes(problem))
    told->reason = Reason::kernels;
  bypass =
      told != nullptr && !told->on_gpu() && told->reason != Reason::kernels && counters == nullptr;
}

void Transform::execute(const Problem& as_asked, const OwnPlan& own, const Arrays& on,
                        const FunctionRef<void()>* older_library) {
  // No other way can tell whether the own library would have met a tiny or an inexact number.
  const bool needs_own = (floating_point_traps() & ~(FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO)) != 0;
  TransformCall call{own, on, older_library};
  // A short call takes no lock and reads no clock.
  if (const std::size_t way = counters == nullptr && !needs_own ? take_known_way() : unsettled;
      way != unsettled) {
    if (!own.follows_problem(on) || transformers[way]->run(call, std::nullopt).refusal)
      call.run_as_asked();
    return;
  }
  // Our own timing would raise this flag, so a caller that lacks it has the bookkeeping kept apart.
  std::optional<CallerStateGuard> apart;
  if (needs_own || std::fetestexcept(FE_INEXACT) == 0) apart.emplace();

  if (heap != nullptr) heap->observe(array_bytes);
  crew.follow_process();
  std::unique_ptr<SavedInput> input;
  const auto run = [&](std::size_t way, const std::optional<Budget>& budget) {
    if (way != own_way && !own.follows_problem(on)) return Attempt{Reason::foreign_plan};
    const auto on_way = [&] { return transformers[way]->run(call, budget); };
    Attempt attempt = apart ? apart->call_back(on_way) : on_way();
    // A way that has made tables or threads may have left a block at the top of the heap.
    if (way != own_way && attempt.may_have_allocated && heap != nullptr) heap->tidy_later();
    return attempt;
  };
  const auto verify = [&] { return input->verify(as_asked, own); };
  const auto keep_input = [&] { input = std::make_unique<SavedInput>(problem, on); };
  router.count(*this, router.run(*this, {run, verify, keep_input},
                                 needs_own ? Route{Processor::cpu, Reason::may_trap} : policy));
}

// No other way can take over, so there is nothing to route.
void Transform::execute_on_device(const Arrays& on, const Residence& residence) {
  const double start = counters != nullptr ? now() : 0;
  const Attempt attempt = gpu.run(
      {label.empty() ? "fftlift" : label.c_str(), &span_on_device, true}, [&](GpuSession& session) {
        if (!resident) resident = std::make_unique<ResidentTransformer>(problem);
        resident->run(session, on, residence);
        return Attempt{};
      });
  if (attempt.refusal)
    throw error_for(
        attempt, "cannot do " + label_of(problem, Operation::transform) + " on arrays on the GPU");
  router.count(*this,
               {{Processor::gpu, Reason::device_arrays}, counters != nullptr ? now() - start : 0});
}

TransformPlan::TransformPlan(PlanPool* its_pool, PlanRequest its_request,
                             std::unique_ptr<OwnPlan> own_plan, std::shared_ptr<Transform> shared,
                             std::shared_ptr<PostponedPlanning> later)
    : pool(its_pool),
      request(std::move(its_request)),
      own(std::move(own_plan)),
      transform(std::move(shared)),
      postponed(std::move(later)) {
  handle = own->handle();
  kind = request.problem.kind;
  split = request.problem.split;
}

void TransformPlan::execute(const Arrays& on) {
  if (const Residence residence = transform->device_arrays.residence_of(on, transform->bytes))
    return transform->execute_on_device(on, residence);
  if (postponed) {
    postponed->count_call(*transform);
    const OwnPlan* const measured = postponed->plan();
    return transform->execute(request.problem, measured != nullptr ? *measured : *own, on, nullptr);
  }
  if (transform->bypass.load(std::memory_order_relaxed)) {
    // It is stored only once, since threads share this line of the cache.
    const auto function = transform->bytes < DeviceArrays::large_bytes ? own->direct() : nullptr;
    if (direct != function) direct = function;
    return own->execute(on);
  }
  transform->execute(request.problem, *own, on, nullptr);
}

void TransformPlan::release() {
  std::unique_ptr<TransformPlan> self(this);
  if (pool == nullptr) return;
  // A program that plans for each call frees its arrays too, perhaps from below the plan.
  if (transform->heap != nullptr && transform->had_a_plan_destroyed.exchange(true))
    transform->heap->tidy_later();
  pool->put(std::move(self));
}

}  // namespace fftlift
