#include "base/cores.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "base/affinity.hpp"
#include "base/cgroups.hpp"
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

// The smallest cpuset that has a core for each rank. One with fewer is this rank's own.
int cores_in_common(int local_ranks, const std::string& root) {
  int smallest = INT_MAX;
  for (const std::string& folder : cgroup_folders("cpuset", root)) {
    for (const char* const file : {"/cpuset.cpus.effective", "/cpuset.effective_cpus"}) {
      const cpu_set_t cores = parse_core_list(line_after(folder + file));
      if (CPU_COUNT(&cores) >= local_ranks) smallest = std::min(smallest, CPU_COUNT(&cores));
    }
  }
  return smallest;
}

int share_of(int cores, int local_ranks, const std::string& root) {
  if (cores == INT_MAX) cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  if (const auto quota = cgroup_quota(root)) cores = std::min(cores, static_cast<int>(*quota));
  return std::max(cores / local_ranks, 1);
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

int cores_for_each_rank(int local_ranks, const std::string& root) {
  return share_of(cores_in_common(local_ranks, root), local_ranks, root);
}

// The affinity lies within the cpuset, so a process alone need not read that.
int usable_cores(int local_ranks) {
  return std::min(local_ranks > 1 ? cores_for_each_rank(local_ranks) : share_of(INT_MAX, 1, ""),
                  cores_of_this_thread());
}

}  // namespace fftlift
