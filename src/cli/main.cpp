#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "cli/bench/bench.hpp"

namespace {

constexpr const char* usage =
    "usage: fftlift bench [options] [case ...]   compare fftlift with FFTW and cuFFTW here\n"
    "       fftlift --version\n"
    "'fftlift bench --help' says more.\n";

int dispatch(const std::vector<std::string>& arguments) {
  const std::string command = arguments.empty() ? "--help" : arguments.front();
  if (command == "bench") return fftlift::bench::run({arguments.begin() + 1, arguments.end()});
  if (command == "--version") {
    std::puts("fftlift " FFTLIFT_VERSION);
  } else if (command == "--help" || command == "-h") {
    std::fputs(usage, stdout);
  } else {
    throw fftlift::Error("unknown command '" + command + "'; try fftlift --help");
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fftlift::stop(error.what());
  }
}
