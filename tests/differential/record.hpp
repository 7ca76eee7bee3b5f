// Compares what the differential caller wrote in two runs.
#pragma once

#include <array>
#include <cmath>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "differential/trial.hpp"

namespace fftlift::test {

struct Record {
  std::string text;
  std::vector<Change> changes;

  bool says(const std::string& part) const { return text.find(part) != std::string::npos; }
};

inline std::vector<Record> records_in(const std::string& output) {
  std::vector<Record> records;
  std::istringstream stream(output);
  for (std::string text, count; std::getline(stream, text) && std::getline(stream, count);) {
    auto& changes =
        records.emplace_back(Record{text, std::vector<Change>(std::stoul(count))}).changes;
    stream.read(reinterpret_cast<char*>(changes.data()),
                static_cast<std::streamsize>(changes.size() * sizeof(Change)));
  }
  return records;
}

// Empty if they differ by rounding alone. All memory began as noise of size 1, so a number that
// only one run has written, in an input or a gap, differs by far more.
inline std::string difference_in_memory(const Record& alone, const Record& lifted) {
  std::map<std::int64_t, std::array<double, 2>> values;
  double largest = 1;
  for (const Change& change : alone.changes) {
    values[change.place] = {change.after, change.before};
    largest = std::max(largest, std::abs(change.after));
  }
  for (const Change& change : lifted.changes)
    values.try_emplace(change.place, std::array{change.before, 0.0}).first->second[1] =
        change.after;
  const double tolerance = (alone.says("double") ? 1e-13 : 2e-5) * largest;
  for (const auto& [place, both] : values) {
    if (std::abs(both[0] - both[1]) <= tolerance) continue;
    return "array " + std::to_string(place / (2 * Trial::room)) + " has " +
           std::to_string(both[1]) + " for " + std::to_string(both[0]) + " at " +
           std::to_string(place % (2 * Trial::room) - Trial::room);
  }
  return "";
}

}  // namespace fftlift::test
