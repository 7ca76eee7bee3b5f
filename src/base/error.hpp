#pragma once

#include <stdexcept>
#include <string>

namespace fftlift {

// Something the program cannot carry on from. The text names the cause for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Prints one line on stderr.
void warn(const std::string& message);

// Prints one line and ends the program with status 1: FFTW's interface cannot return an error.
[[noreturn]] void stop(const char* message);

}  // namespace fftlift
