#pragma once

#include <memory>

#include "ways/own/library.hpp"

namespace fftlift {

// Adds what a problem asks beyond FFTW's plan for it, if anything: a scale, and an input that stays
// as it is. Problems on split arrays ask neither. Null for null.
std::unique_ptr<OwnPlan> with_extras(const Problem& problem, std::unique_ptr<OwnPlan> plan);

}  // namespace fftlift
