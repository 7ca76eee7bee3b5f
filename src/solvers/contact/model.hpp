#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/engine.hpp"
#include "fftlift/contact.h"
#include "solvers/contact/compliance.hpp"

namespace fftlift::contact {

struct Material {
  double shear_modulus, poisson_ratio;
};

// The grid and the bodies, checked.
struct Model {
  // Throws Error.
  Model(const fftlift_contact_options& options, Engine& engine);

  std::int64_t elements() const { return mx * my; }
  std::size_t grid_bytes() const { return static_cast<std::size_t>(elements()) * sizeof(double); }
  double element_area() const { return dx * dy; }
  std::string grid_text() const {
    return std::to_string(mx) + " x " + std::to_string(my) + " elements";
  }

  std::int64_t mx, my;
  double dx, dy;
  bool periodic;
  // As in the options. Empty for a half-space that is not periodic, which each executor computes.
  std::vector<double> kernel;
  // With the caller's kernel, this and the next member hold zeros.
  std::array<Material, 2> bodies{};
  Elasticity elastic{};
  double modulus = 0;         // G / (1 - nu); with the caller's kernel, that of a like half-space.
  double self_influence = 0;  // The kernel at offset 0.
  bool floats = false;        // A uniform pressure displaces nothing, so only a force can set it.
};

}  // namespace fftlift::contact
