// Where a call ran and why, in the report's words.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace fftlift {

enum class Processor : std::uint8_t { gpu, cpu };

enum class Reason : std::uint8_t {
  // Why a policy chose the way.
  requested,
  large,
  small,
  warming_up,
  starting,
  faster,
  trial,
  device_arrays,
  busy,
  cores_busy,
  idle_cores,
  kernels,
  newer_library,
  // Why only the own library can do the work.
  no_arithmetic,
  high_rank,
  overlap,
  foreign_plan,
  may_trap,
  // Why another way refused it.
  absent,
  over_memory_cap,
  out_of_memory,
  failed,
  forked,
  exiting,
};
constexpr std::size_t reason_count = static_cast<std::size_t>(Reason::exiting) + 1;

struct Route {
  Processor processor = Processor::cpu;
  Reason reason = Reason::small;

  constexpr bool on_gpu() const { return processor == Processor::gpu; }
};

struct RouteText {
  const char* name;  // It never changes, since programs read it from the JSON report.
  const char* explanation;
};

constexpr RouteText text_of(Route route) {
  const auto either = [&](RouteText gpu, RouteText cpu) { return route.on_gpu() ? gpu : cpu; };
  const std::array<RouteText, reason_count> by_reason{{
      either({"gpu_requested", "the GPU was asked for"},
             {"cpu_requested", "the CPU was asked for"}),
      {"large", "large enough to gain"},
      {"small", "too small to gain"},
      {"warming_up", "too little work so far to set up the GPU"},
      {"gpu_starting", "the GPU was being set up"},
      either({"gpu_faster", "measured faster on the GPU"},
             {"cpu_faster", "measured faster on the CPU"}),
      either({"gpu_trial", "timing the GPU"}, {"cpu_trial", "timing the CPU again"}),
      {"device_arrays", "the arrays are on the GPU"},
      {"gpu_busy", "other threads or a set-up had the GPU"},
      {"cores_busy", "another thread had the plans that it needed"},
      {"idle_cores", "shared out among idle cores"},
      {"cpu_kernels", "on fftlift's kernels, on one core"},
      {"fftw3", "on FFTW 3, in place of FFTW 2"},
      {"no_arithmetic", "only a copy, or an empty batch"},
      {"high_rank", "too many dimensions for the GPU"},
      {"overlap", "the arrays overlap irregularly"},
      {"foreign_plan", "left to the program's own library"},
      {"may_trap", "it could raise a floating-point trap of the program's"},
      {"no_gpu", "no usable GPU"},
      {"over_memory_cap", "needs more device memory than is allowed"},
      {"out_of_memory", "the GPU's memory is full"},
      {"gpu_failed", "the GPU failed"},
      {"forked", "the process forked after the GPU started"},
      {"exiting", "the process is exiting"},
  }};
  return by_reason.at(static_cast<std::size_t>(route.reason));
}

}  // namespace fftlift
