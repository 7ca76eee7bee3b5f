// `fftlift run` and `fftlift doctor`.
#include <sys/xattr.h>

#include <csignal>
#include <random>

#include "base/cores.hpp"
#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

class Command : public testing::Test {
 protected:
  void SetUp() override {
    if (backend() == Backend::stand_in) GTEST_SKIP() << "the command uses the real library";
  }

  // A program of these sources, which are C.
  static std::string compiled(const std::string& source, const std::string& flags) {
    return "echo '" + source + "' | cc -w -x c - -x none -o made " + flags + " && ";
  }

  Outcome examined(const std::string& preparation, const std::string& name = "./made") const {
    return run(preparation + "CUDA_VISIBLE_DEVICES= " + fftlift + " doctor " + name);
  }

  const std::string fftlift = program("bin/fftlift");
  const std::string plain = program("tests/c_caller_threads");
  const std::string calls_fftw =
      "void* fftw_plan_dft_1d(); int main() { creat(\"ran\", 0600); return !fftw_plan_dft_1d(); }";
};

bool files_take_attributes() {
  return setxattr(Scratch().folder().c_str(), "user.test", "", 0, 0) == 0;
}

TEST_F(Command, WithoutLibelfRunWorksAndDoctorSaysWhatIsMissing) {
  const std::string broken = ": >libelf.so.1; LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH ";
  EXPECT_TRUE(served(run(broken + fftlift + " run --json .report " + plain), 3));
  EXPECT_TRUE(said_once(examined(broken, plain), 1, "needs libelf"));
}

TEST_F(Command, RunPreloadsAndSetsTheOptions) {
  EXPECT_TRUE(served(run(fftlift + " run " + plain), 3));
  const Outcome outcome = run(
      fftlift + " run --route=cpu --json .report --memory 2G -- sh -c \"cd / && " + plain + "\"");
  EXPECT_EQ(outcome.reported("cpu_calls"), 3) << outcome.err;
  EXPECT_TRUE(has(run(fftlift + " run --report " + plain).err, "c2c single"));
  EXPECT_TRUE(
      has(run("LD_PRELOAD=libm.so.6 " + fftlift + " run printenv LD_PRELOAD").out, "libm.so.6:/"));
}

TEST_F(Command, AReportStaysWhereTheProgramBegan) {
  const std::string wanderer = compiled(
      "main() { chdir(\"away\"); fftw_cleanup(); fftw_plan_r2r_1d(4, 0, 0, 0, 64); }", "-lfftw3");
  EXPECT_EQ(run(wanderer + "mkdir away && " + preloaded("./made")).reported("plans"), 1);
  EXPECT_TRUE(
      served(run("here=$PWD; cd /; " + fftlift + " run --json ${here#/}/.report " + plain), 3));
  EXPECT_EQ(run("cd /; " + fftlift + " run --json r true 2>&1 | grep 'in :'").out, "");
}

TEST_F(Command, AScriptKeepsEachReportAndANewRunReplacesIt) {
  if (!files_take_attributes()) GTEST_SKIP() << "needs extended attributes";
  const std::string json = fftlift + " run --json r ";
  const std::string count = " >/dev/null; cat r* | grep -c '^{'";
  EXPECT_EQ(run(json + "sh -c \"" + plain + "; " + plain + " | " + plain + "\"" + count).out,
            "3\n");
  EXPECT_EQ(run("for n in 1 2; do setsid -w " + json + plain + "; done" + count).out, "1\n");
}

TEST_F(Command, AnEarlierReportIsKeptUnderItsProcessIdAndAnyOtherFileWhole) {
  if (!files_take_attributes()) GTEST_SKIP() << "needs extended attributes";
  const std::string json = "setsid -w " + fftlift + " run --json r ";
  const Outcome kept =
      run("cp " + plain + " other; " + json + "./other >/dev/null; cp r first; " + json + plain +
          " >/dev/null; cmp first r.$(grep '\"process\"' first | tr -dc 0-9)");
  EXPECT_EQ(kept.status, 0) << kept.err;
  EXPECT_EQ(run("echo notes >r; " + json + plain + " >/dev/null; cat r.*").out, "notes\n");
}

// A copy has no attributes, like any file on some file systems.
TEST_F(Command, AProcessLeavesOneReportEvenIfAnotherTookItsFileMeanwhile) {
  for (const std::string meanwhile : {"", "cp r s; mv s r; "}) {
    const Outcome outcome = run(
        compiled(R"(main(int n, char** words) { double a[4] = {0}; void* fftw_plan_r2r_1d(); )"
                 R"(fftw_execute(fftw_plan_r2r_1d(4, a, a, 0, 64)); return system(words[1]); })",
                 "-lfftw3") +
        fftlift + " run --json r ./made \"test -s r || exit 1; " + meanwhile + plain +
        "\" >/dev/null && cat r r.* | grep -E '\"(complete|program)\"' | grep -oE "
        "'true|false|made' | xargs");
    EXPECT_EQ(outcome.out, "true made true\n") << meanwhile << outcome.err;
  }
}

TEST_F(Command, OpenMpsBindingOfTheFirstThreadCostsNoCores) {
  if (usable_cores(1) < 2) GTEST_SKIP() << "needs two cores";
  const Outcome outcome =
      run(compiled("main() { fftw_plan_r2r_1d(4, 0, 0, 0, 64); return !omp_get_num_places(); }",
                   "-fopenmp -lfftw3") +
          "FFTLIFT_ROUTE=auto OMP_PROC_BIND=true " + preloaded("./made"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.reported("most_threads"), usable_cores(1));
}

TEST_F(Command, AnUnknownSettingGetsOneWarning) {
  EXPECT_TRUE(said_once(run("FFTLIFT_THREAD=2 " + fftlift + " run " + plain), 0,
                        "FFTLIFT_THREAD: fftlift has no such setting"));
}

TEST_F(Command, RunLeavesDftiAndMpiAloneIfToldTo) {
  const auto preloads = [&](const std::string& option, const std::string& library) {
    return has(run(fftlift + " run " + option + " printenv LD_PRELOAD").out, library);
  };
  EXPECT_TRUE(preloads("", "_dfti") && !preloads("--no-dfti", "_dfti"));
  EXPECT_EQ(preloads("", "_mpi"), FFTLIFT_HAS_MPI != 0);
  EXPECT_FALSE(preloads("--no-mpi", "_mpi"));
}

// The pipe stays open until the message is there, whoever writes it.
TEST_F(Command, RunSaysIfNoCallArrivesAndLeavesNoFile) {
  const auto said = [&](const std::string& preparation, const std::string& command) {
    return run(preparation + "mkdir t && TMPDIR=$PWD/t " + fftlift + " run --report -- " + command +
               " 2>&1 | cat; ls t")
        .out;
  };
  for (const char* const command :
       {"true", "sh -c 'exit 0'", "ls /dev/null", "sh -c 'kill -9 $$'"}) {
    const std::string text = said("", command);
    EXPECT_TRUE(has(text, "no FFT call reached fftlift") && has(text, "linked statically"))
        << command;
    EXPECT_EQ(text.find("no FFT call"), text.rfind("no FFT call"));
    EXPECT_FALSE(has(text, "fftlift-no-call"));
  }
  for (const char* const flags : {"-l:libfftw3.a -lm", "-static -lfftw3 -lm"})
    EXPECT_TRUE(has(said(compiled("main() { fftw_cleanup(); }", flags), "./made"),
                    "static FFTW inside made"));
  EXPECT_FALSE(has(said("", "bash -c \"" + plain + "; true\""), "no FFT call"));
  EXPECT_FALSE(has(said("", "no-such-program"), "no FFT call"));
}

TEST_F(Command, RunWorksFromAFolderWithABlank) {
  EXPECT_TRUE(
      served(run("mkdir 'a b' && cp -r " + program("bin") + " " + program("lib") +
                 " 'a b' && LD_LIBRARY_PATH=${LD_LIBRARY_PATH#*:}x 'a b/bin/fftlift' run " + plain),
             3));
}

TEST_F(Command, RunPassesStatusSignalsAndInputThrough) {
  EXPECT_EQ(run(fftlift + " run -- sh -c 'exit 42'").status, 42);
  EXPECT_EQ(run("echo in | " + fftlift + " run cat -").out, "in\n");
  EXPECT_EQ(run(fftlift + " run sh -c 'touch up; exec sleep 60' & until [ -e up ]; do sleep 0.01; "
                          "done; kill $!; wait $!")
                .status,
            128 + SIGTERM);
  const Outcome silent = run(fftlift + " run true");
  EXPECT_EQ(silent.out + silent.err + silent.report, "");
}

TEST_F(Command, RunWorksInsideAndAroundMpirun) {
  if (run("mpirun --version | grep -q 'Open MPI'").status != 0) GTEST_SKIP() << "needs Open MPI";

  for (const std::string& command :
       {mpirun(3) + fftlift + " run ", fftlift + " run " + mpirun(3)}) {
    const Outcome outcome = run(command + plain + " >/dev/null && grep -l '^  \"gpu_calls\": " +
                                (has_device() ? "3" : "0") + ",' .report* | wc -l");
    EXPECT_EQ(outcome.out, "3\n") << outcome.err;
    EXPECT_EQ(outcome.report, "");
  }
}

TEST_F(Command, RunRefusesBadArgumentsBeforeTheProgramStarts) {
  EXPECT_TRUE(said_once(run(fftlift + " run no-such-program"), 127, "cannot run no-such-program"));
  EXPECT_TRUE(said_once(run(fftlift + " run /"), 126, "cannot run /"));
  for (const auto& [arguments, message] : {std::pair{"--route fast true", "expected auto, cpu"},
                                           {"--json no/such/file true", "cannot write the report"},
                                           {"--memory -- true", "lacks a value"},
                                           {"--json --verify true", "--json lacks a value"},
                                           {"--quick true", "unknown option"},
                                           {"--report", "no program"}}) {
    EXPECT_TRUE(said_once(run(fftlift + " run " + arguments), 1, message)) << arguments;
  }
}

TEST_F(Command, DoctorExaminesTheMachine) {
  const Outcome outcome = run(fftlift + " doctor");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_EQ(outcome.err + outcome.report, "");
  EXPECT_TRUE(has(outcome.out, "libfftw3f.so") && has(outcome.out, "pinning")) << outcome.out;
  EXPECT_TRUE(has(outcome.out, has_device() ? "passed: 60 transforms on the GPU" : "passed: 60"))
      << outcome.out;
  EXPECT_TRUE(!has_device() || has(outcome.out, "cuFFT"));

  const Outcome broken = examined("FFTLIFT_FFTW=. FFTLIFT_MEMORY=lots ", "");
  EXPECT_EQ(broken.status, 1);
  EXPECT_TRUE(has(broken.out, "cannot find the real FFTW") &&
              has(broken.out, "FFTLIFT_MEMORY=lots"))
      << broken.out;
}

// These drivers lack all but their first function, so the CUDA module cannot be loaded.
TEST_F(Command, DoctorSaysWhenAGpuIsThereButCannotBeUsed) {
  const auto with_driver = [&](const std::string& status) {
    return examined(compiled("cuInit() { return " + status + "; }", "-shared -fPIC") +
                        "mv made libcuda.so.1 && LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH ",
                    "");
  };
  const Outcome unusable = with_driver("0");
  EXPECT_EQ(unusable.status, 1);
  EXPECT_TRUE(has(unusable.out, "there is one, but fftlift cannot use it")) << unusable.out;
  const Outcome no_device = with_driver("100");
  EXPECT_EQ(no_device.status, 0) << no_device.out;
}

TEST_F(Command, DoctorTellsHowAProgramIsLinkedWithoutRunningIt) {
  const std::string ours = " -L" + program("lib") + " -lfftlift ";
  const std::string mkl =
      compiled("fftw_plan_dft_1d() {} DftiCommitDescriptor() {}", "-shared -fPIC") +
      "mv made libmkl_rt.so && ";
  const std::string by_mkl = "-L. -lmkl_rt -Wl,-rpath,'$ORIGIN'";
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {compiled(calls_fftw, "-lfftw3"), 0, "can reach it as it is"},
      {compiled(calls_fftw, "-Wl,--no-as-needed" + ours + "-lfftw3"), 0,
       "linked to fftlift already"},
      {compiled(calls_fftw, "-Wl,--no-as-needed -lfftw3" + ours), 1, "put -lfftlift first"},
      {compiled(calls_fftw, "-s -l:libfftw3.a -lm"), 1, "static FFTW"},
      {compiled(calls_fftw, "-s -static -lfftw3 -lm"), 1, "without -static"},
      {mkl + compiled(calls_fftw, by_mkl), 0, "ahead of MKL's libraries"},
      {mkl + compiled("main() { DftiCommitDescriptor(); }", by_mkl), 0,
       "-lfftlift_dfti -lfftlift ahead"},
      {mkl + compiled(calls_fftw, "-L. -lmkl_rt"), 1,
       "libmkl_rt.so, which the loader would not find"},
      {compiled(R"(DftiCommitDescriptor() {} main() { puts("MKL_DOMAIN_FFT"); })", ""), 1,
       "-lfftlift_dfti -lfftlift ahead of MKL's"},
      {compiled(R"(main() { puts("MKL_DOMAIN_FFT"); })", "-s"), 1, "static MKL"},
      {compiled(calls_fftw, "-shared -fPIC -l:libfftw3.a -lm"), 0, "only a part of FFTW"},
      {compiled(calls_fftw, "-shared -fPIC -l:libfftw3.a -lm -Wl,-Bsymbolic"), 1, "static FFTW"},
      {"cp $(cc -print-file-name=libfftw3.so) libfftw3.so.3 && " +
           compiled(calls_fftw, "-lfftw3 -Wl,-rpath,'$ORIGIN'") + "FFTLIFT_FFTW=/nowhere ",
       0, "libfftw3.so.3 stays"},
      {compiled("main() {}", ""), 1, "no call to FFTW"},
      {"echo '#!/bin/sh' >made && ", 0, "script"}};
  for (const auto& [preparation, status, message] : cases) {
    const Outcome outcome =
        examined(preparation, "./made; status=$?; [ -e ran ] || exit $status; exit 99");
    EXPECT_EQ(outcome.status, status) << preparation << outcome.err;
    EXPECT_TRUE(has(outcome.out, message)) << outcome.out;
  }
}

// The loader lists the libraries. It would run these, if it were asked less carefully.
TEST_F(Command, DoctorRunsNoConstructorResolverAuditorOrLoaderOfTheProgram) {
  const std::string library =
      compiled(
          "mark() { creat(\"ran\", 0600); } __attribute__((constructor)) void early() { mark(); }"
          " void* choose() { mark(); return mark; } void* fftw_plan_dft_1d() "
          "__attribute__((ifunc(\"choose\")));"
          " la_version(int version) { mark(); return version; }",
          "-shared -fPIC") +
      "mv made libmark.so && ";
  const std::string linked = "-L. -lmark -Wl,-rpath,'$ORIGIN' ";
  const std::string loader =
      compiled("main() { creat(\"ran\", 0600); }", "-static") + "mv made loader && ";
  const std::string own_loader =
      loader + compiled(calls_fftw, linked + "-Wl,--dynamic-linker,./loader");
  for (const auto& [preparation, message] :
       {std::pair{compiled(calls_fftw, linked) + "LD_WARN=1 LD_BIND_NOW=1 ",
                  "libmark.so is neither FFTW 3"},
        {compiled(calls_fftw, linked + "-Wl,--audit,./libmark.so"), "not examined"},
        {compiled(calls_fftw, linked + "-Wl,--depaudit,./libmark.so"), "not examined"},
        {own_loader, "libmark.so is neither FFTW 3"}}) {
    const Outcome outcome = examined(library + preparation, "./made; test ! -e ran");
    EXPECT_EQ(outcome.status, 0) << preparation << outcome.err;
    EXPECT_TRUE(has(outcome.out, message)) << outcome.out << outcome.err;
  }
}

TEST_F(Command, DoctorsLinkLineWorks) {
  const std::string line = "$(" + fftlift + " doctor " + plain +
                           R"x( | sed -n 's/.*relink with *\(.*\) in place of.*/\1/p'))x";
  EXPECT_EQ(
      run("eval \"set -- " + line + "\" && " + compiled("main() { fftw_cleanup(); }", "\"$@\"") +
          "LD_LIBRARY_PATH= ./made && test -e .report")
          .status,
      0);
}

TEST_F(Command, DoctorRecognisesAContactAndSaysWhatToAdd) {
  const std::string contact = "main() { puts(\" Panag: Outer Loop Diverges.\"); ";
  const Outcome alone = examined(compiled(contact + "}", ""));
  EXPECT_EQ(alone.status, 1);
  EXPECT_TRUE(has(alone.out, "without fftlift's solver")) << alone.out;
  EXPECT_TRUE(has(alone.out, "fftlift-contact.pc) ahead of MKL's libraries")) << alone.out;
  const Outcome linked = examined(compiled(contact + "fftlift_private_contact_case(); }",
                                           program("lib/libfftlift_solvers.so")));
  EXPECT_TRUE(has(linked.out, "linked to fftlift already")) << linked.out;
}

TEST_F(Command, TheBuildRefusesAReleaseOfContactThatItDoesNotKnow) {
  const auto checked = [](const std::string& preparation) {
    return run("mkdir -p src/obj/exe && " + preparation +
               " && cmake -DFFTLIFT_CONTACT_MODULES=$PWD/src/obj/exe -P " +
               program("tests/contact_release.cmake"));
  };
  const std::string built = "touch src/obj/exe/m_scontc.mod";
  EXPECT_TRUE(has(checked("true").err, "m_scontc.mod"));
  EXPECT_TRUE(has(checked(built).err, "FFTLIFT_CONTACT_SOURCES"));
  EXPECT_TRUE(has(checked(built + " && echo Revision: 2708 >src/VERSION").err, "2708"));
  EXPECT_EQ(checked(built + " && echo Revision: 2707 >src/VERSION").status, 0);
}

TEST_F(Command, DoctorGivesAClearErrorForADamagedFile) {
  EXPECT_TRUE(said_once(examined("", "nothing"), 1, "no program 'nothing'"));
  EXPECT_TRUE(said_once(examined("", "/tmp"), 1, "not a file"));
  EXPECT_TRUE(said_once(examined(": >made; "), 1, "not a program"));
  EXPECT_TRUE(said_once(examined("cp " + plain +
                                 " made; head -c 4 /dev/zero | dd of=made bs=1 seek=60 "
                                 "conv=notrunc status=none; "),
                        1, "table of sections has been removed"));
  EXPECT_TRUE(said_once(examined("head -c 3000 " + plain + " >made; "), 1, "damaged or cut short"));

  const Scratch scratch;
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    std::string bytes = read_file(build_path("tests/c_caller_threads"));
    for (int hit = 0; hit < 30; ++hit)
      bytes[bytes.size() - 1 - random() % 2000] = static_cast<char>(random());
    write_file(scratch.path("file"), bytes);
    EXPECT_LE(examined("FFTLIFT_FFTW=. ", scratch.path("file")).status, 1) << trial;
  }
}

}  // namespace
}  // namespace fftlift::test
