#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "problem/problem.hpp"

namespace fftlift::test {

using Wide = std::complex<long double>;

// Transforms dense row-major data with FFTW's long-double library, which fftlift never touches.
// Half spectra are cut from, or extended to, a complex transform, so c2r has no undefined cases.
std::vector<Wide> exact_transform(Kind kind, int sign, const std::vector<int>& n, std::size_t batch,
                                  const std::vector<int>& r2r_kinds,
                                  const std::vector<Wide>& input);

// The row of a row-major array whose indices are the negatives of this row's.
std::size_t mirror_row(const std::vector<int>& n, std::size_t row);

}  // namespace fftlift::test
