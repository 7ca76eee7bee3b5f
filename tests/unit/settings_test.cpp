#include "base/settings.hpp"

#include <gtest/gtest.h>

#include <map>

#include "base/cores.hpp"
#include "base/numbers.hpp"
#include "device/device.hpp"

namespace fftlift::test {
namespace {

struct Parsed {
  explicit Parsed(const std::map<std::string, std::string>& variables)
      : settings(parse_settings(
            [&](const char* name) {
              return variables.count(name) != 0 ? variables.at(name).c_str() : nullptr;
            },
            complaints)) {}

  std::vector<std::string> complaints;
  Settings settings;
};

Parsed parse(const char* name, const char* value) {
  return Parsed(std::map<std::string, std::string>{{name, value}});
}

TEST(Settings, AnEmptyValueIsTheDefault) {
  const Parsed parsed({{"FFTLIFT_ROUTE", ""}, {"FFTLIFT_REPORT", "0"}, {"FFTLIFT_MEMORY", " "}});
  EXPECT_EQ(parsed.settings.route, RouteMode::automatic);
  EXPECT_FALSE(parsed.settings.reporting());
  EXPECT_TRUE(parsed.complaints.empty());
}

TEST(Settings, CaseAndBlanksDoNotMatter) {
  EXPECT_EQ(parse("FFTLIFT_ROUTE", " GPU\r").settings.route, RouteMode::gpu);
  EXPECT_TRUE(parse("FFTLIFT_REPORT", "Yes").settings.report_table);
  EXPECT_EQ(parse("FFTLIFT_REPORT", "Run.json").settings.report_file, "Run.json");
}

TEST(Settings, SizesTakeUnits) {
  for (const char* text : {"1536M", "1.5G", "1.5 GiB", "1536mb", "1572864K", "1610612736"}) {
    EXPECT_EQ(parse("FFTLIFT_MEMORY", text).settings.memory_cap, 1536 * mebibyte) << text;
  }
}

TEST(Settings, EachBadValueGetsOneComplaintThatQuotesIt) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"FFTLIFT_ROUTE", "fast"}, {"FFTLIFT_MEMORY", "512"}, {"FFTLIFT_MEMORY", "1,5G"},
      {"FFTLIFT_MEMORY", "-1G"}, {"FFTLIFT_MEMORY", "2Gx"}, {"FFTLIFT_THREADS", "0"},
      {"FFTLIFT_THREADS", "4x"}, {"FFTLIFT_DEVICE", "-1"},  {"FFTLIFT_DEVICE", "99999999999"}};
  for (const auto& [name, value] : cases) {
    const Parsed parsed = parse(name, value);
    ASSERT_EQ(parsed.complaints.size(), 1U) << value;
    EXPECT_NE(parsed.complaints[0].find(std::string(name) + "=" + value), std::string::npos);
  }
}

TEST(Settings, TheLauncherGivesTheLocalRank) {
  const Parsed slurm({{"SLURM_LOCALID", "3"}, {"SLURM_STEP_TASKS_PER_NODE", "4(x2),3"}});
  EXPECT_EQ(slurm.settings.local_rank, 3);
  EXPECT_EQ(slurm.settings.local_ranks, 4);
  const Parsed cray({{"PMI_LOCAL_RANK", "2"}, {"PMI_LOCAL_SIZE", "8"}, {"PMI_RANK", "10"}});
  EXPECT_EQ(cray.settings.local_rank, 2);
  EXPECT_EQ(cray.settings.local_ranks, 8);
  EXPECT_EQ(cray.settings.rank, 10);
}

TEST(Settings, SlurmsCountIsThatOfThisNode) {
  const auto ranks_on = [](const char* node, const char* list) {
    return Parsed({{"SLURM_NODEID", node}, {"SLURM_STEP_TASKS_PER_NODE", list}})
        .settings.local_ranks;
  };
  EXPECT_EQ(ranks_on("0", "1,16"), 1);
  EXPECT_EQ(ranks_on("1", "1,16"), 16);
  EXPECT_EQ(ranks_on("2", "4(x3),3(x2),7"), 4);
  EXPECT_EQ(ranks_on("3", "4(x3),3(x2),7"), 3);
  EXPECT_EQ(ranks_on("5", "4(x3),3(x2),7"), 7);
  EXPECT_EQ(ranks_on("9", "nonsense"), 1);
}

TEST(Settings, WordsThatMeanATableNameNoFile) {
  for (const char* const word : {"stderr", "y", "Y", "table", "STDOUT"}) {
    const Settings settings = parse("FFTLIFT_REPORT", word).settings;
    EXPECT_TRUE(settings.report_table && settings.report_file.empty()) << word;
  }
  EXPECT_FALSE(parse("FFTLIFT_REPORT", "n").settings.reporting());
}

TEST(Settings, OnlyMistypedNamesAreUnknown) {
  for (const char* const name : {"FFTLIFT_REPORTS", "fftlift_report", "FFTLIFT_"})
    EXPECT_TRUE(is_unknown_setting(name)) << name;
  for (const char* const name : {"FFTLIFT_PIN", "FFTLIFT_FFTW", "fftlift_DIR", "FFTLIFT", "PATH"})
    EXPECT_FALSE(is_unknown_setting(name)) << name;
}

TEST(Cores, RanksShareTheMachine) { EXPECT_EQ(usable_cores(100000), 1); }

TEST(Settings, RanksAreDealtOutOverSeveralGpus) {
  std::string dealt;
  for (int rank = 0; rank < 6; ++rank)
    dealt += std::to_string(DeviceChoice{{}, rank}.index_among(4));
  EXPECT_EQ(dealt, "012301");
  EXPECT_EQ((DeviceChoice{2, 5}.index_among(4)), 2);
}

}  // namespace
}  // namespace fftlift::test
