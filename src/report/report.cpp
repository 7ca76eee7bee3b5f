#include "report/report.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>

#include "base/text.hpp"

namespace fftlift {
namespace {

constexpr std::size_t most_table_problems = 40;

const char* route_name(Route route) { return route.on_gpu() ? "gpu" : "cpu"; }

std::vector<std::string> r2r_names(const Problem& problem) {
  std::vector<std::string> names;
  for (const int kind : problem.r2r_kinds) names.emplace_back(name_of(static_cast<R2r>(kind)));
  return names;
}

const char* direction_of(const Problem& problem) {
  return problem.sign == forward_sign ? "forward" : "backward";
}

const char* subject_of(const Summary::Row& row) {
  return row.problem ? name_of(*row.problem, row.operation) : "others";
}

const char* flag_name(int rigour) { return rigour_names.at(static_cast<std::size_t>(rigour)); }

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

void add_totals(JsonObject& object, const Totals& totals) {
  object.add("gpu_calls", totals.gpu_calls)
      .add("cpu_calls", totals.cpu_calls)
      .add("pinned_calls", totals.pinned_calls)
      .add("new_array_calls", totals.new_array_calls)
      .add("gpu_seconds", totals.gpu_seconds)
      .add("cpu_seconds", totals.cpu_seconds)
      .add("copy_seconds", totals.copy_seconds)
      .add("transform_seconds", totals.transform_seconds)
      .add("saved_seconds", totals.saved_seconds.value_or(NAN))
      .add("verified_calls", totals.verified_calls)
      .add("wrong_calls", totals.wrong_calls);
}

std::string row_json(const Summary::Row& row) {
  JsonObject object;
  object.add("transform", subject_of(row));
  if (row.problem && row.operation.has_shape) {
    const Problem& problem = *row.problem;
    object.add("precision", name_of(problem.precision))
        .raw("shape", json_list(numbers_of(problem.dims, &Dim::n)))
        .add("batch", count_of(problem.batch))
        .add("in_place", problem.in_place);
    if (row.operation == Operation::transform) {
      object.raw("in_strides", json_list(numbers_of(problem.dims, &Dim::in_stride)))
          .raw("out_strides", json_list(numbers_of(problem.dims, &Dim::out_stride)))
          .raw("batch_shape", json_list(numbers_of(problem.batch, &Dim::n)))
          .raw("batch_in_strides", json_list(numbers_of(problem.batch, &Dim::in_stride)))
          .raw("batch_out_strides", json_list(numbers_of(problem.batch, &Dim::out_stride)));
    }
    if (row.operation == Operation::transform && problem.kind != Kind::r2r && !problem.split) {
      object.add("direction", direction_of(problem));
    }
    std::vector<std::string> kinds = r2r_names(problem);
    for (std::string& kind : kinds) kind = json_string(kind);
    if (problem.kind == Kind::r2r) object.raw("kinds", json_list(kinds));
  }
  const Totals totals = totals_of(row);
  object.add("plans", row.plans).add("calls", totals.calls()).add("seconds", totals.seconds());
  if (row.planning.rigour >= 0)
    object.add("planner_flag", flag_name(row.planning.rigour))
        .add("library_threads", row.planning.threads);
  add_totals(object, totals);
  if (row.verified_calls > 0) object.add("worst_error", std::min(row.worst_error, 1e300));
  if (!row.routes.empty()) {
    const Route usual = row.routes.front();
    object.add("route", route_name(usual)).add("reason", text_of(usual).name);
  }
  std::vector<std::string> routes;
  for (const auto& route : row.routes) {
    routes.push_back(JsonObject()
                         .add("route", route_name(route))
                         .add("reason", text_of(route).name)
                         .add("calls", route.calls)
                         .add("seconds", route.seconds)
                         .text());
  }
  return object.raw("routes", json_list(routes)).text();
}

std::string handover_json(const Handover& handover) {
  return JsonObject()
      .add("work", handover.work)
      .raw("reason", handover.reason.empty() ? "null" : json_string(handover.reason))
      .add("count", handover.count)
      .add("seconds", handover.seconds)
      .add("verified", handover.verified)
      .add("wrong", handover.wrong)
      .add("worst_error", std::min(handover.worst_error, 1e300))
      .text();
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

std::string report_json(const Summary& summary) {
  std::vector<std::string> notes;
  for (const std::string& note : summary.notes) notes.push_back(json_string(note));
  std::vector<std::string> rows;
  for (const auto& row : summary.rows) rows.push_back(row_json(row));
  std::vector<std::string> handovers;
  for (const Handover& handover : summary.handovers) handovers.push_back(handover_json(handover));
  std::vector<std::string> advice;
  for (const auto& [name, text] : advice_for(summary)) {
    advice.push_back(JsonObject().add("name", name).add("text", text).text());
  }

  JsonObject object;
  const Totals totals = totals_of(summary);
  add_totals(object, totals);
  const Verdict verdict = verdict_on(summary);
  object.add("run_seconds", summary.run_seconds)
      .add("gained_seconds", summary.gained_seconds.value_or(NAN))
      .add("launch_seconds", summary.launch_seconds)
      .add("exit_seconds", summary.exit_seconds)
      .add("solver_seconds", totals.solver_seconds)
      .add("unmeasured_plans", summary.unmeasured_plans)
      .add("complete", summary.is_complete)
      .add("core_limit", core_limit_names.at(static_cast<std::size_t>(summary.core_limit)))
      .add("verifies", summary.verifies)
      .add("speedup", verdict.ceiling > 0 ? verdict.speedup : NAN)
      .add("ceiling", verdict.ceiling > 0 ? verdict.ceiling : NAN)
      .add("threads", summary.threads)
      .add("most_threads", summary.most_threads)
      .add("fft_share", summary.run_seconds > 0 ? totals.seconds() / summary.run_seconds : 0)
      .add("planning_seconds", summary.planning_seconds)
      .add("exchange_seconds", summary.exchange_seconds)
      .add("rank", summary.rank.value_or(0))
      .add("program", std::string(program_invocation_name))
      .add("process", getpid())
      .add("process_group", getpgrp())
      .add("gpu_plans", summary.gpu_plans)
      .add("peak_device_bytes", summary.peak_device_bytes)
      .add("route_mode", summary.route_mode)
      .raw("device", summary.device.empty() ? "null" : json_string(summary.device))
      .raw("notes", json_list(notes))
      .raw("advice", json_list(advice))
      .raw("handovers", json_list(handovers))
      .raw("problems", json_lines(rows));
  return object.text() + "\n";
}

}  // namespace fftlift
