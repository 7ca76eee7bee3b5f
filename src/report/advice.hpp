#pragma once

#include <string>
#include <vector>

#include "report/statistics.hpp"

namespace fftlift {

struct Advice {
  const char* name;  // Stable: programs read it from the JSON report.
  std::string text;
};

// What the user could do about this run. At most one of each kind, on the problem that took
// longest.
std::vector<Advice> advice_for(const Summary& summary);

}  // namespace fftlift
