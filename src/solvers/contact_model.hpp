#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/engine.hpp"
#include "fftlift/contact.h"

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
  // As in the options. Empty for a half-space that is not periodic, which each side computes.
  std::vector<double> kernel;
  double modulus = 0;         // G / (1 - nu); with the caller's kernel, that of a like half-space.
  double self_influence = 0;  // The kernel at offset 0.
  bool floats = false;        // A uniform pressure displaces nothing, so only a force can set it.
};

// "(x, y)", counted from 0.
std::string place_in_rows(std::int64_t index, std::int64_t width);

// Throws Error unless the array is in host memory.
void require_on_host(const double* array, const char* name);
// The same, and unless every value is finite.
void require_finite(const double* values, std::int64_t count, std::int64_t width, const char* name);

}  // namespace fftlift::contact
