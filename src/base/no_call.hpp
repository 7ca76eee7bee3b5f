// `fftlift run --report` leaves a file with what to say if no call arrives. The first call, in any
// process that the program starts, removes it. Whoever finds it still there at the end says it.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <string>

#include "base/file_descriptor.hpp"

namespace fftlift::no_call {

constexpr const char* variable = "FFTLIFT_PRIVATE_NO_CALL";

inline std::string file_name_for(pid_t process) {
  return "/fftlift-no-call-" + std::to_string(process) + "-";
}

inline void cancel() {
  const char* const path = secure_getenv(variable);
  if (path != nullptr && std::strstr(path, "/fftlift-no-call-") != nullptr) unlink(path);
}

// This acts only if `process` is the one that was started, and stderr is still open.
inline void say(pid_t process) {
  const char* const path = secure_getenv(variable);
  if (path == nullptr || std::strstr(path, file_name_for(process).c_str()) == nullptr) return;
  const FileDescriptor file(open(path, O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> text{};
  const ssize_t bytes = read(file.number(), text.data(), text.size());
  if (bytes > 0 && write(STDERR_FILENO, text.data(), static_cast<std::size_t>(bytes)) > 0)
    unlink(path);
}

}  // namespace fftlift::no_call
