// What the router is told to do with a piece of work. docs/routing.md states these rules.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "base/settings.hpp"
#include "layout/layout.hpp"
#include "problem/problem.hpp"
#include "report/route.hpp"

namespace fftlift {

// One route for every call, or whichever way a Learner finds the fastest.
struct ByTiming {};
using Policy = std::variant<Route, ByTiming>;

// For transforms and convolutions.
Policy policy_by_shape(RouteMode mode, const Problem& problem, std::optional<Obstacle> obstacle);

// For `repeatable`, which cannot time them: whether our kernels are likely to beat FFTW.
bool fills_the_lanes(const Problem& problem);

// Whether a problem is large enough for its measuring to be put off, if our kernels can serve it.
bool may_postpone_planning(RouteMode mode, const Problem& problem);

// For whole solves. Work is counted and not timed, so that a rerun chooses alike and gets the same
// bits. Its unit is the element of a contact problem that would take a CPU as long. `solved` is
// the process's count so far, which grows by `work_to_count`.
Route route_by_counted_work(RouteMode mode, std::int64_t work, std::int64_t solved);
std::int64_t work_to_count(Route route, std::int64_t work);

// Whether to split a slab transform into local steps, which are then routed by shape. On the CPU,
// FFTW-MPI's own plan can be the faster.
bool local_steps_may_gain(RouteMode mode, double points_of_a_rank);

}  // namespace fftlift
