#include "engine/postponed_planning.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/host_memory.hpp"
#include "base/threads.hpp"
#include "layout/placement.hpp"
#include "route/measuring.hpp"

namespace fftlift {
namespace {

// Arrays in the same places, as far as a planner can tell. Throws Error.
class ScratchArrays {
 public:
  ScratchArrays(const PlanRequest& request, int local_ranks) {
    constexpr std::ptrdiff_t alignment = 64;
    const Footprint footprint(request.problem);
    std::ptrdiff_t below = 0;
    std::ptrdiff_t above = 0;
    for (const ByteRuns* const runs : {&footprint.in(), &footprint.out()}) {
      below = std::max(below, round_up(-runs->start, alignment));
      above = std::max(above, runs->start + static_cast<std::ptrdiff_t>(runs->span_bytes()));
    }
    const std::ptrdiff_t each = below + round_up(above, alignment) + alignment;
    const std::ptrdiff_t to_output = request.problem.in_place ? 0 : each;
    const auto bytes = static_cast<std::size_t>(to_output + each);
    // The other ranks of a job may do the same at this moment.
    constexpr std::size_t share_of_room = 4;
    if (bytes > available_host_bytes() / share_of_room / static_cast<std::size_t>(local_ranks))
      throw Error("too little memory is left to measure");
    memory_ = map_on_host(bytes);
    arrays = {memory_.get() + below + request.alignments[0],
              memory_.get() + to_output + below + request.alignments[1]};
  }

  Arrays arrays;

 private:
  Memory memory_;
};

}  // namespace

PostponedPlanning::PostponedPlanning(PlanRequest request, const Site& site)
    : request_(std::move(request)), site_(site) {
  site_.statistics.count_unmeasured_plans(1);
}

bool PostponedPlanning::is_for(const PlanRequest& request) const {
  const auto others = [](unsigned flags) { return flag::with_rigour(flags, 0); };
  return request.problem == request_.problem && others(request.flags) == others(request_.flags) &&
         request.threads == request_.threads && request.alignments == request_.alignments;
}

void PostponedPlanning::ask_again(const PlanRequest& request) {
  if (flag::rigour_of(request.flags) <= rigour_asked()) return;
  if (rigour_ == rigour_asked()) site_.statistics.count_unmeasured_plans(1);
  request_ = request;
  next_review_ = 1;
}

void PostponedPlanning::review(Work& work, std::int64_t calls) {
  // Seldom, so that the ranks of a job are likely to measure at the same call.
  next_review_ = 2 * calls;
  const CallerStateGuard guard;
  double own = 0;
  double rival = 0;
  if (const std::unique_lock learning(work.learning, std::try_to_lock); learning) {
    own = work.learner.seconds_of(own_way);
    rival = work.learner.seconds_of_rival(own_way);
  }
  const double best = rival > 0 ? std::min(own, rival) : own;
  if (!is_time_to_measure(static_cast<double>(calls), own, best, last_price_)) return;
  run_shielded(Span::open, [&] {
    const std::unique_lock planning(site_.library.mutex, std::try_to_lock);
    if (!planning || !measure(rigour_ + 1)) return;
    const std::lock_guard learning(work.learning);
    work.learner.time_again(own_way);
    work.settled_way = Work::unsettled;
    work.bypass = false;
  });
}

bool PostponedPlanning::measure(int rigour) {
  if (rigour_ >= rigour_asked()) return false;
  std::unique_ptr<OwnPlan> made;
  const double start = now();
  try {
    const ScratchArrays scratch(request_, site_.local_ranks);
    const auto plan = [&] {
      site_.library.with_settings(request_.threads, request_.time_limit, [&] {
        made = site_.library.plan(request_.problem, scratch.arrays,
                                  flag::with_rigour(request_.flags, rigour));
      });
    };
    belongs_in_wisdom ? plan() : site_.library.leaving_no_wisdom(plan);
  } catch (const Error&) {
    return false;
  }
  last_price_ = now() - start;
  site_.statistics.count_planning(last_price_);
  rigour_ = rigour;
  if (rigour_ == rigour_asked()) {
    next_review_ = never;
    site_.statistics.count_unmeasured_plans(-1);
  }
  if (made) best_ = measured_.emplace_back(std::move(made)).get();
  return true;
}

void OwedWisdom::drop_forgotten() {
  site_.library.cleanups();
  if (std::exchange(forgettings_, site_.library.forgettings) == site_.library.forgettings) return;
  for (const auto& planning : owed_) planning->belongs_in_wisdom = false;
  owed_.clear();
}

std::shared_ptr<PostponedPlanning> OwedWisdom::find(const PlanRequest& request) {
  if (owed_.empty()) return nullptr;
  drop_forgotten();
  const auto found = std::find_if(owed_.begin(), owed_.end(),
                                  [&](const auto& planning) { return planning->is_for(request); });
  return found != owed_.end() ? *found : nullptr;
}

std::shared_ptr<PostponedPlanning> OwedWisdom::add(const PlanRequest& request) {
  constexpr std::size_t most_owed = 1024;
  drop_forgotten();
  if (owed_.size() == most_owed) return nullptr;
  auto planning = std::make_shared<PostponedPlanning>(request, site_);
  planning->belongs_in_wisdom = !site_.library.is_leaving_no_wisdom;
  if (planning->belongs_in_wisdom) owed_.push_back(planning);
  return planning;
}

bool OwedWisdom::pay() {
  drop_forgotten();
  if (owed_.empty() || site_.library.is_leaving_no_wisdom) return false;
  for (const auto& planning : owed_) planning->finish();
  owed_.clear();
  return true;
}

}  // namespace fftlift
