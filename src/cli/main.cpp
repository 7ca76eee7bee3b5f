#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>
#include <string>

#include "base/error.hpp"
#include "cli/command.hpp"
#include "cli/installation.hpp"

namespace {

constexpr const char* usage =
    "usage: fftlift run [options] -- program     run an unchanged program on fftlift\n"
    "       fftlift doctor [program]             check this machine, and whether a program can be "
    "reached\n"
    "       fftlift report FILE ...              sum up the JSON reports of a job\n"
    "       fftlift bench [options] [case ...]   compare fftlift with FFTW and cuFFT here\n"
    "       fftlift --version\n"
    "Each command says more with --help.\n";

int dispatch(int argc, char** argv) {
  const std::string command = argc > 0 ? argv[0] : "--help";
  if (command == "run") return fftlift::cli::run_program(argc, argv);
  if (command == "doctor") return fftlift::cli::run_doctor(argc, argv);
  if (command == "bench" || command == "report") {
    const std::string program = fftlift::cli::library_folder() + "/fftlift/" + command;
    execv(program.c_str(), argv);
    if (errno == ENOENT) throw fftlift::Error("this fftlift was built without " + program);
    throw fftlift::Error("cannot run " + program + ": " + std::strerror(errno));
  }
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
    return dispatch(argc - 1, argv + 1);
  } catch (const std::exception& error) {
    fftlift::stop(error.what());
  }
}
