#pragma once

#include <cstdint>

namespace fftlift {

// Whether the program has loaded code that can call CUDA, whether or not that has begun to.
class OtherCudaUsers {
 public:
  // Quick unless a library has been loaded since.
  bool are_loaded();

 private:
  std::uint64_t loads_ = 0;
  bool found_ = false;
};

}  // namespace fftlift
