// Programs with an FFT library of their own print the same under fftlift as alone.
#include "differential/libraries.hpp"

namespace fftlift::test {
namespace {

// Runs `ones` of each module that its arguments name. One that starts with '-' is unloaded again.
constexpr const char* host = R"(
int main(int count, char** names) {
  for (int i = 1; i < count; ++i) {
    void* module = dlopen(names[i] + (names[i][0] == '-'), RTLD_NOW);
    if (!module) return puts(dlerror());
    ((void (*)(void))dlsym(module, "ones"))();
    if (dlerror()) puts("the loader has an error");
    if (names[i][0] == '-') dlclose(module);
  }
})";

// FFTW's measuring overwrites the arrays, and MKL's does not.
constexpr const char* ones = R"(
void ones(void) {
  fftw_complex* a = fftw_malloc(1024 * sizeof *a);
  for (int i = 0; i < 1024; ++i) a[i][0] = 1, a[i][1] = 0;
  fftw_plan known = fftw_plan_dft_2d(32, 32, a, a, -1, FLAGS | FFTW_WISDOM_ONLY);
  fftw_plan plan = fftw_plan_dft_2d(32, 32, a, a, -1, FLAGS);
  fftw_execute(plan);
  printf("%s, %g\n", known ? "known" : "new", a[0][0]);
  fftw_destroy_plan(plan);
  fftw_free(a);
})";

class OwnLibraries : public testing::Test {
 protected:
  void shell(const std::string& command) const {
    const Outcome outcome = run("cd " + scratch_.folder() + " && " + command);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
  }
  void compile(const std::string& name, const std::string& source, const std::string& flags) const {
    write_file(scratch_.path("source.c"),
               "#include <dlfcn.h>\n#include <stdio.h>\n#include <fftw3.h>\n" + source);
    shell("cc -w -O2 source.c -o " + name + " -L. -Wl,-rpath,'$ORIGIN' " + flags);
  }
  void compile_module(const std::string& name, const std::string& flags) const {
    compile(name, ones, "-shared -fPIC " + flags);
  }
  // A Python wheel gives its copy of FFTW a name of its own in this way.
  void rename_fftw(const std::string& name) const {
    shell("LC_ALL=C sed s/libfftw3.so.3/" + name + ".so.3/ $(cc -print-file-name=libfftw3.so) >" +
          name + ".so.3");
  }
  static std::string linking(const Mkl& mkl) {
    return mkl.runtime + " -Wl,-rpath,$(dirname " + mkl.runtime + ")";
  }

  Outcome run_here(const std::string& command) const {
    return run("export MKL_THREADING_LAYER=sequential FFTLIFT_REPORT=$PWD/.report; cd " +
               scratch_.folder() + " && " + command);
  }
  // By default there is no FFTW for fftlift to load.
  Outcome expect_same(const std::string& command, const std::string& printed,
                      const std::string& settings = "FFTLIFT_FFTW=/nowhere") const {
    const Outcome alone = run_here(command);
    Outcome lifted = run_here(settings + " LD_PRELOAD=" + all_of_fftlift() + " " + command);
    EXPECT_EQ(alone.out + alone.err, printed);
    EXPECT_EQ(lifted.out + lifted.err, printed) << settings;
    EXPECT_EQ(lifted.status, alone.status);
    return lifted;
  }

 private:
  const Scratch scratch_;
};

class OwnMkl : public OwnLibraries {
 protected:
  void SetUp() override {
    if (test_mkls().empty()) GTEST_SKIP() << without_mkl;
  }
};

TEST_F(OwnLibraries, EachModuleKeepsItsRenamedFftwAndThatsWisdom) {
  compile("host", host, "");
  for (const std::string name : {"A", "B"}) {
    rename_fftw("libfftw" + name);
    compile_module(name + ".so", "-DFLAGS=FFTW_ESTIMATE -l:libfftw" + name + ".so.3");
  }
  EXPECT_TRUE(
      served(expect_same("./host ./A.so ./B.so ./A.so", "new, 1024\nnew, 1024\nknown, 1024\n"), 3));
  EXPECT_TRUE(served(expect_same("./host -./A.so -./B.so", "new, 1024\nnew, 1024\n"), 2));
}

TEST_F(OwnLibraries, AModuleMayHaveAPartOfFftwInside) {
  compile("host", host, "");
  compile_module("inside.so", "-DFLAGS=FFTW_ESTIMATE -l:libfftw3.a -lm");
  const Outcome outcome = expect_same("./host ./inside.so", "new, 1024\n", "FFTLIFT_VERIFY=1");
  EXPECT_TRUE(served(outcome, 1));
  EXPECT_EQ(outcome.reported("wrong_calls"), 0);
  EXPECT_TRUE(has(expect_same("./host ./inside.so", "new, 1024\n").report, "stood aside"));
}

TEST_F(OwnLibraries, ACleanupThroughAHandleEndsTheIdlePlans) {
  compile_module("module.so", "-DFLAGS=FFTW_ESTIMATE -lfftw3");
  compile("binding", R"(
    int main() {
      void (*ones)(void) = dlsym(dlopen("./module.so", RTLD_NOW), "ones");
      void (*cleanup)(void) = dlsym(dlopen("libfftw3.so.3", RTLD_NOW), "fftw_cleanup");
      for (int round = 0; round < 3; ++round) ones(), cleanup();
    })",
          "");
  EXPECT_TRUE(served(
      expect_same("./binding", "new, 1024\nnew, 1024\nnew, 1024\n", "MALLOC_PERTURB_=85"), 3));
}

TEST_F(OwnLibraries, APlanThatIsMadeAgainMayRunThroughAHandle) {
  compile("binding", R"(
    fftw_complex a[2][64] = {{{3}}, {{5}}};
    int main() {
      void (*execute)(fftw_plan) = dlsym(dlopen("libfftw3.so.3", RTLD_NOW), "fftw_execute");
      fftw_destroy_plan(fftw_plan_dft_1d(64, a[0], a[0], -1, FFTW_ESTIMATE));
      for (int i = 1; i >= 0; --i) {
        fftw_plan plan = fftw_plan_dft_1d(64, a[i], a[i], -1, FFTW_ESTIMATE);
        execute(plan);
        fftw_destroy_plan(plan);
        printf("%g %g\n", a[0][9][0], a[1][9][0]);
      }
    })",
          "-lfftw3");
  expect_same("./binding", "0 5\n3 5\n");
}

TEST_F(OwnLibraries, AnotherLibrarysDataStayItsOwn) {
  if (!has_fftw2()) GTEST_SKIP() << "needs FFTW 2";
  const std::string of_two = R"(
    extern const char* const version asm("fftw_version");
    void ones(void) { printf("%.6s\n", version); })";
  const std::string of_three = R"(void ones(void) { printf("%s %s\n", fftw_version, fftw_cc); })";
  const std::string main = "int main() { ones(); }";
  compile("host", host, "");
  compile("two.so", of_two, "-shared -fPIC -l:libfftw.so.2");
  compile("three.so", of_three, "-shared -fPIC -lfftw3");
  compile("two", of_two + main, "-l:libfftw.so.2");
  compile("three", of_three + main, "-lfftw3");
  const std::string three = run_here("./three").out;
  EXPECT_TRUE(has(three, "fftw-3.") && !has(three, "fftw-3.3.11 \n")) << three;
  expect_same("./two", "FFTW V\n");
  expect_same("./three", three);
  expect_same("./host ./two.so ./three.so", "FFTW V\n" + three);

  const std::string relinking = "-L" + library_folder() + " -lfftlift";
  compile("relinked.so", of_three, "-shared -fPIC " + relinking);
  compile("relinked", of_three + main, relinking);
  expect_same("./host ./relinked.so", "fftw-3.3.11 \n");
  expect_same("./relinked", "fftw-3.3.11 \n");
}

TEST_F(OwnLibraries, AProgramWithASanitizerRuns) {
  if (backend() != Backend::cpu) GTEST_SKIP() << "needs no device";
  for (const std::string sanitizer : {"address,undefined", "thread"}) {
    compile("checked", R"(
      int main() {
        fftw_complex* a = fftw_alloc_complex(1 << 19);
        fftw_plan plan = fftw_plan_dft_2d(1024, 512, a, a, -1, FFTW_ESTIMATE);
        for (int i = 0; i < 1 << 19; ++i) a[i][0] = 1, a[i][1] = 0;
        fftw_execute(plan);
        printf("%g\n", a[0][0]);
        fftw_destroy_plan(plan), fftw_free(a);
      })",
            "-lfftw3 -fsanitize=" + sanitizer);
    // GCC's runtimes do not cope with all the randomness that Linux may give addresses.
    const Outcome outcome =
        run_here(program("bin/fftlift") + " run --route auto --threads 2 -- setarch -R ./checked");
    EXPECT_EQ(outcome.out + outcome.err, "524288\n") << sanitizer;
    EXPECT_TRUE(served(outcome, 1)) << sanitizer;
  }
}

TEST_F(OwnLibraries, WisdomIsTheSameOnEveryRoute) {
  compile("wise", R"(
    double a[2][4][256];
    int known(int n, unsigned flags) { return fftw_plan_r2r_1d(n, a[0], a[1], FFTW_DHT, flags | FFTW_WISDOM_ONLY) != 0; }
    int main() {
      fftw_plan_r2r_1d(16, a[0], a[1], FFTW_DHT, FFTW_MEASURE);
      fftw_plan_r2r_1d(12, a[0], a[1], FFTW_DHT, FFTW_ESTIMATE);
      char* text = fftw_export_wisdom_to_string();
      fftw_forget_wisdom();
      fftw_import_wisdom_from_string(text);
      printf("%d %d %d\n", known(16, FFTW_MEASURE), known(12, FFTW_MEASURE), known(12, FFTW_ESTIMATE));
    })",
          "-lfftw3");
  for (const char* const route : {"auto", "cpu", "repeatable"})
    expect_same("./wise", "1 0 1\n", std::string("FFTLIFT_ROUTE=") + route);
}

TEST_F(OwnLibraries, AModuleMayBringNewerRuntimes) {
  compile("host", host, "");
  shell("echo 'NEWER { newer*; };' >versions && mkdir own");
  for (const std::string name : {"stdc++.so.6", "gcc_s.so.1"}) {
    compile("own/lib" + name, "int newer() { return 7; }",
            "-shared -fPIC -Wl,--version-script=versions,-soname,lib" + name);
    compile("module.so", R"(void ones(void) { printf("%d\n", newer()); })",
            "-shared -fPIC -Wl,-rpath,'$ORIGIN/own' own/lib" + name);
    expect_same("./host ./module.so", "7\n");
  }
}

TEST_F(OwnLibraries, BesideAnotherMpiWeStandAside) {
  if (FFTLIFT_HAS_MPI == 0) GTEST_SKIP() << "needs MPI";
  for (const std::string version :
       {"\"Other MPI 1.0\"", "\"Open MPI v99.0\"; int ompi_mpi_comm_world"}) {
    compile("libmpi.so.40", "const char* version = " + version + R"(;
      int PMPI_Init() {}
      int PMPI_Get_library_version(char* text) { sprintf(text, "%s", version); })",
            "-shared -fPIC");
    compile("libfftw3_mpi.so", R"(
      fftw_plan fftw_mpi_plan_dft_2d(long n0, long n1, void* in, void* out, long comm, int sign, unsigned flags) {
        printf("%lx\n", comm + 0 * PMPI_Init());
        return fftw_plan_dft_2d(n0, n1, in, out, sign, flags);
      })",
            "-shared -fPIC -l:libmpi.so.40 -lfftw3");
    compile("ranks", R"(
      double a[128];
      int main() { fftw_mpi_plan_dft_2d(8L, 8L, a, a, 0x123456789L, -1, FFTW_ESTIMATE); })",
            "-lfftw3_mpi");
    const Outcome outcome = expect_same("./ranks", "123456789\n");
    EXPECT_TRUE(has(outcome.report, "stood aside") && has(outcome.report, version.substr(1, 12)))
        << outcome.report;
    EXPECT_TRUE(has(run_here(program("bin/fftlift") + " doctor ./ranks").out,
                    "these plans stay on FFTW-MPI"));
  }
}

TEST_F(OwnLibraries, Fftw2AndFftw3MayShareAProcess) {
  if (!has_fftw2()) GTEST_SKIP() << "needs FFTW 2";
  compile("host", host, "");
  compile_module("three.so", "-DFLAGS=FFTW_ESTIMATE -lfftw3");
  compile("two.so", R"(
    void* fftw_create_plan();
    double in[192] = {1}, out[192];
    void ones(void) {
      void* plan = fftw_create_plan(96, -1, 0);
      fftw_one(plan, in, out);
      printf("%g\n", out[190]);
      fftw_destroy_plan(plan);
    })",
          "-shared -fPIC -l:libfftw.so.2");
  const Outcome outcome = expect_same("./host ./two.so ./three.so ./two.so", "1\nnew, 1024\n1\n");
  EXPECT_TRUE(served(outcome, 1));
  EXPECT_TRUE(has(outcome.report, "libfftw.so.2, which is neither FFTW 3 nor MKL"));
}

TEST_F(OwnMkl, AModuleOnMklAndOneOnFftwEachKeepTheirs) {
  compile("host", host, "");
  compile_module("fftw.so", "-DFLAGS=FFTW_MEASURE -lfftw3");
  for (const Mkl& mkl : test_mkls()) {
    compile_module("mkl.so", "-DFLAGS=FFTW_MEASURE " + linking(mkl));
    const Outcome outcome = expect_same("./host ./fftw.so ./mkl.so ./fftw.so",
                                        "new, 0\nknown, 1024\nknown, 1024\n", "FFTLIFT_VERIFY=1");
    EXPECT_TRUE(served(outcome, 3));
    EXPECT_EQ(outcome.reported("verified_calls"), has_device() ? 3 : 0);
    EXPECT_EQ(outcome.reported("wrong_calls"), 0);
  }
}

// At -O2 each of these functions ends in a jump, so fftlift sees only the host call.
TEST_F(OwnMkl, CallsThatHideTheirCallerStillReachTheirMakers) {
  const std::string thin = R"(
    void* allocate(size_t n) { return fftw_malloc(n); }
    void release(void* block) { fftw_free(block); }
    void release_openly(void* block) { fftw_free(block), fflush(stdout); }
    fftw_plan plan(int n, void* a) { return fftw_plan_dft_1d(n, a, a, -1, FLAGS); }
    fftw_plan plan_openly(int n, void* a) { fftw_plan made = plan(n, a); fflush(stdout); return made; }
    void execute(fftw_plan plan) { fftw_execute(plan); }
    void destroy(fftw_plan plan) { fftw_destroy_plan(plan); })";
  compile("fftw.so", thin,
          "-shared -fPIC -fno-semantic-interposition -DFLAGS=FFTW_ESTIMATE -lfftw3");
  compile("host", R"(
    #define CALL(m, name) ((void* (*)())dlsym(modules[m], name))
    int main(int count, char** names) {
      void* modules[2] = {dlopen(names[1], RTLD_NOW), dlopen(names[2], RTLD_NOW)};
      for (int round = 0; round < 4; ++round) {
        double* a[2];
        void* plans[2];
        for (int m = 0; m < 2; ++m) a[m] = CALL(m, "allocate")(64 * 16L);
        for (int m = 0; m < 2; ++m) for (int i = 0; i < 128; ++i) a[m][i] = 1 + m;
        for (int m = 0; m < 2; ++m) plans[m] = CALL(m, round % 2 ? "plan" : "plan_openly")(64, a[m]);
        for (int m = 0; m < 2; ++m) CALL(m, "execute")(plans[m]), printf("%g ", a[m][0]);
        for (int m = 0; m < 2; ++m) CALL(m, "destroy")(plans[m]);
        for (int m = 0; m < 2; ++m) CALL(m, round / 2 ? "release" : "release_openly")(a[m]);
      }
    })",
          "");
  for (const Mkl& mkl : test_mkls()) {
    compile("mkl.so", thin,
            "-shared -fPIC -fno-semantic-interposition -DFLAGS=FFTW_MEASURE " + linking(mkl));
    for (const char* const modules : {"./fftw.so ./mkl.so", "./mkl.so ./fftw.so"})
      expect_same(std::string("./host ") + modules, "64 128 64 128 64 128 64 128 ",
                  "FFTLIFT_REPORT=0");
  }
}

TEST_F(OwnMkl, ABindingMayTakeItsNamesFromAHandle) {
  for (const Mkl& mkl : test_mkls()) {
    compile("binding", R"(
      #define OF_MKL(name) ((__typeof__(&name))dlsym(mkl, #name))
      fftw_complex a[64];
      int main(int count, char** names) {
        void* mkl = dlopen(names[1], RTLD_NOW);
        for (int round = 0; round < 2; ++round) {
          for (int i = 0; i < 64; ++i) a[i][0] = 1, a[i][1] = 0;
          fftw_plan plan = OF_MKL(fftw_plan_dft_1d)(64, a, a, -1, FFTW_MEASURE);
          OF_MKL(fftw_execute)(plan);
          OF_MKL(fftw_destroy_plan)(plan);
          OF_MKL(fftw_free)(OF_MKL(fftw_alloc_real)(9));
          printf("%g\n", a[0][0]);
        }
      })",
            "");
    EXPECT_EQ(expect_same("./binding " + mkl.runtime, "64\n64\n", "").reported("gpu_calls"), 0);
  }
}

TEST_F(OwnMkl, ContactsRealOutputIsDenseOnEveryRelease) {
  for (const Mkl& mkl : test_mkls()) {
    const Outcome outcome =
        run_here("FFTLIFT_FFTW=/nowhere FFTLIFT_VERIFY=1 LD_PRELOAD=" + all_of_fftlift() + ":" +
                 mkl.runtime + " " + program("tests/dfti_caller"));
    EXPECT_TRUE(served(outcome, 9));
    EXPECT_TRUE(has(outcome.out, "MKL DFTI")) << outcome.out;
    EXPECT_EQ(outcome.reported("wrong_calls"), 0);
  }
}

// MKL 2026.2 alone would give both arrays the strides of a forward transform.
TEST_F(OwnMkl, ABatchWithOnlyItsDistancesGivenIsDenseOnTheNewest) {
  const Mkl mkl = test_mkls().back();
  if (!has(mkl.version(), "2026.2")) GTEST_SKIP() << "needs MKL 2026.2";
  compile("batch", R"(
    double spectra[12][2] = {[0] = {1}, [3] = {2}, [6] = {5}}, reals[16];
    int main() {
      void* descriptor;
      DftiCreateDescriptor(&descriptor, 36, 33, 2L, (long[]){2, 4});
      long settings[][2] = {{11, 44}, {7, 2}, {14, 6}, {15, 8}};
      for (int i = 0; i < 4; ++i) DftiSetValue(descriptor, (int)settings[i][0], settings[i][1]);
      DftiCommitDescriptor(descriptor);
      DftiComputeBackward(descriptor, spectra, reals);
      for (int i = 3; i < 16; i += 4) printf("%g ", reals[i]);
    })",
          linking(mkl));
  EXPECT_EQ(run_here("LD_PRELOAD=" + all_of_fftlift() + " ./batch").out, "3 -1 5 5 ");
}

TEST_F(OwnMkl, ARelinkedProgramGetsFromFftwWhatMklRefuses) {
  compile("relinked", R"(
    double a[64] = {1};
    int main() {
      fftw_plan plan = fftw_plan_r2r_3d(4, 4, 4, a, a, FFTW_DHT, FFTW_DHT, FFTW_DHT, FFTW_ESTIMATE);
      fftw_execute(plan);
      printf("%g %d\n", a[63], fftw_estimate_cost(plan) > 0);
      fftw_destroy_plan(plan);
    })",
          "-L" + library_folder() + " -Wl,--no-as-needed -lfftlift " + linking(test_mkls()[0]));
  const Outcome outcome = run_here("./relinked");
  EXPECT_EQ(outcome.out, "1 1\n");
  EXPECT_TRUE(served(outcome, 1));
}

// An array that the host cannot read would be served if it were a GPU's. MKL would crash on it.
TEST_F(OwnMkl, BesideCudaItsR2rGetsOnlyTheHostsArrays) {
  compile("libcudart.so.0", "", "-shared");
  for (const Mkl& mkl : test_mkls()) {
    compile("cosines", R"(
      #include <sys/mman.h>
      double a[2][8] = {{1, 1, 1, 1, 1, 1, 1, 1}};
      int main(int count, char** names) {
        fftw_plan plan = fftw_plan_r2r_1d(8, a[0], a[1], FFTW_REDFT10, FFTW_ESTIMATE);
        fftw_execute(plan);
        if (count > 1) fftw_execute_r2r(plan, mmap(0, 64, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0), a[1]);
        fftw_destroy_plan(plan);
        printf("%g\n", a[1][0]);
      })",
            "-Wl,--no-as-needed -l:libcudart.so.0 -lm " + linking(mkl));
    EXPECT_TRUE(has(expect_same("./cosines", "16\n").report, "foreign_plan"));
    const Outcome refused = run_here("LD_PRELOAD=" + all_of_fftlift() + " ./cosines unreadable");
    EXPECT_TRUE(said_once(refused, 1, "in host"));
  }
}

TEST_F(OwnMkl, TheSettingMayNameMkl) {
  for (const Mkl& mkl : test_mkls()) {
    const std::string settings = "FFTLIFT_FFTW=" + mkl.runtime + " ";
    EXPECT_TRUE(served(run_here(settings + program("tests/c_caller_relinked") + " threads"), 3));
    const Outcome outcome = run_here(settings + program("tests/module_caller"));
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }
}

// In place and over the memory cap, so that a failure leaves the transform partly done.
TEST_F(OwnMkl, MklFinishesWhatTheGpuHasBegun) {
  if (backend() != Backend::stand_in) GTEST_SKIP() << "needs the stand-in's controls";
  compile("large", R"(
    double a[300][2 * 201];
    int main() {
      a[0][0] = 1;
      fftw_execute(fftw_plan_dft_r2c_2d(300, 400, a[0], a, FFTW_ESTIMATE));
      double wrong = 0;
      for (int i = 0; i < 300 * 402; ++i) wrong += __builtin_fabs(a[i / 402][i % 402] - (i % 2 == 0));
      return wrong > 1e-6;
    })",
          linking(test_mkls()[0]));
  int failed = 0;
  for (int call = 10; call < 300; call += 13) {
    const Outcome outcome = run_here("FFTLIFT_FFTW=/nowhere FFTLIFT_MEMORY=1M STAND_IN_DIES_AT=" +
                                     std::to_string(call) + " " + preloaded("./large"));
    EXPECT_TRUE(outcome.status == 0 || has(outcome.err, "the data is lost")) << call;
    failed += outcome.status == 0 && has(outcome.report, "gpu_failed") ? 1 : 0;
  }
  EXPECT_GT(failed, 3);
}

}  // namespace
}  // namespace fftlift::test
