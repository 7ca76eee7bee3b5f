#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "bench/case.hpp"
#include "bench/timer.hpp"

namespace fftlift::bench {

// The keys are those of the JSON.
struct Row {
  Case benchmark;
  std::map<std::string, Measurement> times;
  std::map<std::string, double> figures;

  bool has_wrong_result() const;  // Only fftlift's results count.
};

inline std::string rival_key(const std::string& name) { return "rival_" + name; }

struct Results {
  std::string gpu;  // This is the GPU's name, or why there is none.
  bool has_gpu = false;
  std::string cpu;
  int cores = 1;
  std::string route;
  double plan_seconds = 0;
  double takeover_seconds = NAN;  // They run from the first transform to the first on the GPU.
  std::vector<Row> rows;
  std::vector<std::string> rivals = {};
};

std::string as_table(const Results& results);
std::string as_json(const Results& results);
std::string as_csv(const Results& results);

}  // namespace fftlift::bench
