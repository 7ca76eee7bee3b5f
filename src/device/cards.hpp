// The GPUs that this process could use, as far as can be told without starting CUDA.
#pragma once

#include <string>
#include <vector>

#include "base/launcher.hpp"

namespace fftlift {

// In CUDA's order. Processes that may use the same card give it the same name, even where each
// calls it number 0. A test gives another `root` for /dev.
std::vector<std::string> visible_cards(const Environment& environment,
                                       const std::string& root = "");

}  // namespace fftlift
