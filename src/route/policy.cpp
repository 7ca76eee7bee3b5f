#include "route/policy.hpp"

#include <algorithm>

namespace fftlift {
namespace {

constexpr std::int64_t least_points_for_kernels = 1 << 11;

// For `repeatable`: where the GPU overtakes one FFTW thread with some margin. Very short transforms
// cost the CPU less than their transfer over the link, however many there are.
constexpr std::int64_t least_gpu_points = 1 << 17;
constexpr std::int64_t least_gpu_length = 32;

constexpr double least_points_of_a_rank = 1 << 14;

constexpr Route too_small{Processor::cpu, Reason::small};
constexpr Route large_enough{Processor::gpu, Reason::large};

Reason reason_for(Obstacle obstacle) {
  if (obstacle == Obstacle::no_arithmetic) return Reason::no_arithmetic;
  return obstacle == Obstacle::high_rank ? Reason::high_rank : Reason::overlap;
}

}  // namespace

std::optional<Route> as_requested(RouteMode mode) {
  if (mode != RouteMode::cpu && mode != RouteMode::gpu) return std::nullopt;
  return Route{mode == RouteMode::gpu ? Processor::gpu : Processor::cpu, Reason::requested};
}

Policy policy_by_shape(RouteMode mode, const Problem& problem, std::optional<Obstacle> obstacle) {
  if (obstacle && mode != RouteMode::cpu) return Route{Processor::cpu, reason_for(*obstacle)};
  if (const auto route = as_requested(mode)) return *route;
  if (points_of(problem) < least_timed_points) return too_small;
  if (mode == RouteMode::automatic) return ByTiming{};
  const bool large =
      points_of(problem) >= least_gpu_points && count_of(problem.dims) >= least_gpu_length;
  return large ? large_enough : too_small;
}

bool fills_the_lanes(const Problem& problem) {
  constexpr std::int64_t least_lines = 16;
  const std::int64_t points = points_of(problem);
  return points >= least_points_for_kernels &&
         std::all_of(problem.dims.begin(), problem.dims.end(),
                     [&](const Dim& dim) { return points / dim.n >= least_lines; });
}

bool may_postpone_planning(RouteMode mode, const Problem& problem) {
  return !as_requested(mode) && points_of(problem) >= least_points_for_kernels;
}

Reckoning choose_by_estimates(const std::vector<Estimate>& ways, double forgone) {
  Reckoning chosen{{own_way, Reason::small}};
  for (std::size_t way = own_way + 1; way < ways.size(); ++way) {
    const double best = ways[chosen.decision.way].seconds;
    if (!is_faster(ways[way].seconds, best)) continue;
    const double saving = best - ways[way].seconds;
    if (is_worth_starting(forgone + saving, ways[way].price)) {
      chosen = {{way, Reason::large}};
    } else if (chosen.decision.way == own_way) {
      chosen = {{own_way, Reason::warming_up}, std::max(chosen.forgone, saving)};
    }
  }
  return chosen;
}

bool local_steps_may_gain(RouteMode mode, double points_of_a_rank) {
  if (const auto route = as_requested(mode)) return route->on_gpu();
  return points_of_a_rank >= least_points_of_a_rank;
}

}  // namespace fftlift
