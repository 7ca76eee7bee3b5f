// Under a launcher, `fftlift run --report` has a machine's ranks write their JSON into one folder,
// where each also keeps a mark while it runs. A rank that ends hands its mark to `fftlift report`,
// which prints the sum once no mark is left.
//
// That is done from the rank's own exit, since a launcher may kill all that outlives the ranks. A
// watching process does it for a rank that ends without exit handlers.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <string>

#include "base/function_ref.hpp"

namespace fftlift::end_of_rank {

constexpr const char* variable = "FFTLIFT_PRIVATE_RANK";  // It holds the mark's path.
constexpr const char* program = "/fftlift/report";        // In the libraries' folder.
constexpr const char* option = "end-of-rank";
constexpr const char* no_call_file = "no-call.txt";  // It holds what to say if there is no report.

inline std::string mark_of(pid_t process) { return std::to_string(process) + ".running"; }

// This acts only if `process` is the one that was started, and stderr is still open.
inline void announce(pid_t process, FunctionRef<std::string()> library_folder) {
  const char* const given = secure_getenv(variable);
  if (given == nullptr) return;
  std::string mark = given;
  if (mark.substr(mark.rfind('/') + 1) != mark_of(process) || access(given, F_OK) != 0 ||
      fcntl(STDERR_FILENO, F_GETFD) < 0)
    return;
  std::string path = library_folder() + program;
  std::string flag = std::string("--") + option;
  std::array<char*, 4> arguments{path.data(), flag.data(), mark.data(), nullptr};
  std::array<char*, 2> environment{};
  // It may need that to find the C++ library.
  const char* const search_path = std::getenv("LD_LIBRARY_PATH");
  std::string entry = std::string("LD_LIBRARY_PATH=") + (search_path != nullptr ? search_path : "");
  if (search_path != nullptr) environment[0] = entry.data();
  pid_t child = 0;
  if (posix_spawn(&child, path.c_str(), nullptr, nullptr, arguments.data(), environment.data()) !=
      0)
    return;
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
}

}  // namespace fftlift::end_of_rank
