#pragma once

#include <string>
#include <vector>

#include "bench/case.hpp"

namespace fftlift::bench {

// Another library with FFTW's interface.
struct Rival {
  std::string name;
  std::vector<std::string> files;  // Its two precisions may be in two files.
};

struct Options {
  std::vector<Rival> rivals;
  std::vector<Case> cases;
  double seconds = 0.06;      // Of calls, for each contender in each case.
  double plan_seconds = 0.2;  // This is the time limit of FFTW's planner.
  int fftw_threads = 1;       // What the program asks of fftlift's FFTW.
  std::string launcher = "mpirun";
  std::string json_file;
  std::string csv_file;
};

// Throws Error.
Options read_options(int argc, char** argv);

}  // namespace fftlift::bench
