#pragma once

#include <optional>
#include <string>

namespace fftlift {

// The cores that this process may keep busy: its affinity, its cgroup's quota, and its share where
// `local_ranks` processes have the whole machine in common.
int usable_cores(int local_ranks);

// The machine's, less its threads that are running or waiting to, the caller among them.
int cores_without_work();

// The tightest CPU quota, in cores, from a cgroup up to the root of the hierarchy at `mount`.
std::optional<double> cgroup_quota(const std::string& mount, std::string group);

}  // namespace fftlift
