#include "base/no_call.hpp"

#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/doctor/findings.hpp"

namespace fftlift::cli {
namespace {

bool has_ended(pid_t process) {
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), status);
  return status.empty() || status.find(") Z ") != std::string::npos;
}

// For a program that ends without our library's exit handler, as a shell may. The watcher is no
// child of the program's, and leaves at the first call.
void watch(const std::string& path) {
  const pid_t program = getpid();
  const pid_t between = fork();
  if (between != 0) return static_cast<void>(waitpid(between, nullptr, 0));
  if (fork() != 0) _exit(0);
  setsid();
  std::vector<int> inherited;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    inherited.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : inherited) {
    if (descriptor != STDERR_FILENO) close(descriptor);
  }
  std::signal(SIGPIPE, SIG_IGN);
  for (useconds_t pause = 1000; access(path.c_str(), F_OK) == 0 && !has_ended(program);
       pause = std::min(pause + pause / 8, 100000U)) {
    usleep(pause);
  }
  no_call::say(program);
  unlink(path.c_str());
  _exit(0);
}

}  // namespace

void say_if_no_call_arrives(const std::string& program) {
  const std::string text =
      "fftlift: no FFT call reached fftlift on this machine. " + why_no_call(program) + "\n";
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored).string() +
                     no_call::file_name_for(getpid()) + "XXXXXX";
  const FileDescriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file.number() < 0 || write(file.number(), text.data(), text.size()) < 0) return;
  setenv(no_call::variable, path.c_str(), 1);
  if (cannot_preload_into(program)) return no_call::say(getpid());
  watch(path);
}

}  // namespace fftlift::cli
