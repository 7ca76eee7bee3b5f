#pragma once

namespace fftlift::cli {

// `fftlift run`. Returns only with a shell's status, if the program cannot start.
int run_program(int argc, char** argv);

}  // namespace fftlift::cli
