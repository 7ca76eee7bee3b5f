#include "solvers/contact/adapter/adapter.hpp"

#include "base/guest.hpp"
#include "base/text.hpp"
#include "solvers/contact/adapter/case_solution.hpp"
#include "solvers/contact/adapter/decision.hpp"
#include "solvers/contact/adapter/stress_solution.hpp"

namespace fftlift::contact::adapter {
namespace {

// While CONTACT solves a case to check ours, it must get no help with its parts.
thread_local bool is_checking = false;

const char* why_it_failed(Status status) {
  if (status == Status::not_converged) return "fftlift's solver did not converge";
  return status == Status::out_of_memory ? "fftlift's solver lacked memory"
                                         : "fftlift's solver refused its numbers";
}

}  // namespace

struct Adapter::Workspace {
  explicit Workspace(SolverContext& context) : batch(context, std::nullopt), stress(context) {}

  Batch batch;
  StressFinder stress;
};

Adapter::~Adapter() {
  for (auto& place : idle_) delete place.load();
}

std::unique_ptr<Adapter::Workspace> Adapter::borrow() {
  for (auto& place : idle_) {
    if (Workspace* const space = place.exchange(nullptr)) return std::unique_ptr<Workspace>(space);
  }
  return std::make_unique<Workspace>(context_);
}

void Adapter::give_back(std::unique_ptr<Workspace> space) {
  for (std::size_t k = 0; k < idle_.size() && space; ++k)
    space.reset(idle_[k].exchange(space.release()));
}

template <class Solution, class Work, class Solve>
bool Adapter::take(const char* name, Work& work, FunctionRef<void()> own, Solve solve_in) {
  if (is_checking) return own(), false;
  const Settings& settings = context_.engine.settings();
  const double began = now();
  Handover record;
  std::optional<Solution> solution;
  try {
    const CallerStateGuard guard;
    record.work = name;
    record.reason = settings.route == RouteMode::cpu ? "FFTLIFT_ROUTE is cpu" : why_not(work);
    if (record.reason.empty()) {
      std::unique_ptr<Workspace> space = borrow();
      solution.emplace(solve_in(*space));
      give_back(std::move(space));
      if (!solution->touches()) record.reason = "the bodies do not touch";
    }
  } catch (const Error& error) {
    record.reason = why_it_failed(error.status());
  } catch (const std::bad_alloc&) {
    record.reason = why_it_failed(Status::out_of_memory);
  }

  if (!record.reason.empty()) {
    solution.reset();
    own();
  } else if (solution && settings.verify) {
    is_checking = true;
    own();
    is_checking = false;
    const CallerStateGuard guard;
    record.verified = 1;
    record.worst_error = solution->difference(work);
    if (record.worst_error > Solution::allowed_difference(work)) {
      solution.reset();
      record.wrong = 1;
      record.reason = "the two answers differed";
      if (!has_warned_.exchange(true)) {
        warn("FFTLIFT_VERIFY: one of " + record.work + " differs from fftlift's answer by " +
             number_text(record.worst_error) + "; the program gets its own");
      }
    }
  }
  const CallerStateGuard guard;
  if (solution) solution->write(work);
  record.seconds = now() - began;
  if (settings.reporting()) context_.engine.count_handover(record);
  return solution.has_value();
}

bool Adapter::solve(Case& c, FunctionRef<void()> own) {
  return take<CaseSolution>(c.is_whole() ? "CONTACT's cases" : "CONTACT's tangential problems", c,
                            own, [&](Workspace& space) { return CaseSolution(c, space.batch); });
}

bool Adapter::find_stress(const StressCase& c, FunctionRef<void()> own) {
  return take<StressSolution>("CONTACT's subsurface stresses", c, own,
                              [&](Workspace& space) { return StressSolution(c, space.stress); });
}

}  // namespace fftlift::contact::adapter
