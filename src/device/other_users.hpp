#pragma once

#include <cstdint>

namespace fftlift {

// Whether the program has loaded code that can call CUDA, whether or not that has begun to.
class OtherCudaUsers {
 public:
  // Reading each library's file finds a static CUDA runtime in it. The program's own is always
  // read.
  explicit OtherCudaUsers(bool reads_libraries = true) : reads_libraries_(reads_libraries) {}

  // This is quick unless a library has been loaded since the last call.
  bool are_loaded();

 private:
  const bool reads_libraries_;
  std::uint64_t loads_ = 0;
  bool found_ = false;
};

}  // namespace fftlift
