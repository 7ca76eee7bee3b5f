// Each ends as it would without fftlift: on this backend, and routed by timing, which brings in the
// compute threads.
#include <csignal>

#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

class Interruptions : public testing::TestWithParam<bool> {
 protected:
  // A hang ends with the status 137.
  static Outcome act(const std::string& habit, const std::string& before = "",
                     const std::string& after = "") {
    return run(before + (GetParam() ? "FFTLIFT_ROUTE=auto FFTLIFT_THREADS=2 " : "") +
               "timeout -s KILL 60 " + program("tests/interruptions") + " " + habit + after);
  }

  static void expect_quiet_end(const Outcome& outcome, int status = 0) {
    EXPECT_EQ(outcome.status, status);
    EXPECT_EQ(outcome.err, "");
    expect_work_on_its_way(outcome);
  }
  static void expect_work_on_its_way(const Outcome& outcome) {
    if (GetParam()) {
      EXPECT_EQ(outcome.reported("threads"), 2) << outcome.report;
    } else {
      EXPECT_EQ(outcome.reported("gpu_calls") > 0, has_device()) << outcome.report;
    }
  }
};

TEST_P(Interruptions, ReusedDescriptorsStayTheProgramsOwn) {
  for (const char* const habit : {"descriptors 0", "descriptors 1", "descriptors 2"}) {
    const Outcome outcome = act(habit, "", " && find . -name 'file*' -size +0");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_FALSE(has(outcome.out, "file")) << habit;
    EXPECT_LE(outcome.error_lines(), has_device() && !GetParam() ? 1 : 0) << outcome.err;
    expect_work_on_its_way(outcome);
  }
}

TEST_P(Interruptions, TheProcessEndsWithItsLastThreadOrASignal) {
  const Outcome outcome = act("main-ends 0");
  expect_quiet_end(outcome);
  EXPECT_EQ(outcome.out, "the last thread\n");
  EXPECT_EQ(act("main-ends 1").status, 128 + SIGTERM);
}

TEST_P(Interruptions, AHandlerMayJumpOutOfACall) {
  expect_quiet_end(act("jump 2048"));
  EXPECT_EQ(act("jump 4").status, 0);  // This batch is too small for other cores.
}

TEST_P(Interruptions, NoCallIsACancellationPoint) { expect_quiet_end(act("cancel")); }

TEST_P(Interruptions, AHandlerMayExit) { expect_quiet_end(act("handler"), 7); }

TEST_P(Interruptions, AStackOf32KibibytesIsEnough) { expect_quiet_end(act("stack")); }

TEST_P(Interruptions, ThreeQuartersOfAnAddressLimitAreLeft) {
  for (const char* const limit : {"ulimit -v 2000000; ", "ulimit -v 40000000; "}) {
    const Outcome outcome = act("addresses", limit);
    EXPECT_EQ(outcome.status, 0) << limit << outcome.err;
    EXPECT_EQ(outcome.reported("gpu_calls"), 0);
  }
  expect_quiet_end(act("addresses", "ulimit -v 140000000; "));
}

TEST_P(Interruptions, AllOfThemMixedAcrossThreads) {
  const Outcome outcome = act("mix 2");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GT(outcome.printed("checked calls"), 20);
  expect_work_on_its_way(outcome);
}

INSTANTIATE_TEST_SUITE_P(ByTiming, Interruptions, testing::Bool());

}  // namespace
}  // namespace fftlift::test
