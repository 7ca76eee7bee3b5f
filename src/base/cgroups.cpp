#include "base/cgroups.hpp"

#include "base/text_file.hpp"

namespace fftlift {

// Lines of /proc/self/cgroup read "0::/group" (version 2) or "4:cpu,cpuacct:/group" (version 1). A
// container may show its own group at the top of the mount, which the way up reaches too.
std::vector<std::string> cgroup_folders(const std::string& controller, const std::string& root) {
  std::vector<std::string> folders;
  LineReader groups(root + "/proc/self/cgroup");
  for (std::string line; groups.read(line);) {
    const auto first = line.find(':');
    const auto second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() &&
        ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    const std::string mount = (root + "/sys/fs/cgroup/").append(controllers);
    std::string group = line.substr(second + 1);
    for (auto end = group == "/" ? 0 : group.size(); end != std::string::npos;
         end = group.rfind('/')) {
      group.resize(end);
      folders.push_back(mount + group);
    }
  }
  return folders;
}

}  // namespace fftlift
