#include "report/report.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace fftlift {
namespace {

constexpr std::size_t most_table_problems = 40;

const char* route_name(Reason reason) { return means_gpu(reason) ? "gpu" : "cpu"; }

std::vector<std::string> sizes_of(const Problem& problem) {
  std::vector<std::string> sizes;
  for (const Dim& dim : problem.dims) sizes.push_back(std::to_string(dim.n));
  return sizes;
}

const char* direction_of(const Problem& problem) {
  return problem.sign == forward_sign ? "forward" : "backward";
}

const char* subject_of(const Summary::Row& row) {
  if (!row.problem) return "others";
  if (row.operation == Operation::transform) return name_of(row.problem->kind);
  return row.operation == Operation::convolution ? "convolution" : "contact";
}

std::vector<std::string> problem_cells(const Summary::Row& row) {
  const std::string plans = std::to_string(row.plans);
  if (!row.problem) return {subject_of(row), "", "", plans};
  const Problem& problem = *row.problem;
  std::vector<std::string> words{subject_of(row), name_of(problem.precision)};
  if (problem.kind == Kind::c2c && !problem.split) words.emplace_back(direction_of(problem));
  if (problem.in_place) words.emplace_back("in-place");
  return {join(words, " "), problem.dims.empty() ? "1" : join(sizes_of(problem), "x"),
          std::to_string(count_of(problem.batch)), plans};
}

void add_table_rows(const Summary::Row& row, std::vector<std::vector<std::string>>& table) {
  std::vector<std::string> lead = problem_cells(row);
  if (row.routes.empty()) {
    lead.emplace_back("0");
    table.push_back(lead);
  }
  for (const auto& route : row.routes) {
    auto& cells = table.emplace_back(lead);
    cells.insert(cells.end(), {std::to_string(route.calls), route_name(route.reason),
                               with_decimals(route.seconds, 6), text_of(route.reason).explanation});
    lead.assign(lead.size(), "");
  }
}

void add_totals(JsonObject& object, const Totals& totals) {
  object.add("gpu_calls", totals.gpu_calls)
      .add("cpu_calls", totals.cpu_calls)
      .add("pinned_calls", totals.pinned_calls)
      .add("gpu_seconds", totals.gpu_seconds)
      .add("cpu_seconds", totals.cpu_seconds);
}

std::string row_json(const Summary::Row& row) {
  JsonObject object;
  object.add("transform", subject_of(row));
  if (row.problem) {
    const Problem& problem = *row.problem;
    object.add("precision", name_of(problem.precision))
        .raw("shape", json_list(sizes_of(problem)))
        .add("batch", count_of(problem.batch))
        .add("in_place", problem.in_place);
    if (row.operation == Operation::transform && problem.kind != Kind::r2r && !problem.split) {
      object.add("direction", direction_of(problem));
    }
  }
  const Totals totals = totals_of(row);
  object.add("plans", row.plans).add("calls", totals.calls()).add("seconds", totals.seconds());
  add_totals(object, totals);
  if (!row.routes.empty()) {
    const Reason usual = row.routes.front().reason;
    object.add("route", route_name(usual)).add("reason", text_of(usual).name);
  }
  std::vector<std::string> routes;
  for (const auto& route : row.routes) {
    routes.push_back(JsonObject()
                         .add("route", route_name(route.reason))
                         .add("reason", text_of(route.reason).name)
                         .add("calls", route.calls)
                         .add("seconds", route.seconds)
                         .text());
  }
  return object.raw("routes", json_list(routes)).text();
}

}  // namespace

std::string report_table(const Summary& summary) {
  const Totals totals = totals_of(summary);
  std::string text = "fftlift: " + std::to_string(totals.gpu_calls) + " calls on the GPU (" +
                     with_decimals(totals.gpu_seconds, 3) + " s), " +
                     std::to_string(totals.cpu_calls) + " on the CPU (" +
                     with_decimals(totals.cpu_seconds, 3) + " s); route " + summary.route_mode;
  if (!summary.device.empty()) text += "; " + summary.device;
  text += "\n";

  std::vector<std::vector<std::string>> table{
      {"transform", "shape", "batch", "plans", "calls", "route", "seconds", "reason"}};
  const std::size_t shown = std::min(summary.rows.size(), most_table_problems);
  for (std::size_t r = 0; r < shown; ++r) add_table_rows(summary.rows[r], table);
  if (shown > 0) text += align_columns(table, "llrrrlrl");
  if (shown < summary.rows.size()) {
    text += "and " + std::to_string(summary.rows.size() - shown) +
            " problems that took less time; FFTLIFT_REPORT=FILE lists them\n";
  }
  if (totals.gpu_calls > 0) {
    text +=
        std::to_string(totals.pinned_calls) + " GPU calls used the program's own arrays, pinned; " +
        std::to_string(totals.gpu_calls - totals.pinned_calls) + " were staged through buffers\n";
  }
  for (const std::string& note : summary.notes) text += "note: " + note + "\n";
  return text;
}

std::string report_json(const Summary& summary) {
  std::vector<std::string> notes;
  for (const std::string& note : summary.notes) notes.push_back(json_string(note));
  std::vector<std::string> rows;
  for (const auto& row : summary.rows) rows.push_back(row_json(row));

  JsonObject object;
  add_totals(object, totals_of(summary));
  object.add("route_mode", summary.route_mode)
      .raw("device", summary.device.empty() ? "null" : json_string(summary.device))
      .raw("notes", json_list(notes))
      .raw("problems", json_lines(rows));
  return object.text() + "\n";
}

std::string report_file_name(std::string pattern, long process_id, bool forked) {
  if (forked && pattern.find("%p") == std::string::npos) pattern += ".%p";
  for (auto at = pattern.find("%p"); at != std::string::npos; at = pattern.find("%p", at)) {
    pattern.replace(at, 2, std::to_string(process_id));
  }
  return pattern;
}

void write_report(const Summary& summary, const Settings& settings, bool forked) {
  if (forked && summary.rows.empty()) return;
  if (settings.report_table) std::fputs(report_table(summary).c_str(), stderr);
  if (settings.report_file.empty()) return;
  const std::string name = report_file_name(settings.report_file, getpid(), forked);
  if (!(std::ofstream(name) << report_json(summary) << std::flush)) {
    warn("cannot write the report to " + name + " (FFTLIFT_REPORT): " + std::strerror(errno));
  }
}

}  // namespace fftlift
