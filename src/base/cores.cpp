#include "base/cores.hpp"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "base/cgroups.hpp"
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

}  // namespace

std::optional<double> cgroup_quota(const std::string& root) {
  std::optional<double> tightest;
  for (const std::string& folder : cgroup_folders("cpu", root)) {
    const auto quota = quota_in(folder);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
  }
  return tightest;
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

int cores_of_this_thread() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : INT_MAX;
}

int usable_cores(int local_ranks) {
  const int online = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  int cores = std::min(online / local_ranks, cores_of_this_thread());
  if (const auto quota = cgroup_quota()) {
    cores = std::min(cores, static_cast<int>(*quota / local_ranks));
  }
  return std::max(cores, 1);
}

}  // namespace fftlift
