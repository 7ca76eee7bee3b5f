#include "engine/transform.hpp"

#include "engine/engine.hpp"
#include "engine/verification.hpp"

namespace fftlift {

Transform::Transform(Engine& engine, Problem canonical_problem, int library_threads)
    : router(engine.router()),
      problem(std::move(canonical_problem)),
      threads(library_threads),
      policy(policy_by_shape(engine.settings().route, problem, obstacle_in(problem))) {
  const Route* const told = std::get_if<Route>(&policy);
  const bool stays_on_own = told != nullptr && !told->on_gpu();
  counters = router.counters_for(problem, Operation::transform);
  bypass = stays_on_own && counters == nullptr;
  if (!stays_on_own) label = "fftlift " + label_of(problem, Operation::transform);
  for (const auto& way : engine.ways()) {
    if (auto transformer = way->transformer_for(problem, label)) {
      add_way(*way);
      transformers.push_back(std::move(transformer));
    }
    if (stays_on_own) break;
  }
}

void Transform::execute(const Problem& as_asked, const OwnPlan& own, const Arrays& on) {
  TransformCall call{own, on};
  std::unique_ptr<SavedInput> input;
  const auto run = [&](std::size_t way, const std::optional<Budget>& budget) {
    if (way != own_way && !own.follows_problem(on)) return Attempt{Reason::foreign_plan};
    return transformers[way]->run(call, budget);
  };
  const auto verify = [&] { return input->verify(as_asked, own); };
  const auto keep_input = [&] { input = std::make_unique<SavedInput>(problem, on); };
  router.count(*this, router.run(*this, {run, verify, keep_input}, policy));
}

TransformPlan::TransformPlan(PlanPool* its_pool, PlanRequest its_request,
                             std::unique_ptr<OwnPlan> own_plan, std::shared_ptr<Transform> shared)
    : pool(its_pool),
      request(std::move(its_request)),
      own(std::move(own_plan)),
      transform(std::move(shared)) {
  handle = own->handle();
  kind = request.problem.kind;
  split = request.problem.split;
}

void TransformPlan::execute(const Arrays& on) {
  if (transform->bypass.load(std::memory_order_relaxed)) {
    // Not stored again, since threads share this line of the cache.
    if (const auto function = own->direct(); direct != function) direct = function;
    return own->execute(on);
  }
  transform->execute(request.problem, *own, on);
}

void TransformPlan::release() {
  std::unique_ptr<TransformPlan> self(this);
  if (pool != nullptr) pool->put(std::move(self));
}

}  // namespace fftlift
