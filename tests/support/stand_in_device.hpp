// A strict imitation of a GPU, on which the real engine runs. New memory holds NaNs, queued work
// runs only when waited for, transforms destroy their input, c2r gives NaNs unless its input is
// Hermitian, and a pointer to the wrong kind of memory aborts.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "device/device.hpp"

namespace fftlift::test {

// What a test may set and watch. It outlives the device.
struct StandIn {
  static constexpr std::size_t bytes_per_fft = 64 * kibibyte;

  std::atomic<std::size_t> capacity{1024 * mebibyte};
  std::size_t shared_bytes = 227 * kibibyte;
  double relative_speed = 1;
  bool has_watchdog = false;
  // The engine said this when it opened the device.
  std::atomic<bool> could_lock_out_others{false};
  std::atomic<long> failing_call{0};  // Counted from 1.
  DeviceError::Severity severity = DeviceError::Severity::call_failed;

  std::atomic<bool> flips_bits{false};              // One in each large download, with no error.
  std::function<void(const Kernel&)> after_kernel;  // It may spoil the kernel's results.
  // Until its pin is released, queued work finds these bytes in place of that page's.
  std::byte* stale_page = nullptr;
  std::vector<std::byte> stale_bytes;
  std::atomic<std::uint64_t> page_faults{0};
  std::atomic<int> digests{0};
  std::atomic<bool> used_by_program{false};
  std::atomic<bool> shares_managed_memory{true};
  std::atomic<bool> hold_start{false};  // Opening and planning wait while these are set.
  std::atomic<bool> hold_planning{false};

  std::atomic<int> open_turns{0};
  std::string last_label;
  std::atomic<long> calls{0};
  std::atomic<long> allocations{0};
  std::atomic<long> replays{0};
  std::atomic<long> ffts_made{0};
  std::atomic<std::size_t> device_bytes{0};
  std::atomic<std::size_t> peak_device_bytes{0};
  std::atomic<std::size_t> pinned_bytes{0};

  bool has_failed() const { return failing_call > 0 && calls >= failing_call; }
};

// Returns null if the kernel has another body.
template <class Body>
const Body* body_as(const Kernel& kernel) {
  return std::string_view(kernel.name) == typeid(Body).name()
             ? static_cast<const Body*>(kernel.body)
             : nullptr;
}

std::unique_ptr<Device> make_stand_in_device(StandIn& control);

}  // namespace fftlift::test
