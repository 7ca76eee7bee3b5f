#include "report/report.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/sample.hpp"

namespace fftlift::test {
namespace {

Summary two_problems() {
  Statistics statistics;
  Counters& large = statistics.counters_for(dense_problem(Kind::r2c, {648, 576}));
  large.count_plan();
  large.count_call({Processor::cpu, Reason::failed}, 0.5);
  for (int call = 0; call < 3; ++call) large.count_call({Processor::gpu, Reason::large}, 0.25);
  statistics.counters_for(dense_problem(Kind::c2c, {8}, 5))
      .count_call({Processor::cpu, Reason::small}, 0.125);
  statistics.note("a \"quoted\"\nnote");
  return statistics.summary();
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

TEST(Report, GivesTheShareAndTheTimeSavedWhereBothSidesWereTimed) {
  Statistics statistics;
  Counters& timed = statistics.counters_for(dense_problem(Kind::c2c, {512}));
  for (int call = 0; call < 5; ++call) timed.count_call({Processor::cpu, Reason::warming_up}, 0.5);
  for (int call = 0; call < 4; ++call) timed.count_call({Processor::gpu, Reason::faster}, 0.125);
  statistics.counters_for(dense_problem(Kind::c2c, {256}))
      .count_call({Processor::gpu, Reason::large}, 1);
  Summary summary = statistics.summary();
  summary.run_seconds = 16;
  const auto json = nlohmann::json::parse(report_json(summary));
  EXPECT_EQ(json["fft_share"].get<double>(), 0.25);
  EXPECT_EQ(json["saved_seconds"].get<double>(), 1.5);
  EXPECT_TRUE(json["problems"][1]["saved_seconds"].is_null());
  EXPECT_NE(report_table(summary).find("FFTs took 25.0 %"), std::string::npos);
}

TEST(Report, GivesAVerdictWhereTheProgramCouldRunAlone) {
  const auto report_on = [](Operation operation, std::optional<double> gained) {
    Statistics statistics;
    statistics.counters_for(dense_problem(Kind::r2c, {64, 48}), operation)
        .count_call({Processor::gpu, Reason::faster}, 1);
    Summary summary = statistics.summary();
    summary.run_seconds = 3;
    summary.gained_seconds = gained;
    return nlohmann::json::parse(report_json(summary));
  };
  const auto json = report_on(Operation::transform, 6);
  EXPECT_EQ(json["speedup"].get<double>(), 3);
  EXPECT_EQ(json["ceiling"].get<double>(), 4.5);
  EXPECT_TRUE(report_on(Operation::transform, std::nullopt)["ceiling"].is_null());
  EXPECT_TRUE(report_on(Operation{"contact"}, 0)["ceiling"].is_null());
}

// Returns a run of ten seconds that spent so many in one transform.
Summary run_with(double fft_seconds, double gained, Planning planning = {}) {
  Statistics statistics;
  Counters& counters = statistics.counters_for(dense_problem(Kind::c2c, {64, 48}));
  counters.count_plan(planning);
  counters.count_call({Processor::cpu, Reason::kernels}, fft_seconds);
  Summary summary = statistics.summary();
  summary.run_seconds = 10;
  summary.gained_seconds = gained;
  return summary;
}

TEST(Report, TheVerdictCountsTheEndOfTheGpu) {
  Summary summary = run_with(4, 3 - 2);
  summary.exit_seconds = 2;
  EXPECT_DOUBLE_EQ(verdict_on(summary).speedup, 13.0 / 12);
}

TEST(Report, ASolversTimeIsNoFft) {
  Summary summary = run_with(2, 2);
  Statistics statistics;
  statistics.counters_for(dense_problem(Kind::r2c, {64, 48}), Operation{"contact"})
      .count_call({Processor::cpu, Reason::small}, 5);
  summary.rows.push_back(statistics.summary().rows.at(0));
  EXPECT_DOUBLE_EQ(verdict_on(summary).ceiling, 12.0 / 8);
  EXPECT_NE(
      report_table(summary).find("FFTs took 20.0 % and planning 0.0 %, fftlift's solvers 50.0 %"),
      std::string::npos);
}

TEST(Report, RanksGainWhatTheSlowestDoAndUnrelatedJobsTheirMean) {
  const auto verdict = [](std::vector<Summary> processes, bool are_ranks) {
    for (std::size_t rank = 0; are_ranks && rank < processes.size(); ++rank)
      processes[rank].rank = static_cast<int>(rank);
    const Summary sum = sum_of(processes);
    EXPECT_EQ(sum.rows.size(), 1U);
    return verdict_on(sum).speedup;
  };
  const auto with_more_calls = [](Summary summary) {
    summary.rows.at(0).routes.at(0).calls = 9;
    return summary;
  };
  EXPECT_DOUBLE_EQ(verdict({run_with(4, 5), run_with(4, 6), run_with(4, 15)}, true), 1.6);
  EXPECT_DOUBLE_EQ(verdict({with_more_calls(run_with(4, 6)), run_with(0.1, 0)}, true), 1.6);
  EXPECT_DOUBLE_EQ(verdict({run_with(2, 6), with_more_calls(run_with(8, 0))}, true), 1.0);
  EXPECT_DOUBLE_EQ(verdict({run_with(2, 6), run_with(8, 0)}, false), 1.3);
}

TEST(Report, AdvisesEstimatingOnlyWhereItCannotBeSlower) {
  const auto advice = [](int rigour, double planning_seconds) {
    Summary summary = run_with(1, 0, {rigour, 1});
    summary.planning_seconds = planning_seconds;
    return advice_for(summary).at(0).text;
  };
  EXPECT_NE(advice(1, 8).find("FFTW_ESTIMATE"), std::string::npos);
  EXPECT_EQ(advice(1, 2).find("FFTW_ESTIMATE"), std::string::npos);
  EXPECT_NE(advice(0, 8).find("Keeping plans"), std::string::npos);
}

TEST(Report, AdvisesOnlyWhereItApplies) {
  const auto advice = [](Kind back, Reason reason, double run_seconds) {
    Statistics statistics;
    for (int call = 0; call < 50; ++call) {
      statistics.counters_for(dense_problem(Kind::r2c, {64, 48}))
          .count_call({Processor::cpu, reason}, 0.01);
      statistics.counters_for(dense_problem(back, {64, 48}))
          .count_call({Processor::cpu, reason}, 0.01);
    }
    Summary summary = statistics.summary();
    summary.run_seconds = run_seconds;
    const auto json = nlohmann::json::parse(report_json(summary));
    std::string names;
    for (const auto& item : json["advice"]) names += item["name"].get<std::string>();
    return names;
  };
  EXPECT_EQ(advice(Kind::c2c, Reason::absent, 2), "");
  EXPECT_EQ(advice(Kind::c2r, Reason::absent, 2), "convolution");
  EXPECT_EQ(advice(Kind::c2c, Reason::small, 2), "small_transforms");
  EXPECT_EQ(advice(Kind::c2c, Reason::small, 100), "few_ffts");
}

TEST(Report, StaysBoundedAndLosesNoCall) {
  Statistics statistics;
  for (int n = 1; n <= 3000; ++n) {
    statistics.counters_for(dense_problem(Kind::c2c, {n}))
        .count_call({Processor::cpu, Reason::small}, 0);
  }
  EXPECT_EQ(statistics.summary().rows.size(), Statistics::most_rows + 1);
  EXPECT_EQ(totals_of(statistics.summary()).cpu_calls, 3000U);
}

// Programs read these, so none may change.
TEST(Report, EachReasonHasItsReleasedName) {
  std::string names;
  for (std::size_t r = 0; r < reason_count; ++r) {
    const std::string on_gpu = text_of({Processor::gpu, static_cast<Reason>(r)}).name;
    const std::string on_cpu = text_of({Processor::cpu, static_cast<Reason>(r)}).name;
    names.append(on_gpu).append(on_cpu != on_gpu ? "/" + on_cpu : "").append(" ");
  }
  EXPECT_EQ(names,
            "gpu_requested/cpu_requested large small warming_up gpu_starting gpu_faster/cpu_faster "
            "gpu_trial/cpu_trial device_arrays gpu_busy cores_busy idle_cores cpu_kernels fftw3 "
            "no_arithmetic high_rank overlap "
            "foreign_plan may_trap no_gpu "
            "over_memory_cap out_of_memory gpu_failed forked exiting ");
}

TEST(Report, ProcessesDoNotShareAFile) {
  Settings job;
  EXPECT_EQ(report_file_name("%p/run-%p.json", 42, job, false), "42/run-42.json");
  EXPECT_EQ(report_file_name("run.json", 42, job, false), "run.json");
  EXPECT_EQ(report_file_name("run.json", 42, job, true), "run.json.42");
  EXPECT_EQ(report_file_name("/dev/stdout", 42, job, true), "/dev/stdout");
  job.rank = 3;
  job.ranks = job.local_ranks = 4;
  EXPECT_EQ(report_file_name("run.json", 42, job, false), "run.json.42");
  EXPECT_EQ(report_file_name("run-%r.json", 42, job, false), "run-3.json");
  job.local_ranks = 1;
  EXPECT_EQ(report_file_name("run.json", 42, job, false), "run.json.3");
  EXPECT_EQ(report_file_name("run-%p.json", 42, job, false), "run-42.json.3");
}

TEST(Report, AnyBytesMakeValidJson) {
  const auto parsed = [](const std::string& text) {
    Summary summary;
    summary.notes = {text};
    return nlohmann::json::parse(report_json(summary)).at("notes").at(0).get<std::string>();
  };
  EXPECT_EQ(parsed("M\u00fcller \"\\ \u20ac \U0001d53d"), "M\u00fcller \"\\ \u20ac \U0001d53d");
  EXPECT_EQ(parsed("M\xfcller"), "M\ufffdller");
}

}  // namespace
}  // namespace fftlift::test
