// Chooses the transform along each axis of a fused convolution.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "problem/convolution.hpp"

namespace fftlift {

struct FusedAxis {
  std::vector<int> radices;
  // A twisted axis has twice its transform's length as its period. On the first axis of a real
  // grid, one transform is still enough; the last axis takes two, one for each sign of the twist.
  bool twisted = false;
  int lines_log2 = 0;
  int threads = 32;

  int length() const;
};

// Nothing if an axis does not suit, or its lines do not fit in this much shared memory.
std::optional<std::vector<FusedAxis>> choose_fused_axes(const Convolution& convolution,
                                                        std::size_t shared_bytes);

}  // namespace fftlift
