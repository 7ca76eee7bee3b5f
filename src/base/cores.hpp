#pragma once

#include <optional>
#include <string>

namespace fftlift {

// By its affinity.
int cores_of_this_thread();

// The cores that this process may keep busy: its affinity, its cgroup's quota, and its share where
// `local_ranks` processes have the whole machine in common.
int usable_cores(int local_ranks);

// The machine's, less its threads that are running or waiting to, the caller among them.
int cores_without_work();

// The tightest CPU quota of the process's cgroups, in cores. `root` is as for cgroup_folders.
std::optional<double> cgroup_quota(const std::string& root = "");

}  // namespace fftlift
