// `fftlift report`, the summary of a machine's ranks, and the report of a job that is killed.
#include <csignal>
#include <nlohmann/json.hpp>

#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

class JobReport : public testing::Test {
 protected:
  void SetUp() override {
    if (backend() == Backend::stand_in) GTEST_SKIP() << "the command uses the real library";
  }

  static long count(const std::string& text, const std::string& part) {
    long found = 0;
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
    return found;
  }

  // This shell is the launcher of three ranks, none of which begins until all have been started.
  // The pipe stays open until the summary is there, whoever writes it.
  std::string on_three_ranks(const std::string& command) const {
    return run("mkdir t; { for rank in 0 1 2; do TMPDIR=$PWD/t MPI_LOCALNRANKS=3 PMI_SIZE=3 "
               "MPI_LOCALRANKID=$rank PMI_RANK=$rank " +
               fftlift +
               " run --report -- bash -c 'touch up$PMI_RANK; until [ -e up0 -a -e up1 -a -e up2 ]; "
               "do sleep 0.01; done; " +
               command + "' & done; wait; } 2>&1 | cat; ls t")
        .out;
  }

  const std::string fftlift = program("bin/fftlift");
  const std::string loop = build_path("tests/loop");
};

TEST_F(JobReport, RanksEndWithOneSummaryHoweverTheyEnd) {
  for (const char* const ending : {"", "; true", "; kill -9 $$"}) {
    const std::string text = on_three_ranks(loop + " 48 64 5" + ending);
    EXPECT_EQ(count(text, "calls on the GPU"), 1) << text;
    EXPECT_TRUE(has(text, "summed over 3 processes")) << text;
    EXPECT_TRUE(has(text, has_device() ? "30 calls on the GPU" : "30 on the CPU")) << text;
    EXPECT_FALSE(has(text, "fftlift-job")) << text;
  }
  EXPECT_EQ(count(on_three_ranks("true"), "no FFT call reached fftlift"), 1);
}

TEST_F(JobReport, TheLaunchersTimeCountsButAScriptsDoesNot) {
  const std::string rank = fftlift + " run " + loop + " 48 64 5";
  const auto launch_seconds = [](const std::string& command) {
    return nlohmann::json::parse(run(command + "; true").report).at("launch_seconds").get<double>();
  };
  EXPECT_GT(launch_seconds("sleep 0.1; MPI_LOCALRANKID=0 " + rank), 0.05);
  EXPECT_EQ(launch_seconds("MPI_LOCALRANKID=0 bash -c \"sleep 0.1; " + rank + "; true\""), 0);
  EXPECT_EQ(launch_seconds("sleep 0.1; " + rank), 0);
}

TEST_F(JobReport, TheTableOfOneFileIsThatOfItsProcess) {
  for (const std::string& command :
       {loop + " 48 64 5", program("tests/c_caller_threads"), program("tests/released_source")}) {
    const auto rows_of = [&](const std::string& making) {
      // The seconds are cut out, since they differ from run to run.
      return run("FFTLIFT_ROUTE=cpu; " + making + " | grep -E '^(c2|r2|con|five|aco|pat)' | " +
                 "sed -E 's/[0-9]+\\.[0-9]+//g; s/ +/ /g' | sort")
          .out;
    };
    const std::string direct = rows_of(fftlift + " run --report " + command + " 2>&1 >/dev/null");
    EXPECT_TRUE(has(direct, "double")) << command;
    EXPECT_EQ(
        rows_of(fftlift + " run --json r " + command + " >/dev/null; " + fftlift + " report r"),
        direct);
  }
}

TEST_F(JobReport, FilesMayBeJoinedOrSavedByAnEditorOrOfTheLastRelease) {
  const Outcome made = run(fftlift + " run " + loop + " 48 64 5");
  auto older = nlohmann::json::parse(made.report);
  for (const char* const key :
       {"launch_seconds", "exit_seconds", "solver_seconds", "unmeasured_plans", "complete",
        "core_limit", "verifies", "new_array_calls"})
    ASSERT_EQ(older.erase(key), 1U) << key;
  for (auto& row : older["problems"]) {
    for (const char* const key : {"in_strides", "out_strides", "batch_shape", "batch_in_strides",
                                  "batch_out_strides", "new_array_calls"})
      ASSERT_EQ(row.erase(key), 1U) << key;
  }
  const Scratch files;
  write_file(files.path("joined"), made.report + "\n" + made.report);
  write_file(files.path("older"), "\xef\xbb\xbf" + older.dump(2) + "\r\n");
  const Outcome sum = run(fftlift + " report " + files.folder() + "/*");
  EXPECT_TRUE(has(sum.out, "summed over 3 processes")) << sum.err;
  EXPECT_TRUE(has(sum.out, "64,1 to 33,1")) << sum.out;
}

TEST_F(JobReport, ABadFileIsNamed) {
  const std::string report = " > bad; " + fftlift + " report bad";
  for (const char* const making : {"true", "echo hello", "echo '{\"gpu_calls\": 1}'",
                                   "echo '[1, 2]'", "head -c 100000 /dev/zero | tr '\\0' '['"})
    EXPECT_TRUE(said_once(run(making + report), 1, "bad is not a JSON report")) << making;
  EXPECT_TRUE(said_once(run(fftlift + " report absent"), 1, "cannot read absent"));
  EXPECT_TRUE(said_once(run(fftlift + " report ."), 1, "Is a directory"));
  EXPECT_TRUE(said_once(run(fftlift + " report /dev/zero"), 1, "more than 64 MiB"));
  EXPECT_TRUE(said_once(run(fftlift + " report"), 1, "no file is named"));
}

TEST_F(JobReport, AJobThatIsKilledLeavesItsCallsSoFar) {
  const Outcome killed = run(
      "FFTLIFT_ROUTE=cpu " + fftlift + " run " + loop +
      " 48 64 2000000000 & for wait in $(seq 3000); do grep -qs '\"cpu_calls\": [0-9][0-9][0-9]' "
      ".report && break; sleep 0.01; done; kill -9 $!; wait $!; echo $?; " +
      fftlift + " report .report; ls -A");
  EXPECT_EQ(killed.printed(""), 128 + SIGKILL);
  EXPECT_GE(killed.reported("cpu_calls"), 100);
  EXPECT_TRUE(has(killed.out, "had not ended by itself")) << killed.out << killed.err;
  EXPECT_FALSE(has(killed.out, ".report."));
}

TEST_F(JobReport, AdviceNamesWhatKeepsTheProcessOnOneCore) {
  if (run("[ $(nproc) -ge 2 ]").status != 0) GTEST_SKIP() << "needs two cores";
  const auto advice = [&](const std::string& setting) {
    return run("FFTLIFT_ROUTE=auto " + setting + " " + fftlift + " run --json /dev/stdout " + loop +
               " 256 256 200")
        .out;
  };
  const std::string one_core = "taskset -c $(taskset -cp $$ | sed 's/.*[ ,-]//')";
  const std::string bound = advice(one_core);
  EXPECT_TRUE(has(bound, "--bind-to none") && !has(bound, "FFTLIFT_THREADS")) << bound;
  EXPECT_TRUE(has(advice("OMP_NUM_THREADS=1"), "FFTLIFT_THREADS"));
  const std::string full = advice("MPI_LOCALNRANKS=1000 " + one_core);
  EXPECT_TRUE(has(full, "advice") && !has(full, "one_core")) << full;
}

}  // namespace
}  // namespace fftlift::test
