#include <algorithm>
#include <cmath>
#include <cstring>

#include "programs/expectations.hpp"

namespace fftlift::test {
namespace {

// A sphere on a plane, for which Hertz gives the answer.
class Contact : public testing::Test {
 protected:
  static constexpr int mx = 61;
  static constexpr int my = 67;
  static constexpr double spacing = 0.1;
  static constexpr double radius = 400;
  static constexpr double approach = 0.02;

  Contact() {
    for (int j = -my / 2; j <= my / 2; ++j) {
      for (int i = -mx / 2; i <= mx / 2; ++i) {
        gap.push_back((i * i + j * j) * spacing * spacing / (2 * radius));
      }
    }
  }

  std::string arguments(const std::string& load) const {
    write_file(scratch.path("gap"),
               {reinterpret_cast<const char*>(gap.data()), gap.size() * sizeof(double)});
    return " --grid 61 67 --spacing 0.1 --gap " + scratch.path("gap") + " --pressure " +
           scratch.path("pressure") + " " + load;
  }

  std::vector<double> pressure() const {
    const std::string bytes = read_file(scratch.path("pressure"));
    std::vector<double> values(bytes.size() / sizeof(double));
    std::memcpy(values.data(), bytes.data(), values.size() * sizeof(double));
    return values;
  }

  void expect_hertz(const Outcome& outcome, int least_calls = 50) const {
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const double area = M_PI * radius * approach;
    EXPECT_NEAR(outcome.printed("force") / force, 1, 1e-3);
    EXPECT_NEAR(outcome.printed("approach") / approach, 1, 1e-3);
    EXPECT_NEAR(outcome.printed("peak") / (1.5 * force / area), 1, 1e-3);
    EXPECT_NEAR(outcome.printed("elements") * spacing * spacing / area, 1, 2e-2);
    EXPECT_LE(outcome.printed("iterations"), 25);
    EXPECT_GE(outcome.reported(has_device() ? "gpu_calls" : "cpu_calls"), least_calls);
    EXPECT_EQ(outcome.reported(has_device() ? "cpu_calls" : "gpu_calls"), 0);
  }

  const double force = 4.0 / 3 * 82000 / (1 - 0.28) * std::sqrt(radius) * std::pow(approach, 1.5);
  const std::string relinked = program("examples/contact_relinked");
  const std::string on_fftw = program("examples/contact_fftw");
  const std::string resident = program("examples/contact_resident");
  const Scratch scratch;
  std::vector<double> gap;
};

TEST_F(Contact, GivenApproachMatchesHertzAndFftw) {
  const Outcome reference = run(on_fftw + arguments("--approach 0.02"));
  const std::vector<double> expected = pressure();
  ASSERT_EQ(expected.size(), gap.size());
  for (const std::string& command : {relinked, preloaded(on_fftw)}) {
    const Outcome outcome = run(command + arguments("--approach 0.02"));
    expect_hertz(outcome);
    EXPECT_EQ(outcome.printed("elements"), reference.printed("elements"));
    const std::vector<double> found = pressure();
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      ASSERT_NEAR(found[i], expected[i], 1e-9 * reference.printed("peak"));
    }
  }
}

TEST_F(Contact, GivenForceMatchesHertz) {
  expect_hertz(run(relinked + arguments("--force " + std::to_string(force))));
}

TEST_F(Contact, TheResidentSolverTakesTheSameArguments) {
  expect_hertz(run(resident + arguments("--approach 0.02")), 1);
  expect_hertz(run(resident + arguments("--force " + std::to_string(force))), 1);
  EXPECT_TRUE(said_once(run(resident + " --grid 9 9 --tolerance 1e-30"), 1, "did not converge"));
}

TEST_F(Contact, BothSolversAgreeOnTheRoughSurface) {
  const Outcome reference = run(on_fftw + " --rough --grid 64 48");
  const Outcome outcome = run(resident + " --rough --grid 64 48");
  EXPECT_NEAR(reference.printed("elements") / (64 * 48), 0.12, 0.06);
  EXPECT_EQ(outcome.printed("elements"), reference.printed("elements"));
  EXPECT_NEAR(outcome.printed("peak") / reference.printed("peak"), 1, 1e-6);
  EXPECT_TRUE(has(outcome.report_line(),
                  R"("transform": "contact", "precision": "double", "shape": [48, 64])"));
}

TEST_F(Contact, NoContactIsAnAnswer) {
  for (const char* load : {"--approach -1", "--force 0"}) {
    EXPECT_EQ(run(relinked + arguments(load)).printed("elements"), 0) << load;
  }
}

TEST_F(Contact, TheBuiltInCaseTakesAnyGridAndSeveralLoads) {
  const Outcome outcome =
      run(relinked + " --grid 40 45 --force 1e-3 5e4 --pressure " + scratch.path("pressure"));
  EXPECT_EQ(outcome.printed("elements"), 2) << outcome.out << outcome.err;
  EXPECT_EQ(pressure().size(), 2U * 40 * 45);
}

TEST_F(Contact, AHugeSolveIsRefusedUnderUlimit) {
  EXPECT_TRUE(said_once(
      run("ulimit -v 2000000; FFTLIFT_ROUTE=auto " + resident + " --grid 9000 9000 --force 1"), 1,
      "of host memory, but only"));
}

TEST_F(Contact, BadInputGetsAClearError) {
  const std::string good = arguments("--force 1");
  const std::vector<std::pair<std::string, std::string>> cases{
      {good + " --gap nowhere", "nowhere"},
      {good + " --grid 62 67", "has 32696 bytes, but a grid of 62 x 67 doubles needs 33232"},
      {good + " --grid 0 5", "whole numbers"},
      {good + " --spacing 0,1", "not \"0,1\""},
      {good + " --approach 1", "once"},
      {arguments(""), "--approach A or --force F"},
      {" --force", "lacks a value"},
      {" --frobnicate", "unknown option"}};
  for (const auto& [options, message] : cases) {
    EXPECT_TRUE(said_once(run(relinked + options), 1, message)) << options;
  }
  gap[2 * mx + 4] = std::nan("");
  EXPECT_TRUE(said_once(run(relinked + arguments("--force 1")), 1, "not finite at element (5, 3)"));
}

}  // namespace
}  // namespace fftlift::test
