#pragma once

#include <memory>

#include "ways/way.hpp"

namespace fftlift {

// The program's own library, on the calling thread. It is always ready and never refuses.
std::unique_ptr<Way> make_own_way();

}  // namespace fftlift
