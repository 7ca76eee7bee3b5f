#pragma once

#include <string>
#include <vector>

#include "layout/steps.hpp"

namespace fftlift::bench {

enum class Family {
  transform,
  core,
  device,
  convolution,
  contact,
  friction,
  dfti,
  mpi,
  five_point,
  jacobi,
  acoustics
};

// One row of the benchmark.
struct Case {
  std::string name;  // It is spelt as the user would type it.
  FftShape shape;
  std::vector<int> r2r_kinds = {};  // There is one for each size.
  bool capped = false;  // Also time it with a quarter of its size allowed on the device.
  bool in_place = false;
  bool replan = false;  // Plan and destroy on every call.
  bool fresh = false;   // Map new arrays for every call.
  bool faults = false;  // Have a page fault before every call, which makes fftlift check its pins.
  Family family = Family::transform;
  bool periodic = false;
  bool rough = false;
  bool shift = false;  // A shift takes the place of steady rolling.
  bool warm = false;
  bool fields = false, layer = false, falling = false;  // These are laws of friction.
  bool stress = false;                                  // Time the stress below the answer instead.
  std::int64_t ranks = 1;
  bool diagonal = false;
  bool estimate = false;
  bool transposed = false;
  int sign = forward_sign;  // Only a c2c has a choice.
  bool mix = false;         // CONTACT's many small transforms and descriptors.

  std::int64_t columns = 1;  // So many transforms of the batch lie side by side.

  Problem problem() const;
  std::size_t input_bytes() const { return shape.input_bytes(); }
  std::size_t output_bytes() const {
    return family == Family::transform || family == Family::core || family == Family::device ||
                   family == Family::dfti
               ? shape.output_bytes()
               : input_bytes();
  }
};

// Reads words joined by colons, such as "c2c:1024:batch=64:single". Throws Error.
Case parse_case(const std::string& text);

// Returns the set of this name, or else the one case that the text describes.
std::vector<Case> parse_cases(const std::string& text);

}  // namespace fftlift::bench
