#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

// The commands that run one Fortran caller relinked, and on FFTW with the library preloaded.
std::vector<std::string> both_ways(const std::string& caller, const std::string& argument = "") {
  return {program("tests/" + caller + "_relinked") + " " + argument,
          preloaded(program("tests/" + caller + "_fftw") + " " + argument)};
}

// The callers check themselves, so a case that passes on plain FFTW too means the same on both.
void expect_as_fftw(const std::string& caller, const std::string& argument, int calls) {
  EXPECT_EQ(run(program("tests/" + caller + "_fftw") + " " + argument).status, 0) << argument;
  for (const std::string& command : both_ways(caller, argument)) {
    const Outcome outcome = run(command);
    EXPECT_TRUE(served(outcome, calls)) << command;
    EXPECT_EQ(outcome.err, "");
  }
}

// The single-precision build also has g77's mangling.
void expect_legacy_as_fftw(const std::string& argument, int calls) {
  expect_as_fftw("legacy_double", argument, calls);
  expect_as_fftw("legacy_single", argument, calls);
}

TEST(Fortran, BasicPlannersReverseTheirSizes) { expect_legacy_as_fftw("basic", 4); }
TEST(Fortran, ManyPlannersReverseTheirEmbeddings) { expect_legacy_as_fftw("many", 1); }
TEST(Fortran, GuruDimensionsAreNotReversed) { expect_legacy_as_fftw("guru", 1); }
TEST(Fortran, R2rKindsAreAlwaysReversed) { expect_legacy_as_fftw("r2r", 4); }
TEST(Fortran, WisdomCallbacksTakeReferences) { expect_legacy_as_fftw("wisdom", 0); }
TEST(Fortran, Threads) { expect_legacy_as_fftw("threads", 1); }
TEST(Fortran, ExecuteUsesThePlannedArrays) { expect_legacy_as_fftw("stored-arrays", 1); }
TEST(Fortran, WrongIntegerKindsActAsInFftw) { expect_as_fftw("wrong_integers", "", 2); }
TEST(Fortran, The2003Interface) { expect_as_fftw("modern", "", 1); }

TEST(Fortran, AForgottenIncludeGetsOneWarning) {
  EXPECT_EQ(run(program("tests/legacy_double_fftw") + " sign").status, 0);
  for (const std::string& command : both_ways("legacy_double", "sign")) {
    const Outcome outcome = run(command);
    EXPECT_TRUE(served(outcome, 2));
    EXPECT_TRUE(said_once(outcome, 0, "include 'fftw3.f'"));
  }
}

TEST(Fortran, AZeroPlanMayBeDestroyedButNotExecuted) {
  for (const std::string& command : both_ways("legacy_double")) {
    const Outcome destroyed = run(command + "destroy-zero");
    EXPECT_EQ(destroyed.status, 0);
    EXPECT_EQ(destroyed.err, "");
    EXPECT_TRUE(said_once(run(command + "execute-zero"), 1, "null plan"));
  }
}

TEST(Fortran, AnFftw2ProgramIsServedRelinkedOrByTheCommand) {
  EXPECT_TRUE(served(run(program("tests/fftw2_loop_relinked") + " 12 2"), 4));
  const std::string unchanged = program("tests/fftw2_loop_fftw2");
  if (run("test -e " + unchanged).status != 0) GTEST_SKIP() << "needs FFTW 2";
  const std::string fftlift = "FFTLIFT_ROUTE=auto " + program("bin/fftlift");
  EXPECT_EQ(run(fftlift + " run " + unchanged + " 12 2").reported("cpu_calls"), 4);
  EXPECT_EQ(run(fftlift + " run --fftw2 double env " + unchanged + " 12 2").reported("cpu_calls"),
            4);
  EXPECT_TRUE(has(run(fftlift + " doctor " + unchanged).out, "-lfftlift_fftw2 ahead of FFTW 2"));
  EXPECT_TRUE(
      said_once(run(program("tests/fftw2_loop_relinked") + " 0"), 1, "refused for a size below 1"));
}

TEST(Fortran, TheModuleConvolvesAndSolves) {
  const Outcome outcome = run(program("tests/module_caller"));
  EXPECT_TRUE(served(outcome, 20));
  EXPECT_EQ(outcome.out, "version " FFTLIFT_VERSION "\n");
  EXPECT_TRUE(has(outcome.report_line(), R"("transform": "convolution", "precision": "single")"));

  const Outcome stopped = run(program("tests/module_caller") + " without-stat");
  EXPECT_EQ(stopped.status, 1);
  EXPECT_TRUE(has(stopped.err, "fftlift: error: the grid has a size of 0"));
}

}  // namespace
}  // namespace fftlift::test
