#pragma once

#include <string>
#include <vector>

namespace fftlift::cli {

// `fftlift run`. Returns only after --help, or with a shell's status if the program cannot start.
int run_program(const std::vector<std::string>& arguments);

}  // namespace fftlift::cli
