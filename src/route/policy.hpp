#pragma once

#include <optional>

#include "base/settings.hpp"
#include "layout/layout.hpp"
#include "problem/problem.hpp"
#include "report/reason.hpp"

namespace fftlift {

// The route that the mode and the shape alone give. `warming_up` leaves it to a Learner.
Reason route_by_shape(RouteMode mode, const Problem& problem, std::optional<Obstacle> obstacle);

}  // namespace fftlift
