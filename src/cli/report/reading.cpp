#include "cli/report/reading.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <utility>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace fftlift::cli {
namespace {

using Json = nlohmann::json;

// A report has about a megabyte at most, and a file may hold those of many ranks.
constexpr std::size_t most_file_bytes = 64 * mebibyte;

// The first of `count` values of an enumeration that has this name.
template <class Enum, class NameOf>
std::optional<Enum> named(const std::string& name, std::size_t count, NameOf name_of_value) {
  for (std::size_t value = 0; value < count; ++value) {
    if (name == name_of_value(static_cast<Enum>(value))) return static_cast<Enum>(value);
  }
  return std::nullopt;
}

template <class Enum, class Names>
std::optional<Enum> named(const std::string& name, const Names& names) {
  return named<Enum>(name, names.size(),
                     [&](Enum value) { return names.at(static_cast<std::size_t>(value)); });
}

template <class Enum>
std::optional<Enum> named(const std::string& name, Enum last) {
  return named<Enum>(name, static_cast<std::size_t>(last) + 1,
                     [](Enum value) { return name_of(value); });
}

template <class Value>
Value known(const std::optional<Value>& value, const std::string& name) {
  if (!value) throw Error("'" + name + "' is unknown to this release");
  return *value;
}

std::vector<Dim> dims_of(const Json& sizes, const Json& in, const Json& out) {
  std::vector<Dim> dims;
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    const auto stride = [&](const Json& list) { return list.empty() ? 0 : list.at(d).get<long>(); };
    dims.push_back({sizes.at(d).get<long>(), stride(in), stride(out)});
    if (dims.back().n < 0) throw Error("a size is negative");
  }
  return dims;
}

Problem problem_of(const Json& row, Kind kind) {
  if (!row.contains("shape")) return {};
  const auto list = [&](const char* key) { return row.value(key, Json::array()); };
  const auto precision = row.at("precision").get<std::string>();
  Problem problem{precision == name_of(Precision::f64) ? Precision::f64 : Precision::f32, kind,
                  row.value("direction", "") == "backward" ? backward_sign : forward_sign};
  problem.dims = dims_of(row.at("shape"), list("in_strides"), list("out_strides"));
  problem.batch = dims_of(row.value("batch_shape", Json::array({row.at("batch")})),
                          list("batch_in_strides"), list("batch_out_strides"));
  for (const std::string& name : list("kinds").get<std::vector<std::string>>())
    problem.r2r_kinds.push_back(static_cast<int>(known(named(name, R2r::rodft11), name)));
  problem.split = kind != Kind::r2r && !row.contains("direction");
  problem.in_place = row.at("in_place").get<bool>();
  return problem;
}

Summary::Calls calls_of(const Json& route) {
  const Processor processor = route.at("route") == "gpu" ? Processor::gpu : Processor::cpu;
  const auto name = route.at("reason").get<std::string>();
  const auto reason = named<Reason>(name, reason_count, [&](Reason each) {
    return text_of({processor, each}).name;
  });
  return {{processor, known(reason, name)},
          route.at("calls").get<std::uint64_t>(),
          route.at("seconds").get<double>()};
}

Summary::Row row_of(const Json& json) {
  const auto count = [&](const char* key) { return json.value(key, std::uint64_t{0}); };
  Summary::Row row;
  static_cast<Figures&>(row) = {
      count("pinned_calls"), count("new_array_calls"),        count("verified_calls"),
      count("wrong_calls"),  json.value("copy_seconds", 0.0), json.value("transform_seconds", 0.0)};
  const auto subject = json.at("transform").get<std::string>();
  if (const auto kind = named(subject, Kind::r2r)) {
    row.problem = problem_of(json, *kind);
  } else if (subject != "others") {
    static std::set<std::string> names;
    row.operation = {names.insert(subject).first->c_str(), json.contains("shape")};
    row.problem = problem_of(json, Kind::r2c);
  }
  row.plans = count("plans");
  row.worst_error = json.value("worst_error", 0.0);
  row.planning = {named<int>(json.value("planner_flag", ""), rigour_names).value_or(-1),
                  json.value("library_threads", 1)};
  for (const Json& route : json.at("routes")) row.routes.push_back(calls_of(route));
  return row;
}

Handover handover_of(const Json& json) {
  return {json.at("work").get<std::string>(),
          json.at("reason").is_null() ? "" : json.at("reason").get<std::string>(),
          json.at("count").get<std::uint64_t>(),
          json.at("seconds").get<double>(),
          json.at("verified").get<std::uint64_t>(),
          json.at("wrong").get<std::uint64_t>(),
          json.at("worst_error").get<double>()};
}

Summary summary_of(const Json& json) {
  Summary summary;
  summary.route_mode = json.at("route_mode").get<std::string>();
  if (!json.at("device").is_null()) summary.device = json.at("device").get<std::string>();
  summary.notes = json.at("notes").get<std::vector<std::string>>();
  for (const Json& row : json.at("problems")) summary.rows.push_back(row_of(row));
  for (const Json& handover : json.value("handovers", Json::array()))
    summary.handovers.push_back(handover_of(handover));
  summary.run_seconds = json.at("run_seconds").get<double>();
  summary.planning_seconds = json.at("planning_seconds").get<double>();
  summary.exchange_seconds = json.value("exchange_seconds", 0.0);
  summary.launch_seconds = json.value("launch_seconds", 0.0);
  summary.exit_seconds = json.value("exit_seconds", 0.0);
  summary.threads = json.value("threads", 1);
  summary.most_threads = json.value("most_threads", 1);
  summary.verifies = json.value("verifies", totals_of(summary).verified_calls > 0);
  if (const auto gained = json.find("gained_seconds"); gained != json.end() && !gained->is_null())
    summary.gained_seconds = gained->get<double>();
  summary.unmeasured_plans = json.value("unmeasured_plans", std::uint64_t{0});
  summary.core_limit =
      named<CoreLimit>(json.value("core_limit", ""), core_limit_names).value_or(CoreLimit::none);
  summary.rank = json.value("rank", 0);
  summary.is_complete = json.value("complete", true);
  return summary;
}

std::string contents_of(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "r"),
                                                             std::fclose);
  std::string text;
  std::vector<char> piece(64 * kibibyte);
  while (file && text.size() <= most_file_bytes && std::feof(file.get()) == 0 &&
         std::ferror(file.get()) == 0)
    text.append(piece.data(), std::fread(piece.data(), 1, piece.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0)
    throw Error("cannot read " + path + ": " + std::strerror(errno));
  if (text.size() > most_file_bytes)
    throw Error(path + " has more than 64 MiB, which no report has");
  return text;
}

}  // namespace

std::vector<Summary> read_reports(const std::string& path) {
  std::istringstream text(contents_of(path));
  // Copying a value takes stack for each level, and a report has five.
  const auto refuse_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > 16) throw Error("it is nested too deeply");
    return true;
  };
  std::vector<Summary> summaries;
  try {
    // The reports of ranks that wrote to one stream follow each other. Within a report, a comma
    // stands between any two objects.
    std::string report;
    for (std::string line; std::getline(text, line);) {
      const std::size_t last = line[0] == '{' ? report.find_last_not_of(" \t\r\n") : report.size();
      if (last < report.size() && report[last] == '}')
        summaries.push_back(summary_of(Json::parse(std::exchange(report, ""), refuse_depth)));
      report.append(line).push_back('\n');
    }
    summaries.push_back(summary_of(Json::parse(report, refuse_depth)));
  } catch (const std::exception& error) {
    throw Error(path + " is not a JSON report of fftlift: " + error.what());
  }
  return summaries;
}

}  // namespace fftlift::cli
