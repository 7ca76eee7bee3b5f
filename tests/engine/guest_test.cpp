// The engine's threads and calls leave the program's own state alone.
#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <cfenv>
#include <csetjmp>
#include <csignal>
#include <filesystem>

#include "base/cores.hpp"
#include "engine/rig.hpp"
#include "support/subprocess.hpp"

namespace fftlift::test {
namespace {

// A letter for each copy thread: 'S' if it sleeps.
std::string copy_thread_states() {
  const std::string name = "(fftlift-copy) ";
  std::string states;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    const std::string stat = read_file(task.path() / "stat");
    if (const auto at = stat.find(name); at != std::string::npos) states += stat[at + name.size()];
  }
  return states;
}

// Once the threads are all asleep, after a call large enough to want them.
std::string states_after_a_call(const Settings& settings, std::size_t expected) {
  Rig rig(settings);
  Sample sample(dense_problem(Kind::c2c, {256, 256}));
  EXPECT_EQ(rig.run(sample), "");
  EXPECT_EQ(rig.engine.gpu_calls(), 1U);
  for (int wait = 0; wait < 5000 && copy_thread_states() != std::string(expected, 'S'); ++wait) {
    usleep(1000);
  }
  return copy_thread_states();
}

TEST(Guest, CopyThreadsKeepToTheirLimitsAndSleepWhenIdle) {
  Settings settings = device_settings();
  settings.threads = 3;
  const auto helpers = static_cast<std::size_t>(std::min(3, usable_cores(1)) - 1);
  EXPECT_EQ(states_after_a_call(settings, helpers), std::string(helpers, 'S'));

  cpu_set_t all;
  cpu_set_t one{};
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(states_after_a_call(settings, 0), "");
  sched_setaffinity(0, sizeof all, &all);

  settings.memory_cap = 64 * mebibyte;
  settings.local_ranks = 100000;
  EXPECT_EQ(states_after_a_call(settings, 0), "");
}

TEST(Guest, TheFloatingPointModeAndErrnoSurviveACall) {
  Rig rig;
  Sample sample(dense_problem(Kind::c2c, {24, 24}));
  const auto plan = rig.plan(sample);
  std::fesetround(FE_UPWARD);
  errno = EDOM;
  plan->execute(sample.arrays());
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(rig.engine.gpu_calls(), 1U);
}

sigjmp_buf after_trap;

// Returns whether the call has trapped.
bool traps(Plan& plan, const Arrays& arrays) {
  const auto before = std::signal(SIGFPE, [](int) { siglongjmp(after_trap, 1); });  // NOLINT
  const bool trapped = sigsetjmp(after_trap, 1) != 0;
  if (!trapped) {
    feenableexcept(FE_OVERFLOW | FE_INVALID);
    plan.execute(arrays);
  }
  std::fesetenv(FE_DFL_ENV);
  std::signal(SIGFPE, before);
  return trapped;
}

TEST(Guest, TheGpuGetsOnlyCallsThatCouldNotHaveTrapped) {
  using Limits = std::numeric_limits<float>;
  Rig rig;
  std::vector<float> values(std::size_t{2} * 64 * 64);
  const Arrays arrays{values.data(), values.data()};
  const PlanPointer plan = rig.engine.planner(Precision::f32)
                               .plan(dense_problem(Kind::c2c, {64, 64}, 1, true, Precision::f32),
                                     arrays, flag::estimate);
  const auto traps_on = [&](float value) {
    std::fill(values.begin(), values.end(), 1.0F);
    std::fill(values.end() - 4, values.end(), value);
    return traps(*plan, arrays);
  };
  EXPECT_FALSE(traps_on(-1e20F));
  EXPECT_EQ(rig.engine.gpu_calls(), 1U);
  EXPECT_FALSE(traps_on(Limits::quiet_NaN()));
  EXPECT_EQ(rig.calls("may_trap"), 1U);
  EXPECT_TRUE(traps_on(-Limits::max()));
  EXPECT_TRUE(traps_on(Limits::signaling_NaN()));
  EXPECT_EQ(rig.engine.gpu_calls(), 1U);
}

TEST(Guest, NoKernelLocksAProgramOutOfItsManagedMemory) {
  FFTLIFT_STAND_IN_ONLY();
  Rig rig;
  Sample sample(dense_problem(Kind::c2c, {24, 24}));
  rig.stand_in.shares_managed_memory = false;
  EXPECT_EQ(rig.run(sample), "");
  rig.stand_in.used_by_program = true;
  EXPECT_EQ(rig.run(sample), "");
  EXPECT_EQ(rig.engine.gpu_calls(), 1U);
  EXPECT_TRUE(rig.has_note("managed memory"));
}

}  // namespace
}  // namespace fftlift::test
