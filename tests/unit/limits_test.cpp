// The limits of a job, from made-up files of /proc and /sys.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <filesystem>

#include "base/affinity.hpp"
#include "base/cores.hpp"
#include "base/host_memory.hpp"
#include "base/idle_cores.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "device/cards.hpp"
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

  // Hardware threads n and n + `cores` are siblings, if there are that many.
  void write_topology(int cores, int threads) const {
    write("sys/devices/system/cpu/online", "0-" + std::to_string(threads - 1) + "\n");
    for (int thread = 0; thread < threads; ++thread) {
      const int core = thread % cores;
      write(
          "sys/devices/system/cpu/cpu" + std::to_string(thread) + "/topology/thread_siblings_list",
          std::to_string(core) + (threads > cores ? "," + std::to_string(core + cores) : ""));
    }
  }
  void write_running(int threads) const {
    write("proc/loadavg", "1.00 1.00 1.00 " + std::to_string(threads) + "/999 4711\n");
  }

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

TEST_F(Limits, RanksShareTheirCpusetUnlessEachHasItsOwn) {
  write("proc/self/cgroup", "0::/job/task\n");
  write("sys/fs/cgroup/cpuset.cpus.effective", "0-127\n");
  EXPECT_EQ(cores_for_each_rank(16, root.folder()), 8);
  write("sys/fs/cgroup/job/cpuset.cpus.effective", "8-15,72-79\n");
  EXPECT_EQ(cores_for_each_rank(16, root.folder()), 1);
  write("sys/fs/cgroup/job/task/cpuset.cpus.effective", "8-15\n");
  write("sys/fs/cgroup/job/cpuset.cpus.effective", "0-127\n");
  EXPECT_EQ(cores_for_each_rank(16, root.folder()), 8);
}

TEST_F(Limits, TheSiblingsOfBusyCoresAreNotIdle) {
  write_topology(8, 16);
  IdleCores idle(root.folder());
  const auto with = [&](int running, int helpers) {
    write_running(running);
    return idle.count(parse_core_list("0-15"), {helpers, 0}, 0);
  };
  EXPECT_EQ(with(1, 0), 15);
  EXPECT_EQ(with(16, 15), 15);
  EXPECT_EQ(with(5, 0), 7);
  EXPECT_EQ(with(8, 0), 0);
  for (const double time : {0.0, 1.0})
    EXPECT_EQ(idle.count(parse_core_list("3,11"), {0, 0}, time), 0) << "a rank bound to its core";
}

TEST_F(Limits, OnlyTheCoresOfTheCpusetCanBeIdle) {
  write_topology(32, 32);
  write_running(12);
  IdleCores idle(root.folder());
  // The ticks are those for which each of our eight cores but the caller's has been idle.
  const auto at = [&](double time, int ticks, double helpers_seconds) {
    std::string lines = "cpu  1 1 1 99999 0\n";
    for (int core = 0; core < 32; ++core) {
      const int own = core == 0 ? 0 : core < 8 ? ticks : static_cast<int>(100 * time);
      lines += "cpu" + std::to_string(core) + " 5 0 5 " + std::to_string(own) + " 0 0 0\n";
    }
    write("proc/stat", lines + "intr 1\n");
    return idle.count(parse_core_list("0-7"), {0, helpers_seconds}, time);
  };
  EXPECT_EQ(at(0, 0, 0), 0);
  EXPECT_EQ(at(1, 0, 0), 0);
  EXPECT_EQ(at(2, 100, 0), 7);
  EXPECT_EQ(at(3, 100, 7), 7) << "our own helpers had them";
  EXPECT_EQ(at(4, 100, 10), 3);
}

TEST_F(Limits, CardsAreKnownByTheirFilesOrNames) {
  for (const char* const file : {"nvidia2", "nvidia5", "nvidia10", "nvidiactl"})
    write(std::string("dev/") + file, "");
  const auto cards = [&](const char* list) {
    return join(visible_cards([&](const char*) { return list; }, root.folder()), " ");
  };
  EXPECT_EQ(cards(nullptr), "/dev/nvidia2 /dev/nvidia5 /dev/nvidia10");
  EXPECT_EQ(cards("1,0"), "/dev/nvidia5 /dev/nvidia2");
  EXPECT_EQ(cards("GPU-8932f937,-1,0"), "GPU-8932f937");
  EXPECT_EQ(cards(""), "");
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
