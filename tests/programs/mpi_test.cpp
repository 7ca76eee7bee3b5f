#include <nlohmann/json.hpp>

#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

// Gives the ranks' counts of GPU calls, in their order.
std::string counting(const std::string& command) {
  return "FFTLIFT_REPORT=rank-%r " + command +
         R"( && sed -sn 's/^  "gpu_calls": \([0-9]*\),.*/\1/p' rank-* | xargs)";
}

TEST(MpiPrograms, RelinkedOrPreloadedWithARankThatHasNoPlanes) {
  const std::string preloading =
      backend() == Backend::stand_in
          ? "env LD_PRELOAD=libfftlift.so:" + program("lib/libfftlift_mpi.so")
          : program("bin/fftlift") + " run";
  for (const std::string& command : {program("tests/mpi_caller_relinked"),
                                     preloading + " " + program("tests/mpi_caller_fftw")}) {
    const Outcome outcome = run(counting(mpirun(5) + command));
    EXPECT_EQ(outcome.out, has_device() ? "20 20 20 20 10\n" : "0 0 0 0 0\n") << outcome.err;
  }
  EXPECT_TRUE(has(run("CUDA_VISIBLE_DEVICES= " + program("bin/fftlift") + " doctor " +
                      program("tests/mpi_caller_fftw"))
                      .out,
                  "-lfftlift_mpi -lfftlift in place"));
}

TEST(MpiPrograms, RanksOnOtherRoutesNeverHoldUpTheRest) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  const std::string caller = " " + program("tests/mpi_caller_relinked");
  const Outcome outcome =
      run(counting(mpirun(1) + caller + " : -n 1 env FFTLIFT_ROUTE=cpu" + caller +
                   " : -n 1 env STAND_IN_DIES_AT=70 CUDA_VISIBLE_DEVICES=" + caller));
  ASSERT_EQ(outcome.out.substr(0, 5), "20 0 ") << outcome.err;
  EXPECT_LT(outcome.printed("20 0 "), 20);
  EXPECT_EQ(outcome.printed("20 0 ") > 0, backend() == Backend::stand_in);
}

// Only our own steps count their exchanges. The wisdom is FFTW-MPI's on every route.
TEST(MpiPrograms, AReportDoesNotChangeTheAlgorithmNorARouteTheWisdom) {
  const std::string command = mpirun(2) + program("tests/mpi_caller_relinked") + " large | sort";
  const Outcome unreported = run("unset FFTLIFT_REPORT; FFTLIFT_ROUTE=auto " + command);
  const Outcome reported = run("FFTLIFT_ROUTE=auto " + command + " && cat .report.* >.report");
  EXPECT_TRUE(has(unreported.out, "fftw_mpi")) << unreported.out << unreported.err;
  EXPECT_EQ(reported.out, unreported.out);
  EXPECT_EQ(run(command).out, unreported.out);
  EXPECT_GT(reported.reported("exchange_seconds"), 0);
}

TEST(MpiPrograms, UnderAutoTheRanksTryTheStepsAndFftwMpisPlanTogether) {
  const Outcome outcome =
      run("FFTLIFT_ROUTE=auto FFTLIFT_THREADS=1 " + mpirun(2) + "env FFTLIFT_REPORT=rank-%r " +
          program("tests/mpi_caller_relinked") + " large >/dev/null && mv rank-1 .report");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GT(outcome.reported("exchange_seconds"), 0);
  EXPECT_TRUE(has(outcome.report, "foreign_plan"));
}

TEST(MpiPrograms, EachLineOfATableNamesItsRank) {
  const Outcome outcome = run("FFTLIFT_REPORT=1 " + mpirun(3) +
                              program("tests/mpi_caller_relinked") + " 2>&1 | cut -c1-4 | sort -u");
  EXPECT_EQ(outcome.out, "[0] \n[1] \n[2] \n");
}

TEST(MpiPrograms, FortranPencilsGiveEveryRankTheSameMessage) {
  const Outcome outcome =
      run(mpirun(4) + program("tests/pencils_caller") + " >said && uniq -c said");
  EXPECT_TRUE(
      has(outcome.out, "4 on rank 1, the field has the shape (3, 2, 2), but its box is (4, 2, 2)"))
      << outcome.out << outcome.err;
}

TEST(MpiPrograms, RismHasTheSameFreeEnergyOnAnyRanks) {
  if (backend() == Backend::stand_in) GTEST_SKIP() << "takes the stand-in too long";
  const auto solved = [](int ranks, const char* grid) {
    const Outcome outcome = run(mpirun(ranks) + program("examples/rism3d") + " 40 " + grid +
                                " && cat .report* >all && mv all .report");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_GT(outcome.reported(has_device() ? "gpu_calls" : "cpu_calls"), 20);
    return outcome.printed("free energy");
  };
  const double alone = solved(1, "");
  for (const auto& [ranks, grid] : {std::pair{2, ""}, {4, "2 2"}, {6, "3 2"}})
    EXPECT_NEAR(solved(ranks, grid), alone, 1e-8);
  EXPECT_TRUE(has(run(mpirun(2) + program("examples/rism3d") + " 40 2 2").err,
                  "2 x 2 does not fit 2 ranks"));
}

TEST(MpiPrograms, TheBenchmarkChecksItsResult) {
  if (backend() == Backend::stand_in) GTEST_SKIP() << "the command uses the real library";
  const Outcome outcome = run(
      program("bin/fftlift") +
      " bench --seconds 0.001 --json json --launcher 'mpirun --allow-run-as-root --oversubscribe'"
      " 9x8x7:ranks=2:estimate:transposed >/dev/null && cat json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto row = nlohmann::json::parse(outcome.out)["cases"][0];
  EXPECT_GT(row["fftw_mpi"]["seconds"].get<double>(), 0);
  EXPECT_EQ(row["gpu_share"].get<double>(), has_device() ? 1 : 0);
}

}  // namespace
}  // namespace fftlift::test
