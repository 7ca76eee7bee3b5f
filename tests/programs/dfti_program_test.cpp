#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

constexpr int calls_of_dfti_caller = 9;

TEST(DftiProgram, MultipliesAsContactDoesAndIsVerified) {
  const Outcome outcome = run("FFTLIFT_VERIFY=1 " + program("tests/dfti_caller"));
  EXPECT_TRUE(served(outcome, calls_of_dfti_caller));
  EXPECT_EQ(outcome.out + outcome.err, "fftlift DFTI: no error\n");
  EXPECT_EQ(outcome.reported("verified_calls"), has_device() ? calls_of_dfti_caller : 0);
  EXPECT_EQ(outcome.reported("wrong_calls"), 0);
}

TEST(DftiProgram, StopsRatherThanLeaveAnOutputUnwritten) {
  for (const auto& [mistake, cause] : {std::pair{"transpose", "DFTI_TRANSPOSE = DFTI_ALLOW"},
                                       {"storage", "DFTI_CONJUGATE_EVEN_STORAGE = 99"}}) {
    const Outcome outcome = run(program("tests/dfti_caller") + " " + mistake);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.error_lines(), 2) << outcome.err;
    EXPECT_TRUE(has(outcome.err, std::string("warning: DFTI: ") + cause)) << outcome.err;
    EXPECT_TRUE(has(outcome.err, std::string("cannot write its output: ") + cause));
  }
  EXPECT_TRUE(said_once(run(program("tests/dfti_caller") + " uncommitted"), 1, "not committed"));
}

TEST(DftiProgram, GoesOnAfterOneWarningForAnUnknownKeyOrADoubtfulDefault) {
  for (const auto& [mistake, cause] : {std::pair{"key", "the parameter 77 is unknown"},
                                       {"unset", "leaves DFTI_CONJUGATE_EVEN_STORAGE unset"}}) {
    const Outcome outcome = run(program("tests/dfti_caller") + " " + mistake);
    EXPECT_TRUE(said_once(outcome, 0, cause));
    EXPECT_TRUE(served(outcome, calls_of_dfti_caller));
  }
}

TEST(DftiProgram, MklStillGetsItsThreadSettingAndIsNotTakenForFftw) {
  const std::string mkl = R"(echo 'mkl_set_num_threads_(int* n) { printf("threads %d\\n", *n); }')"
                          " 'fftw_alignment_of() {}' | cc -w -x c - -shared -fPIC -o libmkl_rt.so "
                          "&& LD_PRELOAD=libfftlift.so:./libmkl_rt.so ";
  const Outcome outcome = run(mkl + program("tests/dfti_caller"));
  EXPECT_TRUE(served(outcome, calls_of_dfti_caller));
  EXPECT_EQ(outcome.printed("threads"), 3);
}

TEST(DftiProgram, EveryFortranNameHasEachSpelling) {
  const std::string names =
      "nm -D --defined-only " + program("lib/libfftlift_dfti.so") + " | cut -d' ' -f3 | ";
  EXPECT_EQ(run(names + "grep ^dfti_ | sed 's/_*$//' | sort | uniq -c | grep -c '^ *3 '").out,
            "45\n");
  EXPECT_EQ(run(names + "grep -vc ^dfti_").out, "17\n");
}

}  // namespace
}  // namespace fftlift::test
