// Long runs, many plans, forks, exits, neighbours on the GPU, and the program's own use of CUDA.
#include "base/text.hpp"
#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

std::string lifetimes(const std::string& habit) { return program("tests/lifetimes") + " " + habit; }

TEST(Lifetimes, PlanningOnEveryCallBuildsOneGpuPlan) {
  const Outcome outcome = run(lifetimes("replan 584"));
  EXPECT_TRUE(served(outcome, 584));
  EXPECT_EQ(outcome.reported("gpu_plans"), has_device() ? 1 : 0);
}

TEST(Lifetimes, HoardedPlansStayUnderTheCapAndStillRun) {
  const bool stand_in = backend() == Backend::stand_in;
  const int shapes = stand_in ? 300 : 5000;
  const double cap = stand_in ? 0x1p22 : 0x1p30;
  const Outcome outcome = run("FFTLIFT_MEMORY=" + std::to_string(cap) + " " +
                              lifetimes("hoard " + std::to_string(shapes)));
  EXPECT_TRUE(served(outcome, shapes + 1));
  EXPECT_LT(outcome.printed("bytes for each plan"), 2000);
  EXPECT_LE(outcome.printed("device growth"), cap);
  EXPECT_LE(outcome.reported("peak_device_bytes"), cap);
  EXPECT_EQ(outcome.reported("gpu_plans"),
            has_device() ? shapes + 1 : 0);  // The first was evicted.
  EXPECT_LT(outcome.report.size(), 1200000U);
}

TEST(Lifetimes, DestroyedPlansStayUnderTheirCapInRealBytes) {
  const Outcome outcome = run("FFTLIFT_ROUTE=cpu " + lifetimes("awkward 16"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LT(outcome.printed("heap growth"), 0x1p27);
  EXPECT_TRUE(served(run(lifetimes("equal 30000")), 1));
}

TEST(Lifetimes, ASoakFromEightThreadsKeepsMemoryFlat) {
  const int calls = backend() == Backend::stand_in ? 100000 : 1000000;
  const Outcome outcome = run(lifetimes("soak " + std::to_string(calls)));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GT(outcome.reported(has_device() ? "gpu_calls" : "cpu_calls"), calls / 4);
  EXPECT_EQ(outcome.reported(has_device() ? "cpu_calls" : "gpu_calls"), 0);
  // A leak of one smallest block for each plan would be 7 MB. A buffer of 1 MiB may come late.
  EXPECT_LT(outcome.printed("heap growth"), 3e6) << outcome.out;
  EXPECT_LT(outcome.printed("resident growth"), 2e7) << outcome.out;
  EXPECT_LE(outcome.printed("device growth"), 0x1p21) << outcome.out;
}

TEST(Lifetimes, AForkedChildUsesInheritedAndNewPlans) {
  EXPECT_TRUE(served(run(lifetimes("fork")), 2));
}

TEST(Lifetimes, ExitKeepsItsStatusWhileOtherThreadsTransform) {
  for (const char* const from_a_thread : {"exit 0", "exit 1"}) {
    const Outcome outcome = run(lifetimes(from_a_thread));
    EXPECT_EQ(outcome.status, 7);
    EXPECT_EQ(outcome.err, "");
    EXPECT_EQ(outcome.reported("gpu_calls") > 0, has_device());
  }
}

TEST(Lifetimes, TrapsAndSignalsStayTheProgramsOwn) {
  EXPECT_TRUE(served(run(lifetimes("signals")), 10));
  EXPECT_TRUE(served(run("FFTLIFT_VERIFY=1 " + lifetimes("signals")), 10));
}

TEST(Lifetimes, SixteenRanksShareTheGpus) {
  const Outcome outcome =
      run("for rank in $(seq 0 15); do (SLURM_LOCALID=$rank SLURM_STEP_TASKS_PER_NODE=16 " +
          lifetimes("replan 20") + " || echo failed) & done; wait; grep -l '^  \"gpu_calls\": " +
          (has_device() ? "20" : "0") + ",' .report.* | wc -l");
  EXPECT_EQ(outcome.out + outcome.err, "16\n");
}

class BesideCuda : public testing::Test {
 protected:
  void SetUp() override {
    if (backend() != Backend::gpu) GTEST_SKIP() << "needs a GPU";
  }
  static Outcome run_mode(const std::string& mode) {
    return run(program("tests/cuda_caller") + " " + mode);
  }
};

TEST_F(BesideCuda, TheProgramKeepsItsDeviceLastErrorCaptureAndPins) {
  EXPECT_TRUE(served(run_mode("state"), 2));
  EXPECT_TRUE(served(run_mode("capture"), 4));
  EXPECT_TRUE(served(run_mode("blocking-capture"), 1));
  EXPECT_TRUE(served(run_mode("pins"), 24));
}

TEST_F(BesideCuda, PinsAreGivenUpWhenTheProgramLoadsItLater) {
  const Outcome outcome = run(program("tests/interruptions") + " late-cuda");
  EXPECT_TRUE(served(outcome, 24));
  EXPECT_TRUE(has(outcome.report, "the program uses CUDA itself")) << outcome.report;
}

TEST_F(BesideCuda, TheConvolverWaitsForTheDefaultStream) {
  EXPECT_TRUE(served(run("FFTLIFT_ROUTE=auto " + program("tests/cuda_caller") + " device"), 3));
}

TEST_F(BesideCuda, TransformsOfDeviceArraysFollowItsStreams) {
  const std::string caller = program("tests/cuda_caller");
  EXPECT_TRUE(served(run("FFTLIFT_ROUTE=auto " + caller + " arrays"), 8));
  EXPECT_EQ(run("FFTLIFT_REPORT= FFTLIFT_ROUTE=auto " + caller + " stream").status, 0);
  const Outcome refused = run("FFTLIFT_ROUTE=cpu " + caller + " arrays");
  EXPECT_TRUE(
      said_once(refused, 1, "the input is not in host memory, and FFTLIFT_ROUTE=cpu forbids"));
  if (const char* const mkl = std::getenv("FFTLIFT_TEST_MKL")) {
    // This is the oldest MKL, which has the packed formats.
    const std::string first = split(mkl, ':')[0];
    const Outcome outcome =
        run("FFTLIFT_ROUTE=auto LD_PRELOAD=libfftlift.so:libfftlift_dfti.so:" + first + " " +
            caller + " arrays");
    EXPECT_TRUE(served(outcome, 8));
    EXPECT_TRUE(has(outcome.report, "over MKL")) << outcome.report;
  }
}

TEST_F(BesideCuda, AFullCardMeansTheCpuUntilThereIsRoom) {
  const Outcome outcome = run_mode("full");
  EXPECT_TRUE(served(outcome, 2));
  EXPECT_TRUE(has(outcome.report_line(), R"("reason": "out_of_memory", "calls": 1)"))
      << outcome.report;
}

TEST_F(BesideCuda, AfterAFatalErrorOrAResetTheCpuCarriesOn) {
  // Whether this one reaches our hold on the context depends on the version of CUDA.
  EXPECT_EQ(run_mode("device-reset").status, 0);
  for (const char* const mode : {"trap", "context-reset"}) {
    const Outcome outcome = run_mode(mode);
    EXPECT_TRUE(served(outcome, 8)) << mode;
    EXPECT_TRUE(said_once(outcome, 0, "FFTW takes over")) << mode;
    EXPECT_EQ(outcome.reported("cpu_calls"), 3) << mode;
    EXPECT_TRUE(has(outcome.report, "gpu_failed")) << mode;
  }
}

}  // namespace
}  // namespace fftlift::test
