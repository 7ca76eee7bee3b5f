#include "report/report.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "support/sample.hpp"

namespace fftlift::test {
namespace {

Summary two_problems() {
  Ledger ledger;
  Tally& large = ledger.tally_for(dense_problem(Kind::r2c, {648, 576}));
  large.count_plan();
  large.count_call(Reason::gpu_failed, 0.5);
  for (int call = 0; call < 3; ++call) large.count_call(Reason::large, 0.25);
  ledger.tally_for(dense_problem(Kind::c2c, {8}, 5)).count_call(Reason::small, 0.125);
  ledger.note("a \"quoted\"\nnote");
  return ledger.summary();
}

TEST(Report, JsonHasShapeCallsRouteReasonAndTime) {
  const auto json = nlohmann::json::parse(report_json(two_problems()));
  EXPECT_EQ(json["gpu_calls"].get<int>(), 3);
  EXPECT_EQ(json["cpu_calls"].get<int>(), 2);
  const auto& first = json["problems"][0];
  EXPECT_EQ(first["shape"].dump(), "[648,576]");
  EXPECT_EQ(first["calls"].get<int>(), 4);
  EXPECT_EQ(first["route"].get<std::string>(), "gpu");
  EXPECT_EQ(first["reason"].get<std::string>(), "large");
  EXPECT_EQ(first["seconds"].get<double>(), 1.25);
  EXPECT_EQ(first["routes"][1]["reason"].get<std::string>(), "gpu_failed");
  EXPECT_EQ(json["problems"][1]["batch"].get<int>(), 5);
}

TEST(Report, TableHasALineForEachRoute) {
  const std::string table = report_table(two_problems());
  for (const char* text : {"3 calls on the GPU", "648x576", "0.750000  large enough to gain",
                           "cpu    0.500000  the GPU failed", "c2c double forward"}) {
    EXPECT_NE(table.find(text), std::string::npos) << text << " is not in\n" << table;
  }
}

TEST(Report, StaysBoundedAndLosesNoCall) {
  Ledger ledger;
  for (int n = 1; n <= 3000; ++n) {
    ledger.tally_for(dense_problem(Kind::c2c, {n})).count_call(Reason::small, 0);
  }
  EXPECT_EQ(ledger.summary().rows.size(), Ledger::most_rows + 1);
  EXPECT_EQ(totals_of(ledger.summary()).cpu_calls, 3000U);
}

TEST(Report, EachReasonHasItsOwnName) {
  std::set<std::string> names;
  for (std::size_t r = 0; r < reason_count; ++r) names.insert(text_of(static_cast<Reason>(r)).name);
  EXPECT_EQ(names.size(), reason_count);
}

TEST(Report, ProcessesDoNotShareAFile) {
  EXPECT_EQ(report_file_name("%p/run-%p.json", 42, false), "42/run-42.json");
  EXPECT_EQ(report_file_name("run.json", 42, false), "run.json");
  EXPECT_EQ(report_file_name("run.json", 42, true), "run.json.42");
}

}  // namespace
}  // namespace fftlift::test
