#include "base/cores.hpp"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "base/file_descriptor.hpp"
#include "base/text_file.hpp"

namespace fftlift {
namespace {

// Version 2 has "quota period" in one file. No limit is "max" there, and -1 in version 1.
std::optional<double> quota_in(const std::string& folder) {
  std::string limit = line_after(folder + "/cpu.max");
  if (limit.empty()) limit = line_after(folder + "/cpu.cfs_quota_us");
  char* rest = nullptr;
  const long quota = std::strtol(limit.c_str(), &rest, 10);
  if (quota <= 0) return std::nullopt;
  const std::string per = *rest != '\0' ? rest : line_after(folder + "/cpu.cfs_period_us");
  const long period = std::strtol(per.c_str(), nullptr, 10);
  if (period <= 0) return std::nullopt;
  return static_cast<double>(quota) / static_cast<double>(period);
}

// Lines of /proc/self/cgroup read "0::/group" (version 2) or "4:cpu,cpuacct:/group" (version 1).
std::optional<double> own_quota() {
  LineReader groups("/proc/self/cgroup");
  for (std::string line; groups.read(line);) {
    const auto first = line.find(':');
    const auto second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const auto quota = cgroup_quota("/sys/fs/cgroup/" + controllers, line.substr(second + 1));
    if (quota) return quota;
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> cgroup_quota(const std::string& mount, std::string group) {
  std::optional<double> tightest;
  if (group == "/") group.clear();
  for (;;) {
    const auto quota = quota_in(mount + group);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
    const auto slash = group.rfind('/');
    if (slash == std::string::npos) return tightest;
    group.resize(slash);
  }
}

// The fourth field of the file is "running/all".
int cores_without_work() {
  static const int online = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  const FileDescriptor file(open("/proc/loadavg", O_RDONLY | O_CLOEXEC));
  std::array<char, 128> text{};
  const ssize_t bytes = read(file.number(), text.data(), text.size() - 1);
  const char* field = bytes > 0 ? std::strchr(text.data(), '/') : nullptr;
  if (field == nullptr) return 0;
  while (field > text.data() && field[-1] != ' ') --field;
  return online - std::max(1, static_cast<int>(std::strtol(field, nullptr, 10)));
}

int usable_cores(int local_ranks) {
  const int online = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  int cores = online / local_ranks;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cores = std::min(cores, CPU_COUNT(&allowed));
  }
  if (const auto quota = own_quota()) {
    cores = std::min(cores, static_cast<int>(*quota / local_ranks));
  }
  return std::max(cores, 1);
}

}  // namespace fftlift
