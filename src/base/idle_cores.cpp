#include "base/idle_cores.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "base/affinity.hpp"
#include "base/clock.hpp"
#include "base/file_descriptor.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace fftlift {

int IdleCores::count(const cpu_set_t& ours, const Helpers& helpers, double time) {
  if (!CPU_EQUAL(&ours, &ours_)) learn_topology(ours);
  if (!has_whole_machine_ && physical_cores_ > 1) take_sample(helpers, time);
  const int others =
      std::min(running_threads() - 1 - helpers.awake, others_on_our_cores_.value_or(INT_MAX));
  if (others <= 0) return CPU_COUNT(&ours_) - 1;
  // The scheduler gives each thread a physical core of its own while there are enough.
  const int free_cores = physical_cores_ - 1 - others;
  return free_cores > 0 ? (free_cores + 1) * CPU_COUNT(&ours_) / physical_cores_ - 1 : 0;
}

void IdleCores::learn_topology(const cpu_set_t& ours) {
  const std::string folder = root_ + "/sys/devices/system/cpu/";
  ours_ = {};
  with_siblings_ = {};
  physical_cores_ = 0;
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &ours) || CPU_ISSET(core, &with_siblings_)) continue;
    const cpu_set_t siblings = parse_core_list(
        line_after(folder + "cpu" + std::to_string(core) + "/topology/thread_siblings_list"));
    CPU_OR(&with_siblings_, &with_siblings_, &siblings);
    CPU_SET(core, &with_siblings_);
    ++physical_cores_;
  }
  const cpu_set_t online = parse_core_list(line_after(folder + "online"));
  has_whole_machine_ = CPU_COUNT(&with_siblings_) >= CPU_COUNT(&online);
  ours_ = ours;
  sample_.reset();
  others_on_our_cores_.reset();
}

// The fourth field of the file is "running/all". Without it, no core counts as idle.
int IdleCores::running_threads() const {
  const FileDescriptor file(open((root_ + "/proc/loadavg").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 128> text{};
  const ssize_t bytes = read(file.number(), text.data(), text.size() - 1);
  const char* field = bytes > 0 ? std::strchr(text.data(), '/') : nullptr;
  if (field == nullptr) return INT_MAX;
  while (field > text.data() && field[-1] != ' ') --field;
  return static_cast<int>(std::strtol(field, nullptr, 10));
}

// A line for a core is "cpu7 user nice system idle iowait ...", in ticks.
double IdleCores::idle_seconds() const {
  LineReader file(root_ + "/proc/stat");
  unsigned long long ticks = 0;
  for (std::string line; file.read(line) && line.rfind("cpu", 0) == 0;) {
    const std::vector<std::string> fields = split(line, ' ');
    if (fields.size() < 6 || fields[0] == "cpu" ||
        !CPU_ISSET(std::strtoul(line.c_str() + 3, nullptr, 10), &with_siblings_))
      continue;
    for (const std::size_t field : {4U, 5U})
      ticks += std::strtoull(fields[field].c_str(), nullptr, 10);
  }
  return static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

// A tick is 10 ms, so the first figure comes as soon as it means anything and later ones are finer.
// On a large machine the file takes milliseconds to read, and is read less often.
void IdleCores::take_sample(const Helpers& helpers, double time) {
  if (sample_ && time < next_sample_) return;
  const double start = now();
  const Sample next{time, idle_seconds(), helpers.cpu_seconds};
  next_sample_ = time + (sample_ ? std::clamp(300 * (now() - start), 0.1, 1.0) : 0.03);
  if (sample_) {
    const double unused = (next.idle_seconds - sample_->idle_seconds + next.helpers_seconds -
                           sample_->helpers_seconds) /
                          (time - sample_->time);
    others_on_our_cores_ = CPU_COUNT(&with_siblings_) - 1 - static_cast<int>(std::lround(unused));
  }
  sample_ = next;
}

}  // namespace fftlift
