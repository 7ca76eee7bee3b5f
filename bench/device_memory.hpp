#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <future>

#include "bench/results.hpp"
#include "device/device.hpp"

namespace fftlift::bench {

// Does `work`, and notes the most that the GPU's free memory falls, as its driver tells it.
inline void note_device_memory(Row& row, Device* device, std::size_t elements,
                               const std::function<void()>& work) {
  // The size of the GPU's pages would hide a small job's memory.
  if (device == nullptr || elements < 1 << 20) return work();
  const std::size_t before = device->free_bytes();
  auto working = std::async(std::launch::async, work);
  std::size_t least = before;
  do {
    least = std::min(least, device->free_bytes());
  } while (working.wait_for(std::chrono::microseconds(200)) != std::future_status::ready);
  working.get();
  row.figures["device_bytes_per_element"] =
      static_cast<double>(before - least) / static_cast<double>(elements);
}

}  // namespace fftlift::bench
