#include "solvers/driver.hpp"

#include "base/guest.hpp"

namespace fftlift {
namespace {

// This is thrown to leave a solver's steps when its way has refused the work.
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

// Under `repeatable`, no solve depends on those before it.
Reckoning Driver::reckon(const SolveSize& size) const {
  const CallerStateGuard guard;
  std::vector<Estimate> estimates;
  estimates.reserve(work_.ways.size());
  for (const Way* const way : work_.ways) estimates.push_back(way->estimate(size));
  const double forgone = static_cast<double>(context_.forgone_nanoseconds) * 1e-9;
  Reckoning reckoning =
      choose_by_estimates(estimates, mode() == RouteMode::automatic ? forgone : 0);
  if (mode() != RouteMode::automatic && reckoning.decision.way == own_way)
    reckoning = {{own_way, Reason::small}};
  return reckoning;
}

Route Driver::choose(const SolveSize& size) const {
  if (const auto route = as_requested(mode())) return *route;
  const Decision decision = reckon(size).decision;
  return {work_.ways[decision.way]->processor, decision.reason};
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

// A GPU that a solve has started for any reason is paid for.
void Driver::count(Route route, const SolveSize& size, double began) {
  constexpr std::int64_t more_than_any_price = std::int64_t{1} << 50;
  if (route.on_gpu()) context_.forgone_nanoseconds = more_than_any_price;
  if (route.reason == Reason::warming_up)
    context_.forgone_nanoseconds += static_cast<std::int64_t>(reckon(size).forgone * 1e9);
  router_.count(work_, {route, now() - began});
}

Route Driver::prepare(const SolveSize& size) {
  return run(choose(size), [&](std::size_t way) { with_any_state(way, [](Resource&) {}); });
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
