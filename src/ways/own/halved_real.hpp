// A small real 2-D transform as a complex one of half the width. FFTW has vector code only for
// those, and the pass that turns one into the other also scales, and spares the input.
#pragma once

#include <memory>

#include "ways/own/library.hpp"

namespace fftlift {

bool suits_halving(const Problem& problem);

// Does not touch the arrays. Null where the library refuses.
std::unique_ptr<OwnPlan> plan_halved(OwnLibrary& library, const Problem& problem,
                                     const Arrays& arrays, unsigned flags);

}  // namespace fftlift
