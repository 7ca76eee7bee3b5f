#pragma once

#include <string>
#include <vector>

namespace fftlift::cli {

// Lines of a topic and what was found.
struct Findings {
  std::vector<std::vector<std::string>> lines;
  bool healthy = true;
  bool has_own_library = false;  // A program that has one needs no FFTW from the system.

  void add(const std::string& topic, const std::string& text) { lines.push_back({topic, text}); }
  void fail(const std::string& topic, const std::string& text) {
    add(topic, text);
    healthy = false;
  }
};

// The libraries, the GPU, pinning, and a self-test. Having no GPU is no failure.
Findings examine_machine(bool needs_fftw);

// Of a program that is about to run: a sentence or two, and whether the loader would leave us out.
std::string why_no_call(const std::string& name);
bool cannot_preload_into(const std::string& name);

// Which of fftlift's libraries serves the program's own calls to FFTW 2. Null if it makes none.
const char* fftw2_library_for(const std::string& name);

// Whether the program's FFTs can reach fftlift, and how. Throws Error if it cannot be read.
Findings examine_program(const std::string& name);

}  // namespace fftlift::cli
