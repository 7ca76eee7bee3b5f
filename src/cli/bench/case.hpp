#pragma once

#include <string>
#include <vector>

#include "layout/steps.hpp"

namespace fftlift::bench {

// One row of the benchmark.
struct Case {
  std::string name;  // As the user would type it.
  FftShape shape;
  bool in_place = false;
  bool replan = false;  // Plan and destroy on every call.
  bool fresh = false;   // Map new arrays for every call.
};

// Words joined by colons, such as "c2c:1024:batch=64:single". Throws Error.
Case parse_case(const std::string& text);

std::vector<Case> default_cases();

}  // namespace fftlift::bench
