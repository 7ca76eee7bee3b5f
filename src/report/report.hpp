// The report's two forms. docs/report.md describes them.
#pragma once

#include <string>

#include "base/settings.hpp"
#include "report/statistics.hpp"

namespace fftlift {

std::string report_table(const Summary& summary);
std::string report_json(const Summary& summary);

// Puts the process id for each "%p", and the rank for "%r". A forked child or an MPI rank gets a
// name of its own even without them.
std::string report_file_name(std::string pattern, long process_id, const Settings& settings,
                             bool forked);

// Writes the form that the settings ask for.
void write_report(const Summary& summary, const Settings& settings, bool forked);

}  // namespace fftlift
