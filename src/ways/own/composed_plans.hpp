// Plans for what DFTI asks beyond FFTW, composed of FFTW's own. Null where FFTW has none.
//
// The scale is a pass of its own, and a c2r also copies its input. A small real plane runs as a
// complex one of half the width, since FFTW has vector code only for those. The one pass between
// the two then also scales, and spares the input.
#pragma once

#include "ways/own/library.hpp"

namespace fftlift {

// Adds a scale and an input that stays as it is, where the problem asks for them.
std::unique_ptr<OwnPlan> with_extras(const Problem& problem, std::unique_ptr<OwnPlan> plan);

void scale_output(const Problem& problem, const Arrays& arrays);

// For a library that takes few layouts: each transform is copied to dense arrays and back.
void transform_one_by_one(OwnLibrary& library, const Problem& problem, const Arrays& arrays);

// A small real 2-D transform as a complex one of half the width. FFTW has vector code only for
// those, and the pass that turns one into the other also scales, and spares the input.
bool suits_halving(const Problem& problem);
std::unique_ptr<OwnPlan> plan_halved(OwnLibrary& library, const Problem& problem,
                                     const Arrays& arrays, unsigned flags);

}  // namespace fftlift
