#pragma once

#include <cstddef>
#include <cstdint>

namespace fftlift {

// Why a call ran where it did. Those that mean the GPU come first.
enum class Reason : std::uint8_t {
  gpu_requested,
  large,
  gpu_faster,
  gpu_trial,
  device_arrays,

  cpu_requested,
  small,
  warming_up,
  gpu_starting,
  cpu_faster,
  cpu_trial,
  gpu_busy,
  no_arithmetic,
  high_rank,
  overlap,
  foreign_plan,
  no_gpu,
  over_memory_cap,
  out_of_memory,
  gpu_failed,
  forked,
  exiting,
};
constexpr std::size_t reason_count = static_cast<std::size_t>(Reason::exiting) + 1;

constexpr bool means_gpu(Reason reason) { return reason < Reason::cpu_requested; }

struct ReasonText {
  const char* name;  // Stable: programs read it from the JSON report.
  const char* explanation;
};
ReasonText text_of(Reason reason);

}  // namespace fftlift
