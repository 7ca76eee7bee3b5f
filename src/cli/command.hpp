#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/launcher.hpp"

namespace fftlift::cli {

struct Option {
  const char* name;  // It is given without its two dashes.
  bool has_value;
  std::function<void(const std::string& value)> take;
};

struct Command {
  const char* name;
  const char* usage;
  std::vector<Option> options;
  bool ends_in_program = false;  // That program's own options follow its name.
};

// Returns the words that are no options. --help prints the usage and exits. Throws Error.
std::vector<std::string> parse_options(const Command& command, int argc, char** argv);

// Before this process becomes the program. The first returns false if each rank has to print its
// own table.
bool report_for_the_node(const Launch& launch, const std::string& program);
void say_if_no_call_arrives(const std::string& program);

// Each command's arguments begin with its name. `run` returns only if the program cannot start.
int run_program(int argc, char** argv);
int run_doctor(int argc, char** argv);

}  // namespace fftlift::cli
