#pragma once

#include <cstdint>
#include <vector>

#include "engine/engine.hpp"
#include "fftlift/contact.h"
#include "solvers/contact/influence.hpp"

namespace fftlift::contact {

// The grid and the bodies, checked.
struct Model {
  // Throws Error.
  Model(const fftlift_contact_options& options, Engine& engine);

  std::int64_t elements() const { return mx * my; }
  std::size_t grid_bytes() const { return static_cast<std::size_t>(elements()) * sizeof(double); }
  double element_area() const { return dx * dy; }

  std::int64_t mx, my;
  double dx, dy;
  bool periodic;
  // As in the options. Empty for a half-space that is not periodic, which each executor computes.
  std::vector<double> kernel;
  Elasticity elastic{};       // Zeros with the caller's kernel.
  double modulus = 0;         // G / (1 - nu); with the caller's kernel, that of a like half-space.
  double self_influence = 0;  // The kernel at offset 0.
  bool floats = false;        // A uniform pressure displaces nothing, so only a force can set it.
};

}  // namespace fftlift::contact
