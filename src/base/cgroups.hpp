// The control groups that limit this process. Both of Linux's versions may be in use at once.
#pragma once

#include <string>
#include <vector>

namespace fftlift {

// The folders of the process's group and of all groups above it, wherever a controller such as
// "cpu" or "memory" may have its files. A test gives another `root` for /proc and /sys.
std::vector<std::string> cgroup_folders(const std::string& controller,
                                        const std::string& root = "");

}  // namespace fftlift
