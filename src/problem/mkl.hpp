// Where MKL does not do what a Problem says.
#pragma once

#include "problem/problem.hpp"

namespace fftlift {

// Whether MKL, if it takes this problem, does what the problem says. The rest is left to it.
bool mkl_follows(const Problem& problem);

// The same for a call's data. Where a half spectrum is its own mirror image, FFTW and the GPU take
// its Hermitian part, and MKL one half or the other, by its kernel. They agree only if it is
// Hermitian.
bool mkl_follows(const Problem& problem, const Arrays& arrays);

}  // namespace fftlift
