#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/function_ref.hpp"
#include "device/device.hpp"
#include "ways/gpu/transfer/copiers.hpp"

namespace fftlift {

// Work on host arrays that the device does slice by slice.
struct TransferJob {
  HostArray in;
  HostArray out;
  std::size_t slices;
  std::size_t in_slice_bytes;  // Of each slice but perhaps the last.
  std::size_t out_slice_bytes;
  bool overwrites_input;
  FunctionRef<void(Stream&, std::size_t slice)> compute;
  // Equal only for transfers with the same byte runs, device memory and work.
  std::array<std::uint64_t, 2> identity;
  bool has_one_result = false;  // The whole output is one slice, which the last `compute` makes.

  // After a failure, so many slices are complete, and the others' input is intact.
  std::size_t finished_slices = 0;
};

// For the first half of a job's identity.
inline std::uint64_t new_serial() {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

}  // namespace fftlift
