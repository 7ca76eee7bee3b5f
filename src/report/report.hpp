// The report's advice and its two forms. docs/report.md describes them.
#pragma once

#include <string>
#include <vector>

#include "base/settings.hpp"
#include "report/statistics.hpp"

namespace fftlift {

struct Advice {
  const char* name;  // It never changes, since programs read it from the JSON report.
  std::string text;
};

// What the user could do about this run. At most one of each kind, on the problem that took
// longest.
std::vector<Advice> advice_for(const Summary& summary);

// Of the whole run, against the same program alone. Both are 0 where they cannot be told.
struct Verdict {
  double speedup = 0;
  double ceiling = 0;  // This would be the speed-up if FFTs cost nothing.
};
Verdict verdict_on(const Summary& summary);

// One summary for all of these processes. If they are ranks, they gain what the slowest do.
Summary sum_of(const std::vector<Summary>& processes);

std::string report_table(const Summary& summary);
std::string report_json(const Summary& summary);

// Puts the process id for each "%p", and the rank for "%r". A forked child or an MPI rank gets a
// name of its own even without them.
std::string report_file_name(std::string pattern, long process_id, const Settings& settings,
                             bool forked);

// Writes the form that the settings ask for. `folder` goes in front of a relative name. A summary
// that is not complete goes only to an ordinary file, where the next replaces it.
void write_report(const Summary& summary, const Settings& settings, bool forked,
                  const std::string& folder);

}  // namespace fftlift
