// The words that the table and the JSON have in common.
#pragma once

#include <string>
#include <vector>

#include "report/statistics.hpp"

namespace fftlift {

inline const char* route_name(Route route) { return route.on_gpu() ? "gpu" : "cpu"; }

inline std::vector<std::string> r2r_names(const Problem& problem) {
  std::vector<std::string> names;
  for (const int kind : problem.r2r_kinds) names.emplace_back(name_of(static_cast<R2r>(kind)));
  return names;
}

inline const char* direction_of(const Problem& problem) {
  return problem.sign == forward_sign ? "forward" : "backward";
}

inline const char* subject_of(const Summary::Row& row) {
  return row.problem ? name_of(*row.problem, row.operation) : "others";
}

inline const char* flag_name(int rigour) {
  return rigour_names.at(static_cast<std::size_t>(rigour));
}

}  // namespace fftlift
