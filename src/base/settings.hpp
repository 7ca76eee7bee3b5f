#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/launcher.hpp"

namespace fftlift {

enum class RouteMode { automatic, cpu, gpu, repeatable };

// Returns the spelling that FFTLIFT_ROUTE takes.
const char* name_of(RouteMode mode);

// The mode of an object that has a wish of its own. FFTLIFT_ROUTE=cpu overrules it.
inline RouteMode mode_with_wish(RouteMode mode, std::optional<RouteMode> wish) {
  return mode == RouteMode::cpu ? mode : wish.value_or(mode);
}

// What the environment asks for. docs/settings.md describes each variable.
struct Settings : Launch {
  RouteMode route = RouteMode::automatic;
  bool report_table = false;
  bool table_on_stdout = false;
  std::string report_file;
  std::optional<std::size_t> memory_cap;
  std::optional<int> threads;
  // This is the fewest threads that OpenMP or MKL is told to use.
  std::optional<int> programs_threads;
  std::optional<int> device;
  int vector_bits = 512;
  bool pin = true;
  bool heap = true;
  bool verify = false;
  std::string fftw_location;

  bool reporting() const { return report_table || !report_file.empty(); }
};

// A bad value keeps its default and adds one complaint.
Settings parse_settings(const Environment& environment, std::vector<std::string>& complaints);

// Whether a variable looks like a setting, but is none.
bool is_unknown_setting(const std::string& name);

// Reads this process's environment and prints the complaints.
Settings read_settings();

}  // namespace fftlift
