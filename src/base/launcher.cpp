#include "base/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <optional>
#include <string>

#include "base/text.hpp"
#include "base/text_file.hpp"

namespace fftlift {
namespace {

std::optional<int> number_at(const char* text, int least) {
  char* end = nullptr;
  const long value = text != nullptr ? std::strtol(text, &end, 10) : 0;
  if (end == text || value < least || value > INT_MAX) return std::nullopt;
  return static_cast<int>(value);
}

// Slurm lists the count of each node, and writes "4(x2),3" for 4, 4 and 3.
int tasks_on_this_node(const Environment& environment) {
  const char* const list = environment("SLURM_STEP_TASKS_PER_NODE");
  int node = leading_number(environment, {"SLURM_NODEID"}, 0);
  int tasks = 1;
  for (const std::string& entry : split(list != nullptr ? list : "", ',')) {
    tasks = number_at(entry.c_str(), 1).value_or(1);
    const std::size_t times = entry.find('x');
    node -= times == std::string::npos ? 1 : number_at(entry.c_str() + times + 1, 1).value_or(1);
    if (node < 0) break;
  }
  return tasks;
}

// Where the launcher is another user's, its environment cannot be read and counts as empty.
bool began_with_variable(pid_t process, const std::string& name) {
  LineReader file("/proc/" + std::to_string(process) + "/environ");
  for (std::string line; file.read(line);) {
    if (('\0' + line).find('\0' + name + "=") != std::string::npos) return true;
  }
  return false;
}

// In clock ticks since the boot. It is the twentieth field after the name, which may hold spaces.
double start_of(pid_t process) {
  std::string line;
  LineReader("/proc/" + std::to_string(process) + "/stat").read(line);
  const std::vector<std::string> fields = split(line.substr(line.rfind(") ") + 1), ' ');
  return fields.size() > 20 ? std::strtod(fields[20].c_str(), nullptr) : 0;
}

}  // namespace

int leading_number(const Environment& environment, std::initializer_list<const char*> names,
                   int least) {
  for (const char* const name : names) {
    if (const auto number = number_at(environment(name), least)) return *number;
  }
  return least;
}

Launch launch_of(const Environment& environment) {
  Launch launch;
  for (const char* const name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
        "PMI_LOCAL_RANK", "PALS_LOCAL_RANKID", "SLURM_LOCALID"}) {
    const auto number = number_at(environment(name), 0);
    if (!number) continue;
    launch.local_rank = *number;
    launch.rank_variable = name;
    break;
  }
  launch.local_ranks =
      leading_number(environment,
                     {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE",
                      "PMI_LOCAL_SIZE", "PALS_LOCAL_SIZE"},
                     0);
  if (launch.local_ranks == 0) launch.local_ranks = tasks_on_this_node(environment);
  launch.rank = leading_number(
      environment,
      {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID", "SLURM_PROCID"},
      0);
  launch.ranks = leading_number(
      environment,
      {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}, 1);
  launch.local_gpus = leading_number(environment, {"SLURM_GPUS_PER_TASK"}, 0) > 0
                          ? launch.local_ranks
                          : leading_number(environment, {"SLURM_GPUS_ON_NODE"}, 0);
  return launch;
}

pid_t launcher_process(const Launch& launch) {
  if (launch.local_ranks == 1 || launch.rank_variable == nullptr) return getpid();
  pid_t process = getppid();
  while (process > 1 && began_with_variable(process, launch.rank_variable)) {
    const std::string status = "/proc/" + std::to_string(process) + "/status";
    process = number_at(line_after(status, "PPid:").c_str(), 0).value_or(0);
  }
  return process;
}

double seconds_to_launch(const Launch& launch) {
  // An older parent is a daemon that serves many jobs.
  constexpr double longest_launch = 10;
  if (launch.rank_variable == nullptr || began_with_variable(getppid(), launch.rank_variable))
    return 0;
  const double seconds =
      (start_of(getpid()) - start_of(getppid())) / static_cast<double>(sysconf(_SC_CLK_TCK));
  return seconds > 0 && seconds < longest_launch ? seconds : 0;
}

}  // namespace fftlift
