// The limits of a job, from made-up files of /proc and /sys.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <filesystem>

#include "base/cores.hpp"
#include "base/host_memory.hpp"
#include "base/numbers.hpp"
#include "support/subprocess.hpp"

namespace fftlift::test {
namespace {

class Limits : public testing::Test {
 protected:
  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(root.path(path)).parent_path());
    write_file(root.path(path), text);
  }
  std::size_t available() const { return available_host_bytes(root.folder()); }

  const Scratch root;
};

TEST_F(Limits, TheTightestQuotaAboveAGroupCounts) {
  write("proc/self/cgroup", "4:cpu,cpuacct:/job/step\n0::/job/step\n");
  EXPECT_FALSE(cgroup_quota(root.folder()));
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "800000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroup_quota(root.folder()), 8);
  write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroup_quota(root.folder()), 2.5);
}

TEST_F(Limits, AGroupOfVersionOneLeavesItsLimitLessWhatIsUsed) {
  write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
  write("proc/self/cgroup", "5:cpuset:/other\n4:memory:/slurm/job\n0::/\n");
  write("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(available(), 8000 * kibibyte);
  write("sys/fs/cgroup/memory/slurm/memory.limit_in_bytes", "5000\n");
  write("sys/fs/cgroup/memory/slurm/memory.usage_in_bytes", "4000\n");
  write("sys/fs/cgroup/memory/slurm/memory.stat",
        "inactive_file 1\ntotal_inactive_file 200\ntotal_active_file 30\n");
  EXPECT_EQ(available(), 1230U);
}

TEST_F(Limits, AGroupOfVersionTwoMayBeNearlyFull) {
  write("proc/self/cgroup", "0::/job\n");
  write("sys/fs/cgroup/job/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.current", "4990\n");
  EXPECT_EQ(available(), SIZE_MAX);
  write("sys/fs/cgroup/job/memory.max", "5000\n");
  EXPECT_EQ(available(), 10U);
  write("sys/fs/cgroup/job/memory.stat", "anon 4000\ninactive_file 900\nactive_file 90\n");
  EXPECT_EQ(available(), 1000U);
  write("sys/fs/cgroup/job/memory.high", "3000\n");
  EXPECT_EQ(available(), 0U);
}

// A sanitizer has taken terabytes of addresses, so the limit is far beyond.
TEST_F(Limits, UlimitCountsWithWhatIsUsedOfIt) {
  constexpr rlim_t limit = rlim_t{1} << 50;
  write("proc/thread-self/status", "VmSize:\t    7 kB\nVmData:\t    3 kB\n");
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit before{};
    getrlimit(resource, &before);
    const rlimit lower{limit, before.rlim_max};
    ASSERT_EQ(setrlimit(resource, &lower), 0);
    EXPECT_EQ(available(), limit - (resource == RLIMIT_AS ? 7 : 3) * kibibyte);
    setrlimit(resource, &before);
  }
}

}  // namespace
}  // namespace fftlift::test
