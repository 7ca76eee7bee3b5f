#pragma once

#include <cstdint>
#include <vector>

#include "bench/library.hpp"
#include "fftlift/contact.h"

namespace fftlift::bench {

// Steel on steel under a given force, in mm and N: a wheel on a rail, or a rough surface.
struct ContactCase {
  static constexpr double shear_modulus = 82000;
  static constexpr double poisson_ratio = 0.28;
  static constexpr double modulus = shear_modulus / (1 - poisson_ratio);

  ContactCase(const Library& library, const Case& benchmark);

  // How far a solution is from the conditions of contact, the force, and a direct sum for the
  // displacement under the peak. All are relative.
  double error(const std::vector<double>& pressure, const std::vector<double>& displacement,
               double approach) const;

  std::int64_t mx, my;
  double spacing = 0;
  double force = 0;
  std::vector<double> gap;
};

}  // namespace fftlift::bench
