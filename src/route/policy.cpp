#include "route/policy.hpp"

#include <algorithm>

namespace fftlift {
namespace {

// Any FFTW does fewer points in less time than a GPU takes to answer, so they are not even timed.
constexpr std::int64_t least_timed_points = 256;

constexpr std::int64_t least_points_for_kernels = 1 << 11;

// For `repeatable`: where the GPU overtakes one FFTW thread with some margin. Very short transforms
// cost the CPU less than their transfer over the link, however many there are.
constexpr std::int64_t least_gpu_points = 1 << 17;
constexpr std::int64_t least_gpu_length = 32;

// A CPU needs about 2 us for each element of a solve, CUDA 0.4 s to start and end, and a GPU
// about 1 ms for the smallest solve.
constexpr std::int64_t least_gpu_work = 1 << 10;
constexpr std::int64_t work_that_pays_for_a_start = 1 << 16;
constexpr std::int64_t count_worth_a_start = 1 << 20;

constexpr double least_points_of_a_rank = 1 << 14;

constexpr Route too_small{Processor::cpu, Reason::small};
constexpr Route large_enough{Processor::gpu, Reason::large};

std::optional<Route> as_requested(RouteMode mode) {
  if (mode != RouteMode::cpu && mode != RouteMode::gpu) return std::nullopt;
  return Route{mode == RouteMode::gpu ? Processor::gpu : Processor::cpu, Reason::requested};
}

Reason reason_for(Obstacle obstacle) {
  if (obstacle == Obstacle::no_arithmetic) return Reason::no_arithmetic;
  return obstacle == Obstacle::high_rank ? Reason::high_rank : Reason::overlap;
}

}  // namespace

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

Route route_by_counted_work(RouteMode mode, std::int64_t work, std::int64_t solved) {
  if (const auto route = as_requested(mode)) return *route;
  if (work >= work_that_pays_for_a_start) return large_enough;
  if (work < least_gpu_work || mode == RouteMode::repeatable) return too_small;
  return solved >= count_worth_a_start ? large_enough : Route{Processor::cpu, Reason::warming_up};
}

std::int64_t work_to_count(Route route, std::int64_t work) {
  if (route.on_gpu()) return count_worth_a_start;
  return route.reason == Reason::warming_up ? work : 0;
}

bool local_steps_may_gain(RouteMode mode, double points_of_a_rank) {
  if (const auto route = as_requested(mode)) return route->on_gpu();
  return points_of_a_rank >= least_points_of_a_rank;
}

}  // namespace fftlift
