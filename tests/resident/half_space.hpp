// The displacements of two elastic half-spaces in contact, by direct sums.
#pragma once

#include <array>
#include <complex>
#include <vector>

#include "fftlift/contact.h"

namespace fftlift::test {

using Triple = std::array<double, 3>;

// Returns (ux, uy, uz) at each element's centre, moved ahead by (x, y).
std::vector<Triple> displacements(const fftlift_contact_options& o,
                                  const std::vector<double>& pressure,
                                  const std::vector<double>& traction, std::complex<double> ahead);

}  // namespace fftlift::test
