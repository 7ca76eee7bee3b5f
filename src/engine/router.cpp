#include "engine/router.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/guest.hpp"

namespace fftlift {
namespace {

// Why the own library is the only way left for good, if it is.
std::optional<Reason> why_no_choice(const Work& work) {
  if (work.settled_way == own_way) return Reason::small;
  std::optional<Reason> why = Reason::absent;
  for (std::size_t way = own_way + 1; why && way < work.ways.size(); ++way)
    why = work.ways[way]->retired();
  return why;
}

// The CPU means the own library, with its own bits, unless our kernels are named.
Decision choose_as_told(const Work& work, Route route) {
  if (!route.on_gpu() && route.reason != Reason::kernels) return {own_way, route.reason};
  for (std::size_t way = work.ways.size() - 1; way > own_way; --way) {
    if (work.ways[way]->processor == route.processor) return {way, route.reason};
  }
  return {own_way, Reason::absent};
}

// After a refusal, the choice falls on the next way down that is ready.
Decision choose_by_timing(Work& work, double balance, std::optional<Budget>& budget,
                          std::optional<Decision> refused = std::nullopt) {
  if (const auto why = why_no_choice(work)) {
    work.bypass = work.counters == nullptr;
    return {own_way, refused ? refused->reason : *why};
  }
  if (const std::size_t way = work.settled_way; way != Work::unsettled)
    return refused ? Decision{own_way, refused->reason} : Decision{way, Reason::faster};
  const std::unique_lock lock(work.learning, std::try_to_lock);
  if (!lock) return {own_way, refused ? refused->reason : Reason::busy};
  Learner& learner = work.learner;
  Decision decision =
      refused ? Decision{refused->way - 1, refused->reason} : learner.choose(balance);
  while (!learner.is_ready(decision.way)) --decision.way;
  const double rival = learner.seconds_of_rival(decision.way);
  const double expected = learner.seconds_of(decision.way);
  budget = {expected > 0 ? expected : rival, rival};
  return decision;
}

// Calls that were not timed count as having taken the usual time. Returns their number.
int record_untimed_calls(Work& work) {
  const int calls = std::exchange(work.untimed_granted, 0) - work.untimed_left.exchange(0);
  const std::size_t way = work.untimed_way;
  for (int call = 0; call < calls; ++call)
    work.learner.record({way, Reason::faster}, work.learner.seconds_of(way));
  return std::max(calls, 0);
}

// Warns at a problem's first fault.
bool result_stands(const Work& work, std::size_t way, const Call& call) {
  const std::optional<Check> check = call.verify();
  if (!check) return true;
  if (work.counters->count_check(check->error, !check->fault) == 1 && check->fault) {
    const char* const whose = work.ways[way]->processor == Processor::gpu ? "GPU's " : "CPU's ";
    warn(std::string("FFTLIFT_VERIFY: the ") + whose + work.counters->label() + " " +
         *check->fault);
  }
  return !check->fault || check->repaired;
}

}  // namespace

Outcome Router::run(Work& work, const Call& call, const Policy& policy) {
  const Route* const told = std::get_if<Route>(&policy);
  const bool timed = told == nullptr || work.counters != nullptr;
  std::optional<Budget> budget;
  Decision decision = told != nullptr ? choose_as_told(work, *told)
                                      : choose_by_timing(work, balance_for(work), budget);
  double total_seconds = 0;
  for (bool whole = true;;) {
    const bool verifying = verifies(work, decision.way) && !work.ways[decision.way]->retired();
    if (verifying) call.keep_input();
    const double start = timed ? now() : 0;
    Attempt attempt = call.run(decision.way, budget);
    const double end = timed ? now() : 0;
    const double seconds = end - start;
    total_seconds += seconds;

    if (verifying && !attempt.refusal && !result_stands(work, decision.way, call))
      attempt.refusal = Reason::failed;
    if (told == nullptr && whole) learn(work, decision, attempt, seconds);
    if (!attempt.refusal)
      return {{work.ways[decision.way]->processor, attempt.ran_as.value_or(decision.reason)},
              total_seconds,
              attempt.split,
              end};

    decision.reason = *attempt.refusal;
    whole = !attempt.partial;
    if (told == nullptr && whole) {
      decision = choose_by_timing(work, 0, budget, decision);
    } else {
      decision.way = whole ? decision.way - 1 : own_way;
    }
  }
}

// Work that has settled needs no reading of the clock.
double Router::balance_for(const Work& work) const {
  return work.settled_way == Work::unsettled ? account.balance(now() - process_start_) : 0;
}

// Counting the idle cores takes system calls, so that is done only where it decides.
bool Router::should_start(const Work& work, const Way& way, const Seat& seat) const {
  const double age = now() - process_start_;
  const bool without_cores = account.should_start(way.thresholds, seat, age, false);
  if (without_cores == account.should_start(way.thresholds, seat, age, true)) return without_cores;
  const auto has_cores = [](Way* each) { return each->has_idle_cores(); };
  return without_cores != std::any_of(work.ways.begin(), work.ways.end(), has_cores);
}

// Another process may have taken the seat since it was offered.
bool Router::buy(const Work& work, Way& way, const Seat& offered) {
  if (!should_start(work, way, offered)) return false;
  const Seat seat = way.seat(account, true);
  if (!should_start(work, way, seat)) return false;
  account.pay(priced_for(way.thresholds, seat.sharers).price);
  return true;
}

// Feeds the learner, and has a way prepared once that may pay.
void Router::learn(Work& work, Decision decision, const Attempt& attempt, double elapsed) {
  if (attempt.refusal == Reason::busy || attempt.refusal == Reason::cores_busy ||
      attempt.refusal == Reason::may_trap || why_no_choice(work))
    return;
  const double seconds = elapsed - attempt.waited_seconds;
  Learner& learner = work.learner;
  std::unique_lock lock(work.learning, std::try_to_lock);
  if (!lock) return;
  if (attempt.refusal) return learner.unprepared(decision.way, *attempt.refusal);
  const double saved_before = learner.saved();
  if (attempt.serial_seconds > 0) learner.guess_own(attempt.serial_seconds);
  const int untimed = record_untimed_calls(work);
  learner.record(decision, seconds, attempt.atypical);
  if (work.ways[decision.way]->processor == Processor::cpu) {
    work.untimed_way = decision.way;
    work.untimed_left = work.untimed_granted = learner.calls_to_leave_untimed(decision);
  }
  account.save(learner.saved() - saved_before - attempt.waited_seconds);
  if (const auto way = learner.settled()) {
    work.settled_way = *way;
    work.bypass = *way == own_way && work.counters == nullptr;
    return;
  }

  for (std::size_t way = own_way + 1; way < work.ways.size(); ++way) {
    Way& candidate = *work.ways[way];
    if (candidate.retired()) continue;
    const bool is_bought = candidate.was_asked_for();
    if (!is_bought && candidate.thresholds.total_seconds > 0)
      account.forgo(1 + untimed, learner.seconds_at_stake(way, seconds), learner.guess_alone(way));
    const Seat seat = candidate.seat(account, false);
    learner.share(way, seat.sharers);
    if (!learner.wants_preparing(way) || (!is_bought && !buy(work, candidate, seat))) continue;
    const Uninterrupted until_it_is_asked;
    learner.begin_preparing(way);
    lock.unlock();
    return work.prepare(way, [way, kept = work.shared_from_this()](std::optional<Reason> failure) {
      const std::lock_guard learning(kept->learning);
      failure ? kept->learner.unprepared(way, *failure) : kept->learner.prepared(way);
    });
  }
}

Counters* Router::counters_for(const Problem& problem, Operation operation) {
  return settings_.reporting() ? &statistics_.counters_for(problem, operation) : nullptr;
}

void Router::count(const Work& work, const Outcome& outcome) {
  if (outcome.route.on_gpu()) ++gpu_calls;
  if (work.counters == nullptr) return;
  work.counters->count_call(outcome.route, outcome.seconds);
  if (outcome.route.on_gpu())
    work.counters->count_split(outcome.split.value_or(GpuSplit{0, outcome.seconds}));
  after_counting(outcome.ended_at > 0 ? outcome.ended_at : now());
}

double Router::seconds_to_count_a_call() {
  constexpr int calls = 32;
  struct Idle final : Way {
    Idle() : Way(Processor::cpu) {}
    std::unique_ptr<Transformer> transformer_for(const Problem&, const std::string&) override {
      return nullptr;
    }
  } way;
  Counters counters;
  Work work;
  work.ways.push_back(&way);
  work.counters = &counters;
  const auto nothing = [](std::size_t, const std::optional<Budget>&) { return Attempt{}; };
  double least = 1;
  for (int round = 0; round < 3; ++round) {
    const double start = now();
    for (int call = 0; call < calls; ++call)
      counters.count_call({}, run(work, {nothing}, Route{}).seconds);
    least = std::min(least, (now() - start) / calls);
  }
  return least;
}

void Router::run_foreign(FunctionRef<void()> call_library) {
  if (!settings_.reporting()) return call_library();
  const double start = now();
  call_library();
  const double end = now();
  statistics_.others().count_call({Processor::cpu, Reason::foreign_plan}, end - start);
  after_counting(end);
}

}  // namespace fftlift
