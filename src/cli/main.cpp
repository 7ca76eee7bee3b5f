#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "bench/bench.hpp"
#include "cli/doctor/findings.hpp"
#include "cli/run.hpp"

namespace {

constexpr const char* usage =
    "usage: fftlift run [options] -- program     run an unchanged program on fftlift\n"
    "       fftlift doctor [program]             check this machine, and whether a program can be "
    "reached\n"
    "       fftlift bench [options] [case ...]   compare fftlift with FFTW and cuFFT here\n"
    "       fftlift --version\n"
    "Each command says more with --help.\n";

int dispatch(const std::vector<std::string>& arguments) {
  const std::string command = arguments.empty() ? "--help" : arguments.front();
  const std::vector rest(arguments.begin() + (arguments.empty() ? 0 : 1), arguments.end());
  if (command == "run") return fftlift::cli::run_program(rest);
  if (command == "doctor") return fftlift::cli::run_doctor(rest);
  if (command == "bench") return fftlift::bench::run(rest);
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
