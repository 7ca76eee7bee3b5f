// What the router is told to do with a piece of work. docs/routing.md states these rules.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "base/settings.hpp"
#include "layout/layout.hpp"
#include "problem/problem.hpp"
#include "route/rule.hpp"

namespace fftlift {

// The own library does fewer points in less time than it takes to choose, so they are not even
// timed.
constexpr std::int64_t least_timed_points = 128;

// One route for every call, or whichever way a Learner finds the fastest.
struct ByTiming {};
using Policy = std::variant<Route, ByTiming>;

// Transforms and convolutions use this policy.
Policy policy_by_shape(RouteMode mode, const Problem& problem, std::optional<Obstacle> obstacle);

// For `repeatable`, which cannot time them: whether our kernels are likely to beat FFTW.
bool fills_the_lanes(const Problem& problem);

// Whether a problem is large enough for its measuring to be put off, if our kernels can serve it.
bool may_postpone_planning(RouteMode mode, const Problem& problem);

// For whole solves. They are reckoned and not timed, so that a rerun chooses alike and gets the
// same bits. `forgone` is what the ways that have a price would have saved on earlier solves.
struct Reckoning {
  Decision decision;
  double forgone = 0;  // On this one.
};
Reckoning choose_by_estimates(const std::vector<Estimate>& ways, double forgone);

// The route that FFTLIFT_ROUTE or an object's wish has fixed, if any.
std::optional<Route> as_requested(RouteMode mode);

// Whether to split a slab transform into local steps, which are then routed by shape. On the CPU,
// FFTW-MPI's own plan can be the faster.
bool local_steps_may_gain(RouteMode mode, double points_of_a_rank);

}  // namespace fftlift
