// A GPU has no floating-point traps. So where the caller has them on, it gets only calls on which
// the own library could not have trapped.
#pragma once

#include "problem/problem.hpp"

namespace fftlift {

// Whether the input is finite, and so small that no step of any algorithm can overflow on it.
bool cannot_overflow(const Problem& problem, const Arrays& arrays);

}  // namespace fftlift
