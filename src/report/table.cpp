// The report as a table.
#include <algorithm>

#include "base/text.hpp"
#include "report/names.hpp"
#include "report/report.hpp"

namespace fftlift {
namespace {

constexpr std::size_t most_table_problems = 40;

std::vector<std::string> numbers_of(const std::vector<Dim>& dims, std::ptrdiff_t Dim::*field) {
  std::vector<std::string> numbers;
  numbers.reserve(dims.size());
  for (const Dim& dim : dims) numbers.push_back(std::to_string(dim.*field));
  return numbers;
}

// Those of the shape, and after a bar those of the batch. The output's follow if they differ.
std::string strides_text(const Summary::Row& row) {
  const Problem& problem = *row.problem;
  const auto of_side = [&](std::ptrdiff_t Dim::*stride) {
    return join(numbers_of(problem.dims, stride), ",") +
           (problem.batch.empty() ? "" : "|" + join(numbers_of(problem.batch, stride), ","));
  };
  // A report of an earlier release has none.
  if (row.operation != Operation::transform || problem.dims.empty() ||
      (problem.dims[0].in_stride == 0 && problem.dims[0].out_stride == 0))
    return "";
  const std::string in = of_side(&Dim::in_stride);
  const std::string out = of_side(&Dim::out_stride);
  return in == out ? in : in + " to " + out;
}

std::string planning_text(const Planning& planning) {
  if (planning.rigour < 0) return "";
  return flag_name(planning.rigour) +
         (planning.threads > 1 ? ", " + std::to_string(planning.threads) + " threads" : "");
}

std::string verdict_line(const Summary& summary, const Totals& totals) {
  const auto [speedup, ceiling] = verdict_on(summary);
  if (ceiling == 0 || totals.calls() == 0) return "";
  const auto seconds = [&](double sum) { return with_decimals(sum / summary.processes, 3) + " s"; };
  std::string text = "verdict: about " + with_decimals(speedup, 2) +
                     " times as fast as alone, where free FFTs would give " +
                     with_decimals(ceiling, 2) + ". Left are " + seconds(totals.fft_seconds()) +
                     " of FFTs and " + seconds(summary.run_seconds - totals.fft_seconds()) +
                     " of other work, on up to " + std::to_string(summary.threads) + " of " +
                     std::to_string(summary.most_threads) + " allowed cores";
  if (summary.unmeasured_plans > 0)
    text += ". This leaves out the measuring of plans, which fftlift put off";
  return text + "\n";
}

std::vector<std::string> problem_cells(const Summary::Row& row) {
  const std::string plans = std::to_string(row.plans);
  if (!row.problem) return {subject_of(row), "", "", plans, ""};
  const Problem& problem = *row.problem;
  if (!row.operation.has_shape) return {label_of(problem, row.operation), "", "", plans, ""};
  std::vector<std::string> words{subject_of(row), name_of(problem.precision)};
  if (problem.kind == Kind::c2c && !problem.split) words.emplace_back(direction_of(problem));
  if (!problem.r2r_kinds.empty()) words.push_back(join(r2r_names(problem), ","));
  if (problem.in_place) words.emplace_back("in-place");
  return {join(words, " "), shape_text(problem), std::to_string(count_of(problem.batch)), plans,
          planning_text(row.planning)};
}

void add_table_rows(const Summary::Row& row, std::vector<std::vector<std::string>>& table) {
  std::vector<std::string> lead = problem_cells(row);
  lead.insert(lead.begin() + 3, row.problem ? strides_text(row) : "");
  if (row.routes.empty()) {
    lead.emplace_back("0");
    table.push_back(lead);
  }
  for (const auto& route : row.routes) {
    auto& cells = table.emplace_back(lead);
    cells.insert(cells.end(), {std::to_string(route.calls), route_name(route),
                               with_decimals(route.seconds, 6), text_of(route).explanation});
    lead.assign(lead.size(), "");
  }
}

// What the GPU's calls were made of, for the problems that had any.
std::string gpu_table(const Summary& summary, std::size_t shown) {
  std::vector<std::vector<std::string>> table{
      {"on the GPU", "shape", "batch", "calls", "pinned", "copy s", "transform s", "saved s"}};
  for (const auto& row : summary.rows) {
    const Totals totals = totals_of(row);
    if (totals.gpu_calls == 0 || table.size() > shown) continue;
    auto& cells = table.emplace_back(problem_cells(row));
    cells.resize(3);
    cells.insert(cells.end(),
                 {std::to_string(totals.gpu_calls), std::to_string(row.pinned_calls),
                  with_decimals(row.copy_seconds, 6), with_decimals(row.transform_seconds, 6),
                  totals.saved_seconds ? with_decimals(*totals.saved_seconds, 3) : "-"});
  }
  return table.size() > 1 ? align_columns(table, "l" + std::string(table[0].size() - 1, 'r')) : "";
}

// A problem with a wrong result is always shown.
std::string verified_table(const Summary& summary, const Totals& totals, std::size_t shown) {
  if (!summary.verifies) return "";
  std::vector<std::vector<std::string>> table{
      {"checked", "shape", "batch", "verified", "wrong", "worst error"}};
  for (const auto& row : summary.rows) {
    if (row.verified_calls == 0 || (table.size() > shown && row.wrong_calls == 0)) continue;
    auto& cells = table.emplace_back(problem_cells(row));
    cells.resize(3);
    cells.insert(cells.end(), {std::to_string(row.verified_calls), std::to_string(row.wrong_calls),
                               number_text(row.worst_error, 2)});
  }
  return (table.size() > 1 ? align_columns(table, "lrrrrr") : "") + "Verified " +
         std::to_string(totals.verified_calls) + " of " + std::to_string(totals.calls()) +
         " calls, and " + std::to_string(totals.wrong_calls) + " were wrong\n";
}

std::string handover_table(const Summary& summary) {
  std::vector<std::vector<std::string>> table{{"the adapter", "count", "seconds", "outcome"}};
  for (const Handover& each : summary.handovers) {
    std::string outcome = each.reason.empty() ? "taken" : "left, since " + each.reason;
    if (each.verified > 0)
      outcome += "; the worst difference was " + number_text(each.worst_error, 2);
    table.push_back(
        {each.work, std::to_string(each.count), with_decimals(each.seconds, 6), outcome});
  }
  return table.size() > 1 ? align_columns(table, "lrrl") : "";
}

std::string share_line(const Summary& summary, const Totals& totals) {
  if (summary.run_seconds <= 0) return "";
  const auto share = [&](double seconds) {
    return with_decimals(100 * seconds / summary.run_seconds, 1) + " %";
  };
  std::string text = "Of the run's " + with_decimals(summary.run_seconds / summary.processes, 3) +
                     " s, FFTs took " + share(totals.fft_seconds()) + " and planning " +
                     share(summary.planning_seconds);
  if (totals.solver_seconds > 0) text += ", fftlift's solvers " + share(totals.solver_seconds);
  if (summary.exchange_seconds > 0) text += ", exchanges " + share(summary.exchange_seconds);
  if (totals.seconds() > summary.run_seconds) text += ", summed over threads";
  if (totals.saved_seconds) {
    text += "; where both sides were timed, the GPU saved " +
            with_decimals(*totals.saved_seconds, 3) + " s";
  }
  return text + "\n";
}

// A launcher may cut a long table anywhere, and put another rank's in between.
std::string with_rank(int rank, const std::string& table) {
  std::string text;
  for (const std::string& line : split(table, '\n')) {
    if (!line.empty()) text.append("[" + std::to_string(rank) + "] ").append(line + "\n");
  }
  return text;
}

}  // namespace

std::string report_table(const Summary& summary) {
  const Totals totals = totals_of(summary);
  std::string text = "fftlift: " + std::to_string(totals.gpu_calls) + " calls on the GPU (" +
                     with_decimals(totals.gpu_seconds, 3) + " s), " +
                     std::to_string(totals.cpu_calls) + " on the CPU (" +
                     with_decimals(totals.cpu_seconds, 3) + " s); route " + summary.route_mode;
  if (!summary.device.empty()) text += "; " + summary.device;
  if (summary.processes > 1)
    text += "; summed over " + std::to_string(summary.processes) + " processes";
  text += "\n";

  std::vector<std::vector<std::string>> table{{"transform", "shape", "batch", "strides", "plans",
                                               "flags", "calls", "route", "seconds", "reason"}};
  const std::size_t shown = std::min(summary.rows.size(), most_table_problems);
  for (std::size_t r = 0; r < shown; ++r) add_table_rows(summary.rows[r], table);
  if (shown > 0) text += align_columns(table, "llrlrlrlrl");
  if (shown < summary.rows.size()) {
    text += "and " + std::to_string(summary.rows.size() - shown) +
            " problems that took less time; FFTLIFT_REPORT=FILE lists them\n";
  }
  text += gpu_table(summary, shown) + handover_table(summary) +
          verified_table(summary, totals, shown) + share_line(summary, totals) +
          verdict_line(summary, totals);
  if (summary.rows.empty() && summary.handovers.empty())
    text += "No transform reached fftlift; fftlift doctor PROGRAM may say why\n";
  if (!summary.is_complete)
    text += "note: a process had not ended by itself, so its last calls may be missing\n";
  for (const std::string& note : summary.notes) text += "note: " + note + "\n";
  for (const Advice& advice : advice_for(summary)) text += "advice: " + advice.text + "\n";
  return summary.rank ? with_rank(*summary.rank, text) : text;
}

}  // namespace fftlift
