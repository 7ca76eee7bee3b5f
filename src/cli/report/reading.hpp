#pragma once

#include <string>
#include <vector>

#include "report/statistics.hpp"

namespace fftlift::cli {

// The JSON reports in a file, of this release or an earlier one. Throws Error, which names the
// file.
std::vector<Summary> read_reports(const std::string& path);

}  // namespace fftlift::cli
