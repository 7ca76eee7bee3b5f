#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "cli/bench/case.hpp"
#include "cli/bench/timer.hpp"

namespace fftlift::bench {

struct Row {
  Case benchmark;
  Measurement fftw;
  Measurement fftw_all_cores;
  Measurement cufftw;
  Measurement floor;
  Measurement fftlift;
  double gpu_share = 0;  // Of fftlift's timed calls.
};

struct Results {
  std::string gpu;  // Its name, or why there is none.
  bool has_gpu = false;
  std::string cpu;
  int cores = 1;
  std::string route;
  double plan_seconds = 0;
  double takeover_seconds = NAN;  // From the first transform to the first on the GPU.
  std::vector<Row> rows;
};

std::string as_table(const Results& results);
std::string as_json(const Results& results);
std::string as_csv(const Results& results);

}  // namespace fftlift::bench
