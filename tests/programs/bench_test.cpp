#include <nlohmann/json.hpp>

#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

std::string bench(const std::string& arguments) {
  return program("bin/fftlift") + " bench --seconds 0.002 --plan-seconds 0.01 " + arguments;
}

TEST(Bench, MeasuresAndChecksTheCasesNamed) {
  if (backend() == Backend::stand_in) GTEST_SKIP() << "the command uses the real library";
  const Scratch scratch;
  const Outcome outcome =
      run(bench("--json " + scratch.path("json") + " --csv " + scratch.path("csv") +
                " 24x20:faults c2r:9x7:single:replan c2c:64:batch=3:inplace:fresh"
                " rodft00,dht:9x8:inplace"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(has(outcome.out, "Every result was checked")) << outcome.out;
  EXPECT_TRUE(has(outcome.err, "[2/4] c2r:9x7:single:replan"));
  EXPECT_TRUE(has(read_file(scratch.path("csv")), "\n24x20:faults,"));

  const auto cases = nlohmann::json::parse(read_file(scratch.path("json")))["cases"];
  ASSERT_EQ(cases.size(), 4U);
  for (const auto& row : cases) {
    EXPECT_GT(row["fftlift"]["seconds"].get<double>(), 0);
    EXPECT_LT(row["fftlift"]["error"].get<double>(), 1e-6);
    EXPECT_EQ(row["gpu_share"].get<double>(), has_device() ? 1 : 0);
    EXPECT_TRUE(!has_device() || row["floor"].is_object());
  }
}

TEST(Bench, ComparesOneCoreWithRivalsThatHaveFftwsInterface) {
  if (backend() != Backend::cpu) GTEST_SKIP() << "needs no device";
  const Scratch scratch;
  const Outcome outcome = run(bench("--json " + scratch.path("json") +
                                    " --rival other=libfftw3f.so.3,libfftw3.so.3 core:c2r:24x20"
                                    " core:r2hc:12:batch=40:columns=20:inplace:single"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(has(outcome.out, "vs other") && has(outcome.out, "geometric mean")) << outcome.out;
  const auto cases = nlohmann::json::parse(read_file(scratch.path("json")))["cases"];
  ASSERT_EQ(cases.size(), 2U);
  for (const auto& row : cases) {
    for (const char* const key : {"fftlift", "fftw", "fftw_estimated", "rival_other"})
      EXPECT_LT(row[key]["error"].get<double>(), 1e-6) << key;
  }
  EXPECT_TRUE(has(run(bench("--rival x=/no/such.so core:8x8")).err, "cannot load the rival x"));
  EXPECT_TRUE(has(run(bench("core:8:batch=9:columns=2")).err, "a batch that N divides"));
}

TEST(Bench, MeasuresAndChecksTheOtherFamilies) {
  if (backend() == Backend::stand_in) GTEST_SKIP() << "the command uses the real library";
  const Scratch scratch;
  const Outcome outcome = run(
      bench("--json " + scratch.path("json") +
            " conv:20x15 conv:6x5x4:single:periodic contact:24x20 rough:32x40 dfti:c2r:20x18:fresh"
            " rrb:30x20 diagonal:9x8:single jacobi:20x30 acoustics:20x30"
            " steady:12x15 shift:9x8 steady:7x8:batch=5:warm"));
  ASSERT_EQ(outcome.status, 0) << outcome.err << outcome.out;
  const auto cases = nlohmann::json::parse(read_file(scratch.path("json")))["cases"];
  ASSERT_EQ(cases.size(), 12U);
  EXPECT_LT(cases[5]["row_sum_error"].get<double>(), 1e-12);
  for (const auto& row : cases) {
    EXPECT_LT(row["fftlift"]["error"].get<double>(), 1e-5);
    EXPECT_EQ(row["gpu_share"].get<double>(), has_device() ? 1 : 0);
  }
  EXPECT_EQ(cases[0]["cufft_on_device"].is_object(), has_device());
  EXPECT_EQ(cases[2]["contact_fftw"].is_object(),
            !read_file(build_path("examples/contact_fftw")).empty());
}

TEST(Bench, BadArgumentsGetAClearError) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"64x", "'' is not a number"},
      {"0x4", "'0' is not a number"},
      {"c2c", "no shape"},
      {"2x2x2x2", "at most 3"},
      {"8:quad", "unknown word 'quad'"},
      {"dht,dht:8", "one r2r kind for each size"},
      {"contact:8", "two sizes"},
      {"steady:8x8:warm", "batch of patches"},
      {"conv:8:batch=2", "for transforms"},
      {"99999x99999", "2^31"},
      {"--seconds soon", "not 'soon'"},
      {"--json", "lacks a value"},
      {"--fast", "unknown option"},
      {"--csv no/such/folder 8", "cannot write"}};
  for (const auto& [arguments, message] : cases) {
    EXPECT_TRUE(said_once(run(bench(arguments)), 1, message)) << arguments;
  }
}

}  // namespace
}  // namespace fftlift::test
