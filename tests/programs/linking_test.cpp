// The ways in which a C program can reach the library, and what the library then says.

#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

constexpr int calls_of_c_caller = 3;

std::string c_caller(const std::string& linking) { return program("tests/c_caller_" + linking); }

TEST(Library, ExportsExactlyTheListedNames) {
  EXPECT_EQ(exports_of("libfftlift.so"), words(read_file(build_path("tests/exports.txt"))));
  const std::string names = " | cut -d' ' -f3 | sed 's/^fftlift_//'";
  EXPECT_EQ(
      words(run("nm -D --defined-only " + program("lib/libfftlift_solvers.so") + names).out),
      words("contact_batch_create contact_batch_destroy contact_batch_solve contact_solve_friction "
            "contact_create contact_destroy contact_solve contact_stress five_point_create "
            "five_point_destroy five_point_solve private_contact_case private_contact_stress "
            "acoustics_stable_step acoustics_create acoustics_destroy acoustics_set "
            "acoustics_get acoustics_advance"));
  const auto fftw2 = exports_of("libfftlift_fftw2.so");
  EXPECT_EQ(fftw2.size(), 2U * 33);
  EXPECT_EQ(fftw2, exports_of("libfftlift_sfftw2.so"));
}

// The engine's notes and warnings stand for its code.
TEST(Library, AloneHasTheEngine) {
  const Outcome outcome = run("cd " + program("lib") +
                              " && grep -laE 'no usable GPU: |FFTLIFT_VERIFY: the |cannot find the "
                              "real FFTW' libfftlift*.so");
  EXPECT_EQ(outcome.out, "libfftlift.so\n");
}

TEST(Library, OfAnotherBuildIsRefusedByThoseBesideIt) {
  const Outcome outcome =
      run("LC_ALL=C sed -E 's/[0-9a-f]{40}\\x00/0000000000000000000000000000000000000000\\x00/' " +
          program("lib/libfftlift_solvers.so") +
          " >libfftlift_solvers.so.0 && LD_LIBRARY_PATH=.:$LD_LIBRARY_PATH " +
          program("tests/released_source"));
  EXPECT_TRUE(has(outcome.out, "libfftlift.so is of another build")) << outcome.out << outcome.err;
}

TEST(Library, HasNoSolverInItsCudaModule) {
  if (FFTLIFT_HAS_CUDA == 0) GTEST_SKIP() << "needs a build with CUDA";
  const Outcome outcome = run("cd " + program("lib/fftlift") +
                              " && grep -laE 'N7fftlift(7contact|3rrb|8acoustic)' *.so");
  EXPECT_EQ(outcome.out, "libfftlift_cuda_solvers-" FFTLIFT_VERSION ".so\n");
}

TEST(Library, NeedsOnlyTheCRuntime) {
  // The adapter for CONTACT is preloaded only into a Fortran library.
  const Outcome needed =
      run("cd " + program("lib") + " && readelf -d $(ls libfftlift*.so | grep -v _contact_)" +
          R"( | sed -n 's/.*NEEDED.*\[\([a-z_+]*\).*/\1/p')");
  const auto allowed = words("libc libm libdl libpthread libfftlift ld");
  ASSERT_TRUE(has(needed.out, "libc"));
  for (const std::string& library : words(needed.out))
    EXPECT_EQ(allowed.count(library), 1U) << library;
}

TEST(Linking, InPlaceOfFftwAheadOfItOrPreloaded) {
  for (const std::string& command : {c_caller("relinked"), c_caller("ahead"),
                                     preloaded(c_caller("threads")), preloaded(c_caller("omp"))}) {
    for (const char* mode : {"", " threads"}) {
      const Outcome outcome = run(command + mode);
      EXPECT_TRUE(served(outcome, calls_of_c_caller)) << command << mode;
      EXPECT_EQ(outcome.out, "fftw-3\n");
      EXPECT_EQ(outcome.err, "");
    }
  }
}

TEST(Linking, PreloadedIntoAShellItIsSilent) {
  const Outcome outcome =
      run("FFTLIFT_ROUTE=nonsense " + preloaded("sh -c 'ls /proc/$$/task | wc -l'"));
  EXPECT_EQ(outcome.out + outcome.err + outcome.report, "1\n");
}

TEST(Processes, AForkedChildComputesOnTheCpu) {
  EXPECT_TRUE(served(run(c_caller("relinked") + " fork"), calls_of_c_caller + 1));
  const Outcome child = run(c_caller("relinked") + " fork && mv .report.* .report");
  EXPECT_EQ(child.reported("cpu_calls"), 2);
}

TEST(Processes, ExitHandlersMayTransform) {
  const Outcome outcome = run(c_caller("relinked") + " at-exit");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.reported("gpu_calls") + outcome.reported("cpu_calls"), calls_of_c_caller + 1);
  EXPECT_EQ(outcome.err, "");
}

TEST(Processes, APlanMayBeDestroyedAfterCleanup) {
  EXPECT_TRUE(served(run(c_caller("relinked") + " after-cleanup"), calls_of_c_caller + 1));
}

TEST(Processes, TinyTransformsStartNoThreadAndNoCuda) {
  EXPECT_EQ(run("FFTLIFT_ROUTE=auto " + c_caller("relinked") + " tiny").status, 0);
}

// The times straddle the start of CUDA and the first plan, where no cores help.
TEST(Processes, ExitIsCleanWhileTheGpuStarts) {
  if (backend() != Backend::gpu) GTEST_SKIP() << "needs CUDA's slow start";
  const Outcome outcome =
      run("for t in 1.76 1.85 1.95 2.05 2.15 2.3 2.6; do (OMP_NUM_THREADS=1 FFTLIFT_ROUTE=auto " +
          c_caller("relinked") + " busy $t >/dev/null; echo $?) & done; wait");
  EXPECT_EQ(outcome.out + outcome.err, "0\n0\n0\n0\n0\n0\n0\n");
}

TEST(Processes, RepeatableRunsAreBitIdentical) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  const std::string command = "FFTLIFT_ROUTE=repeatable " + c_caller("relinked") + " checksum";
  const Outcome first = run(command);
  EXPECT_TRUE(served(first, 9));
  EXPECT_EQ(run(command).out, first.out);
  EXPECT_EQ(run("FFTLIFT_PIN=0 FFTLIFT_THREADS=1 " + command).out, first.out);
}

TEST(Messages, NothingIsPrintedOrWrittenUnasked) {
  const Outcome outcome =
      run("unset FFTLIFT_ROUTE FFTLIFT_REPORT; " + c_caller("relinked") + " && ls");
  EXPECT_EQ(outcome.out + outcome.err + outcome.report, "fftw-3\n");
}

TEST(Messages, TheTableGoesToStderr) {
  const Outcome outcome = run("FFTLIFT_REPORT=1 " + c_caller("relinked"));
  EXPECT_TRUE(has(outcome.err, "c2c single forward in-place  64 ")) << outcome.err;
  EXPECT_TRUE(has(outcome.err, has_device() ? "the GPU was asked for" : "the CPU was asked for"));
}

TEST(Messages, VerifyReportsWithoutBeingAskedAndCatchesAPlantedError) {
  if (!has_device()) GTEST_SKIP() << "needs a device";
  const std::string command = "STAND_IN_FLIPS_BITS=1 FFTLIFT_VERIFY=1 " + c_caller("relinked");
  EXPECT_TRUE(has(run("unset FFTLIFT_REPORT; " + command).err, "worst error"));
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.reported("verified_calls"), calls_of_c_caller);
  EXPECT_EQ(outcome.reported("wrong_calls") > 0, backend() == Backend::stand_in);
  EXPECT_EQ(has(outcome.err, "differs from FFTW's"), backend() == Backend::stand_in);
}

TEST(Messages, ABadSettingGetsOneWarning) {
  EXPECT_TRUE(said_once(run("FFTLIFT_ROUTE=fast " + c_caller("relinked")), 0,
                        "FFTLIFT_ROUTE=fast: expected auto, cpu, gpu or repeatable"));
  EXPECT_TRUE(said_once(run("FFTLIFT_REPORT=no/such/folder " + c_caller("relinked")), 0,
                        "no/such/folder (FFTLIFT_REPORT): No such file"));
}

TEST(Messages, AskingForAGpuThatIsNotThereGetsOneWarning) {
  if (backend() == Backend::stand_in) GTEST_SKIP() << "the stand-in is always there";
  const Outcome outcome = run("FFTLIFT_ROUTE=gpu FFTLIFT_DEVICE=99 " + c_caller("relinked"));
  EXPECT_TRUE(said_once(outcome, 0, "no usable GPU"));
  EXPECT_EQ(outcome.reported("cpu_calls"), calls_of_c_caller);
}

TEST(Messages, AMissingFftwGetsOneError) {
  EXPECT_TRUE(
      said_once(run("FFTLIFT_FFTW=. " + c_caller("relinked")), 1, "cannot find the real FFTW"));
  const std::string disguise = "ln -s " + program("lib/libfftlift.so") + " libfftw3.so.3; ";
  EXPECT_TRUE(
      said_once(run(disguise + "FFTLIFT_FFTW=. " + c_caller("relinked")), 1, "is fftlift itself"));
}

TEST(Messages, FftwIsFoundWhereTheSettingPoints) {
  const std::string library = "$(ldd " + c_caller("threads") + " | awk '/libfftw3.so/ {print $3}')";
  for (const std::string& location : {library, "$(dirname " + library + ")"}) {
    EXPECT_TRUE(served(run("FFTLIFT_FFTW=" + location + " " + c_caller("relinked") + " threads"),
                       calls_of_c_caller));
  }
}

}  // namespace
}  // namespace fftlift::test
