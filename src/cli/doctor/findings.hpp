#pragma once

#include <string>
#include <vector>

namespace fftlift::cli {

// Lines of a topic and what was found.
struct Findings {
  std::vector<std::vector<std::string>> lines;
  bool healthy = true;

  void add(const std::string& topic, const std::string& text) { lines.push_back({topic, text}); }
  void fail(const std::string& topic, const std::string& text) {
    add(topic, text);
    healthy = false;
  }
};

// The libraries, the GPU, pinning, and a self-test. Having no GPU is no failure.
Findings examine_machine();

// Whether it uses FFTW-MPI, on the MPI that libfftlift_mpi.so was built for.
bool suits_mpi_library(const std::string& name);

// Whether the program's FFTs can reach fftlift, and how. Throws Error if it cannot be read.
Findings examine_program(const std::string& name);

}  // namespace fftlift::cli
