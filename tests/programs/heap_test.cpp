// A program that allocates its arrays for each call.
#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

// Its arrays are beyond what glibc ever keeps by itself, and it asks for no huge pages.
std::string report_with(const std::string& settings, const char* arrays = " new") {
  const Outcome outcome = run("unset GLIBC_TUNABLES; " + settings + " FFTLIFT_ROUTE=auto " +
                              preloaded(program("tests/loop")) + " 70000 64 6" + arrays);
  EXPECT_EQ(outcome.out, "2.000000\n") << settings << outcome.err;
  return outcome.report;
}

class HeapOfAProgram : public testing::Test {
 protected:
  void SetUp() override {
    if (backend() != Backend::cpu) GTEST_SKIP() << "needs no device";
    if (has(read_file("/sys/kernel/mm/transparent_hugepage/enabled"), "[always]"))
      GTEST_SKIP() << "huge pages hide the faults";
  }
};

TEST_F(HeapOfAProgram, IsKeptOnlyWhereItsPagesAreFaultedInAgain) {
  EXPECT_TRUE(has(report_with(""), "malloc now keeps up to"));
  EXPECT_FALSE(has(report_with("", ""), "faulted in"));
}

TEST_F(HeapOfAProgram, IsLeftAloneWhereTheUserHasASay) {
  EXPECT_FALSE(has(report_with("FFTLIFT_HEAP=0"), "faulted in"));
  EXPECT_TRUE(has(report_with("MALLOC_ARENA_MAX=2"), "left alone: the environment tunes malloc"));
  EXPECT_TRUE(has(report_with("ulimit -v 4000000;"), "left alone: memory is limited"));
}

}  // namespace
}  // namespace fftlift::test
