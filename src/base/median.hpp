#pragma once

#include <algorithm>
#include <vector>

namespace fftlift {

// Of an even number of values, this is the upper of the two in the middle.
inline double median_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace fftlift
