// What `fftlift run` arranges to be said when the program has ended.
#include <poll.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/end_of_rank.hpp"
#include "base/no_call.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "cli/command.hpp"
#include "cli/doctor/findings.hpp"
#include "cli/installation.hpp"

namespace fftlift::cli {
namespace {

bool has_ended(pid_t process) {
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), status);
  return status.empty() || status.find(") Z ") != std::string::npos;
}

// For a program that ends without our library's exit handler, as a shell may. The watcher is no
// child of the program's, and leaves as soon as the file is gone, since a launcher waits for it.
void watch(const std::string& path, FunctionRef<void(pid_t program)> at_end) {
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
  const FileDescriptor changes(inotify_init1(IN_CLOEXEC));
  inotify_add_watch(changes.number(), path.c_str(), IN_ATTRIB | IN_ONESHOT);
  pollfd removal{changes.number(), POLLIN, 0};
  for (int milliseconds = 1; access(path.c_str(), F_OK) == 0 && !has_ended(program);
       milliseconds = std::min(milliseconds + 1, 100)) {
    if (poll(&removal, 1, milliseconds) > 0) removal.fd = -1;
  }
  at_end(program);
  unlink(path.c_str());
  _exit(0);
}

std::string no_call_text(const std::string& program) {
  return "fftlift: no FFT call reached fftlift on this machine. " + why_no_call(program) + "\n";
}

// The last rank of an earlier step may be removing the folder at this moment.
bool leave_mark(const std::string& folder, const std::string& mark) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    mkdir(folder.c_str(), 0700);
    const FileDescriptor turn(open(folder.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status {};
    if (fstat(turn.number(), &status) != 0 || status.st_uid != geteuid()) continue;
    flock(turn.number(), LOCK_EX);
    if (FileDescriptor(openat(turn.number(), mark.c_str(), O_CREAT | O_CLOEXEC, 0600)).number() >=
        0)
      return true;
  }
  return false;
}

}  // namespace

bool report_for_the_node(const Launch& launch, const std::string& program) {
  const std::string libraries = library_folder();
  std::error_code missing;
  const std::string folder = std::filesystem::temp_directory_path(missing).string() +
                             "/fftlift-job-" + std::to_string(geteuid()) + "-" +
                             std::to_string(launcher_process(launch));
  const std::string mark = end_of_rank::mark_of(getpid());
  if (launch.local_ranks == 1 || missing || !leave_mark(folder, mark)) return false;
  if (launch.local_rank == 0)
    write_file(folder + "/" + end_of_rank::no_call_file, no_call_text(program));
  setenv("FFTLIFT_REPORT", (folder + "/%p.json").c_str(), 1);
  setenv(end_of_rank::variable, (folder + "/" + mark).c_str(), 1);
  watch(folder + "/" + mark,
        [&](pid_t rank) { end_of_rank::announce(rank, [&] { return std::string(libraries); }); });
  return true;
}

void say_if_no_call_arrives(const std::string& program) {
  const std::string text = no_call_text(program);
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored).string() +
                     no_call::file_name_for(getpid()) + "XXXXXX";
  const FileDescriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file.number() < 0 || write(file.number(), text.data(), text.size()) < 0) return;
  setenv(no_call::variable, path.c_str(), 1);
  if (cannot_preload_into(program)) return no_call::say(getpid());
  watch(path, [](pid_t ended) { no_call::say(ended); });
}

}  // namespace fftlift::cli
