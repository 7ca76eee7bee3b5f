// How many cores this process may keep busy. `root` is as for cgroup_folders.
#pragma once

#include <optional>
#include <string>

namespace fftlift {

// The share of each of `local_ranks` processes in the machine, in their cpuset and in their quota.
int cores_for_each_rank(int local_ranks, const std::string& root = "");

// Returns that share, but no more than the affinity of this thread allows.
int usable_cores(int local_ranks);

// Returns the tightest CPU quota of the process's cgroups, in cores.
std::optional<double> cgroup_quota(const std::string& root = "");

}  // namespace fftlift
