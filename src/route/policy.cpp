#include "route/policy.hpp"

namespace fftlift {
namespace {

// Any FFTW does fewer points in less time than a GPU takes to answer, so they are not even timed.
constexpr std::int64_t least_timed_points = 256;

// For `repeatable`: where the GPU overtakes one FFTW thread with some margin. Very short transforms
// cost the CPU less than their transfer over the link, however many there are.
constexpr std::int64_t least_gpu_points = 1 << 17;
constexpr std::int64_t least_gpu_length = 32;

Reason reason_for(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::no_arithmetic:
      return Reason::no_arithmetic;
    case Obstacle::high_rank:
      return Reason::high_rank;
    case Obstacle::output_overlaps_itself:
      break;
  }
  return Reason::overlap;
}

}  // namespace

Reason route_by_shape(RouteMode mode, const Problem& problem, std::optional<Obstacle> obstacle) {
  if (mode == RouteMode::cpu) return Reason::cpu_requested;
  if (obstacle) return reason_for(*obstacle);
  if (mode == RouteMode::gpu) return Reason::gpu_requested;
  if (mode == RouteMode::automatic) {
    return points_of(problem) < least_timed_points ? Reason::small : Reason::warming_up;
  }
  const bool large =
      points_of(problem) >= least_gpu_points && count_of(problem.dims) >= least_gpu_length;
  return large ? Reason::large : Reason::small;
}

}  // namespace fftlift
