#include "solvers/driver.hpp"

namespace fftlift {
namespace {

// Unwinds a solver's steps.
struct Refused : std::exception {
  explicit Refused(Reason why) : reason(why) {}
  Reason reason;
};

}  // namespace

Driver::Driver(SolverContext& context, const Description& solver, MakeState make_state)
    : context_(context),
      router_(context.engine.router()),
      solver_(solver),
      make_state_(std::move(make_state)) {
  for (const auto& way : context.engine.ways()) {
    if (way->has_executor()) work_.ways.push_back(way.get());
  }
  states_.resize(work_.ways.size());
  work_.counters = router_.counters_for(
      dense_problem(solver.precision, Kind::r2c, {solver.ny, solver.nx}), solver.operation);
  if (work_.counters != nullptr) work_.counters->count_plan();
}

Driver::~Driver() {
  for (std::size_t way = states_.size(); way-- > 0;) leave(way);
}

Route Driver::choose(std::int64_t work) const {
  return route_by_counted_work(mode_with_wish(context_.engine.settings().route, solver_.wish), work,
                               context_.counted_work);
}

Route Driver::run(Route chosen, Steps steps, Verify verify) {
  std::optional<Decision> failed;
  const auto on_way = [&](std::size_t way, const std::optional<Budget>&) -> Attempt {
    if (failed) leave(failed->way);
    try {
      steps(way);
      failed = {way, Reason::failed};  // If we come here again, the result was wrong.
      return {};
    } catch (const Refused& refused) {
      failed = {way, refused.reason};
      return {refused.reason};
    } catch (const Error& error) {
      if (!failed || error.status() != Status::out_of_memory) throw;
      const std::string why = text_of({Processor::cpu, failed->reason}).explanation;
      throw Error(error.what() + ("; nor can the GPU take it: " + why), error.status());
    }
  };
  return router_.run(work_, {on_way, verify}, chosen).route;
}

void Driver::count(Route route, std::int64_t work, double began) {
  context_.counted_work += work_to_count(route, work);
  router_.count(work_, {route, now() - began});
}

Route Driver::prepare(std::int64_t work) {
  return run(choose(work), [&](std::size_t way) { with_any_state(way, [](Resource&) {}); });
}

void Driver::with_any_state(std::size_t way, FunctionRef<void(Resource&)> step) {
  const Attempt attempt = work_.ways[way]->with_executor(solver_.label, [&](Executor& executor) {
    if (!states_[way]) states_[way] = make_state_(executor);
    step(*states_[way]);
  });
  if (attempt.refusal) throw Refused(*attempt.refusal);
  if (way != own_way && !verifies()) leave(own_way);
}

}  // namespace fftlift
