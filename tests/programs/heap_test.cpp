// A program that allocates its arrays for each call.
#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

// It frees four arrays after each call, which glibc then gives back. It asks for no huge pages.
Outcome run_with(const std::string& settings, const std::string& route = "auto") {
  Outcome outcome = run("unset GLIBC_TUNABLES; " + settings + " FFTLIFT_ROUTE=" + route +
                        " LD_PRELOAD=libfftlift.so:libfftw3.so.3 " + program("tests/job_caller") +
                        " fftw3 zeros 11");
  EXPECT_EQ(outcome.status, 0) << settings << outcome.err;
  return outcome;
}

class HeapOfAProgram : public testing::Test {
 protected:
  void SetUp() override {
    if (backend() != Backend::cpu) GTEST_SKIP() << "needs no device";
    if (has(read_file("/sys/kernel/mm/transparent_hugepage/enabled"), "[always]"))
      GTEST_SKIP() << "huge pages hide the faults";
  }
};

TEST_F(HeapOfAProgram, KeepsArraysOnlyWhereTheirPagesAreFaultedInAgain) {
  const Outcome kept = run_with("");
  const Outcome forbidden = run_with("FFTLIFT_HEAP=0");
  EXPECT_TRUE(has(kept.report, "kept for reuse"));
  EXPECT_FALSE(has(forbidden.report, "faulted in"));
  EXPECT_LT(kept.printed("faults"), run_with("", "cpu").printed("faults") / 2);
  EXPECT_FALSE(
      has(run("FFTLIFT_ROUTE=auto " + preloaded(program("tests/loop")) + " 4000 256 20").report,
          "faulted in"));
}

TEST_F(HeapOfAProgram, IsLeftAloneWhereTheUserHasASay) {
  EXPECT_TRUE(has(run_with("MALLOC_ARENA_MAX=2").report, "alone: the environment tunes malloc"));
  EXPECT_TRUE(has(run_with("ulimit -v 600000;").report, "alone: memory is limited"));
}

// A static MKL does, and compares it later. Trimming gives the pages back whatever lies above them.
TEST_F(HeapOfAProgram, MayHoldTheAddressOfMalloc) {
  const auto faults_with = [](const std::string& flags, const std::string& settings) {
    const Outcome outcome = run("cc " + flags + R"( -w -pie -fPIE -x c - -o a -lfftw3 <<END
#include <fftw3.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
enum { n = 1 << 18, bytes = 16 * n };
void* (*allocate)(size_t) = malloc;
void (*release)(void*) = free;
int main() {
  fftw_plan plan = fftw_plan_dft_1d(n, 0, (void*)64, -1, FFTW_ESTIMATE);
  for (int step = 0; step < 48; ++step) {
    char *a = malloc(bytes), *b = malloc(bytes), *c = malloc(bytes);
    memset(a, 0, bytes), memset(c, 0, bytes);
    fftw_execute_dft(plan, a, b);
    free(a), free(b), free(c), malloc_trim(0);
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("faults %ld", usage.ru_minflt);
  return allocate != malloc || release != free;
}
END
unset GLIBC_TUNABLES; FFTLIFT_ROUTE=auto )" +
                                settings + preloaded("./a"));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.printed("faults");
  };
  const double forbidden = faults_with("", "FFTLIFT_HEAP=0 ");
  EXPECT_LT(faults_with("", ""), forbidden / 2);
#if defined(__x86_64__)
  EXPECT_LT(faults_with("-Wl,-z,ibtplt", ""), forbidden / 2);
#endif
}

// Whichever way a kept array is allocated and let go, and in a child too.
TEST_F(HeapOfAProgram, AKeptArrayIsAsGoodAsAnyOther) {
  const Outcome outcome = run(R"(cc -w -x c - -o a -lfftw3 -Wl,-z,now <<END
#include <dlfcn.h>
#include <fftw3.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
enum { n = 1 << 18, bytes = 16 * n };
int main() {
  void (*free_unseen)(void*) = dlsym(RTLD_DEFAULT, "free");
  fftw_plan plan = fftw_plan_dft_1d(n, 0, (void*)64, -1, FFTW_ESTIMATE);
  for (int step = 0; step < 48; ++step) {
    double *a = malloc(bytes), *b = fftw_malloc(bytes), *c = memalign(4096, bytes), *d;
    if (posix_memalign(&d, 64, bytes) || (long)b % 16 || (long)c % 4096 || (long)d % 64) return 1;
    memset(a, 0, bytes), memset(c, 1, bytes), memset(d, 2, bytes), a[0] = step;
    fftw_execute_dft(plan, a, b);
    if (step % 16 == 15) a = realloc(a, step == 31 ? 8 : 3 * bytes);
    if (a[0] != step || b[2 * n - 2] != step || *(char*)c != 1 || *(char*)d != 2) return 2;
    int status = 0;
    if (step == 20 && fork() == 0) free(a), free(malloc(bytes)), _exit(0);
    if (step == 20 && (wait(&status), status)) return 3;
    free(a), fftw_free(b), free(c), step == 40 ? free_unseen(d) : free(d);
  }
}
END
unset GLIBC_TUNABLES; FFTLIFT_ROUTE=auto )" +
                              preloaded("./a"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(has(outcome.report, "kept for reuse"));
}

}  // namespace
}  // namespace fftlift::test
