// The prefix that looks like FFTW, from a copy with this backend's device module.
#include <filesystem>

#include "differential/libraries.hpp"

namespace fftlift::test {
namespace {

class Prefix : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(build_path("lib/fftlift/fftw")))
      GTEST_SKIP() << "needs the prefix";
  }

  // It replaces fftlift's own folder on the loader's path.
  static Outcome run_under_it(const std::string& command) {
    return run("cp -a " + program("lib") + " . && cp -aL '" + library_folder() +
               "'/fftlift/libfftlift_cuda-* lib/fftlift 2>log; P=$PWD/lib/fftlift/fftw; "
               "export LD_LIBRARY_PATH=$P/lib${LD_LIBRARY_PATH#" +
               library_folder() + "} PKG_CONFIG_PATH=$P/lib/pkgconfig; " + command);
  }
};

constexpr const char* source = R"(cat >a.c <<END
#include <fftw3.h>
int main(void) {
  double a[64] = {3}; long double b[64] = {5};
  fftw_init_threads(), fftw_plan_with_nthreads(2);
  fftw_execute(fftw_plan_r2r_1d(64, a, a, FFTW_DHT, FFTW_ESTIMATE));
  fftwl_execute(fftwl_plan_r2r_1d(64, b, b, FFTW_DHT, FFTW_ESTIMATE));
  printf("%g %Lg\n", a[9], b[9]);
}
END
)";

TEST_F(Prefix, ServesOldBinariesByTheLibraryPathAlone) {
  for (const char* const caller : {"c_caller_threads", "c_caller_omp", "c_caller_relinked"}) {
    const std::string path = program(std::string("tests/") + caller);
    const double calls = run(preloaded(path)).reported(has_device() ? "gpu_calls" : "cpu_calls");
    const Outcome outcome = run_under_it(
        (has(caller, "relinked") ? "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:lib " : "") + path);
    EXPECT_TRUE(served(outcome, calls)) << caller;
    EXPECT_EQ(outcome.err, "") << caller;
  }
}

TEST_F(Prefix, NewProgramsFindItByPkgConfigArchivesAndCmakeAndLongDoubleReachesFftw) {
  for (const char* const building :
       {"cc a.c -o a $(pkg-config --cflags --libs fftw3 fftw3l) -lfftw3_threads",
        "cc a.c -o a -I$P/include $P/lib/libfftw3_threads.a $P/lib/libfftw3.a $P/lib/libfftw3l.a "
        "-Wl,-rpath,$P/lib",
        "echo 'cmake_minimum_required(VERSION 3.20)\nproject(a C)\nfind_package(FFTW3 3.3 "
        "REQUIRED)\n"
        "find_package(FFTW3l REQUIRED)\nadd_executable(a a.c)\n"
        "target_link_libraries(a FFTW3::fftw3_threads FFTW3::fftw3l)' >CMakeLists.txt && "
        "cmake . -DCMAKE_PREFIX_PATH=$P >log && make >log"}) {
    const Outcome outcome =
        run_under_it(std::string(source) + building + " && env -u LD_LIBRARY_PATH ./a");
    EXPECT_EQ(outcome.out + outcome.err, "3 5\n") << building;
    EXPECT_TRUE(served(outcome, 1)) << building;
  }
}

// A static link gets the real archive, since it can have nothing else.
TEST_F(Prefix, LinksWhereverFftwWould) {
  const std::string libraries = " -lfftw3_threads -lfftw3 -lfftw3l";
  for (const std::string& flags :
       {"-L$P/lib -Wl,-Bstatic" + libraries + " -Wl,-Bdynamic", "-static -L$P/lib" + libraries,
        std::string("-static $P/lib/libfftw3_threads.a $P/lib/libfftw3.a $P/lib/libfftw3l.a")}) {
    const Outcome outcome =
        run_under_it(std::string(source) + "cc a.c " + flags + " -lm -pthread && ./a.out");
    EXPECT_EQ(outcome.out + outcome.err, "3 5\n") << flags;
  }
}

TEST_F(Prefix, ItsCmakePackageHasTheReleaseConfiguration) {
  const Outcome outcome = run_under_it(std::string(source) + R"(cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(a C)
find_package(FFTW3 REQUIRED)
get_target_property(file FFTW3::fftw3 IMPORTED_LOCATION_RELEASE)
add_executable(a a.c)
target_link_libraries(a fftw3_threads ${file} fftw3l)
END
cmake . -DCMAKE_PREFIX_PATH=$P >log && make >log && env -u LD_LIBRARY_PATH ./a)");
  EXPECT_EQ(outcome.out + outcome.err, "3 5\n");
  EXPECT_TRUE(served(outcome, 1));
}

// The null plan makes fftlift throw and catch an exception.
TEST_F(Prefix, LoadsByDlopenAndIsServed) {
  for (const std::string name : {"libfftw3.so.3", "libfftw3_threads.so.3"}) {
    const Outcome outcome = run_under_it(R"(cc -w -include dlfcn.h -x c - -o host <<END
int main(int count, char** names) {
  void* fftw = dlopen(names[1], RTLD_NOW);
  void* (*plan)() = dlsym(fftw, "fftw_plan_r2r_1d"), (*execute)() = dlsym(fftw, "fftw_execute");
  double a[64] = {3};
  execute(plan(64, a, a, 2, 64));
  printf("%g %.7s\n", a[9], dlsym(fftw, "fftw_version"));
  execute(0L);
}
END
./host )" + name);
    EXPECT_EQ(outcome.out, "3 fftw-3.\n") << name;
    EXPECT_TRUE(said_once(outcome, 1, "null plan")) << name;
    EXPECT_EQ(outcome.reported(has_device() ? "gpu_calls" : "cpu_calls"), 1) << name;
  }
}

TEST_F(Prefix, TheDoctorWorksUnderIt) {
  if (backend() == Backend::stand_in) GTEST_SKIP() << "the command uses the real library";
  const Outcome outcome = run_under_it("cp -a " + program("bin") + " . && bin/fftlift doctor");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_TRUE(has(outcome.out, "passed"));
}

TEST_F(Prefix, ModulesThatAreLoadedLaterAreServedToo) {
  const Outcome outcome = run_under_it(std::string(source) + R"(
for m in 1 2; do cc -shared -fPIC -Dmain=go a.c -o $m.so -lfftw3_threads -lfftw3 -lfftw3l; done
cc -w -include dlfcn.h -x c - -o host <<END && ./host
int main() { return ((int (*)())dlsym(dlopen("./1.so", 2), "go"))(), ((int (*)())dlsym(dlopen("./2.so", 2), "go"))(), 0; }
END)");
  EXPECT_EQ(outcome.out + outcome.err, "3 5\n3 5\n");
  EXPECT_TRUE(served(outcome, 2));
}

TEST_F(Prefix, FftwStaysAheadOfAnMklThatIsLinkedAfterIt) {
  if (test_mkls().empty()) GTEST_SKIP() << without_mkl;
  const std::string mkl = test_mkls()[0].runtime;
  const Outcome outcome = run_under_it(
      std::string(source) + "cc a.c -Wl,--no-as-needed -lfftw3_threads -lfftw3 -lfftw3l " + mkl +
      " -Wl,-rpath,$(dirname " + mkl + ") && ./a.out");
  EXPECT_TRUE(served(outcome, 1));
  EXPECT_FALSE(has(outcome.report, "over MKL"));
}

TEST_F(Prefix, ServesAnMpiProgram) {
  if (!std::filesystem::exists(build_path("tests/mpi_caller_fftw"))) GTEST_SKIP() << "needs MPI";
  const Outcome outcome =
      run_under_it(mpirun(2) + program("tests/mpi_caller_fftw") + " && cat .report*");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GT(outcome.printed(has_device() ? "\"gpu_calls\":" : "\"cpu_calls\":"), 0) << outcome.out;
}

}  // namespace
}  // namespace fftlift::test
