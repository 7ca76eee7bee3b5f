#pragma once

#include <string>
#include <vector>

namespace fftlift::bench {

// `fftlift bench`. Returns the exit status, which is not 0 if fftlift gave a wrong result.
int run(const std::vector<std::string>& arguments);

}  // namespace fftlift::bench
