// The report as JSON.
#include "base/json.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "report/names.hpp"
#include "report/report.hpp"

namespace fftlift {
namespace {

// JSON has no infinity, and readers compare errors as numbers.
constexpr double largest_error = 1e300;

Json list_of(const std::vector<Dim>& dims, std::ptrdiff_t Dim::*field) {
  Json numbers = Json::array();
  for (const Dim& dim : dims) numbers.push_back(dim.*field);
  return numbers;
}

void add_totals(Json& json, const Totals& totals) {
  json["gpu_calls"] = totals.gpu_calls;
  json["cpu_calls"] = totals.cpu_calls;
  json["pinned_calls"] = totals.pinned_calls;
  json["new_array_calls"] = totals.new_array_calls;
  json["gpu_seconds"] = totals.gpu_seconds;
  json["cpu_seconds"] = totals.cpu_seconds;
  json["copy_seconds"] = totals.copy_seconds;
  json["transform_seconds"] = totals.transform_seconds;
  json["saved_seconds"] = totals.saved_seconds.value_or(NAN);
  json["verified_calls"] = totals.verified_calls;
  json["wrong_calls"] = totals.wrong_calls;
}

void add_problem(Json& json, const Problem& problem, bool is_transform) {
  json["precision"] = name_of(problem.precision);
  json["shape"] = list_of(problem.dims, &Dim::n);
  json["batch"] = count_of(problem.batch);
  json["in_place"] = problem.in_place;
  if (is_transform) {
    json["in_strides"] = list_of(problem.dims, &Dim::in_stride);
    json["out_strides"] = list_of(problem.dims, &Dim::out_stride);
    json["batch_shape"] = list_of(problem.batch, &Dim::n);
    json["batch_in_strides"] = list_of(problem.batch, &Dim::in_stride);
    json["batch_out_strides"] = list_of(problem.batch, &Dim::out_stride);
    if (problem.kind != Kind::r2r && !problem.split) json["direction"] = direction_of(problem);
  }
  if (problem.kind == Kind::r2r) json["kinds"] = r2r_names(problem);
}

void add_route(Json& json, Route route) {
  json["route"] = route_name(route);
  json["reason"] = text_of(route).name;
}

Json row_json(const Summary::Row& row) {
  Json json;
  json["transform"] = subject_of(row);
  if (row.problem && row.operation.has_shape)
    add_problem(json, *row.problem, row.operation == Operation::transform);
  const Totals totals = totals_of(row);
  json["plans"] = row.plans;
  json["calls"] = totals.calls();
  json["seconds"] = totals.seconds();
  if (row.planning.rigour >= 0) {
    json["planner_flag"] = flag_name(row.planning.rigour);
    json["library_threads"] = row.planning.threads;
  }
  add_totals(json, totals);
  if (row.verified_calls > 0) json["worst_error"] = std::min(row.worst_error, largest_error);
  if (!row.routes.empty()) add_route(json, row.routes.front());
  Json& routes = json["routes"] = Json::array();
  for (const auto& route : row.routes) {
    Json& calls = routes.emplace_back();
    add_route(calls, route);
    calls["calls"] = route.calls;
    calls["seconds"] = route.seconds;
  }
  return json;
}

Json handover_json(const Handover& handover) {
  return {{"work", handover.work},
          {"reason", null_if_empty(handover.reason)},
          {"count", handover.count},
          {"seconds", handover.seconds},
          {"verified", handover.verified},
          {"wrong", handover.wrong},
          {"worst_error", std::min(handover.worst_error, largest_error)}};
}

}  // namespace

std::string report_json(const Summary& summary) {
  const Totals totals = totals_of(summary);
  const Verdict verdict = verdict_on(summary);
  Json json;
  add_totals(json, totals);
  json["run_seconds"] = summary.run_seconds;
  json["gained_seconds"] = summary.gained_seconds.value_or(NAN);
  json["launch_seconds"] = summary.launch_seconds;
  json["exit_seconds"] = summary.exit_seconds;
  json["solver_seconds"] = totals.solver_seconds;
  json["unmeasured_plans"] = summary.unmeasured_plans;
  json["complete"] = summary.is_complete;
  json["core_limit"] = core_limit_names.at(static_cast<std::size_t>(summary.core_limit));
  json["verifies"] = summary.verifies;
  json["speedup"] = verdict.ceiling > 0 ? verdict.speedup : NAN;
  json["ceiling"] = verdict.ceiling > 0 ? verdict.ceiling : NAN;
  json["threads"] = summary.threads;
  json["most_threads"] = summary.most_threads;
  json["fft_share"] = summary.run_seconds > 0 ? totals.seconds() / summary.run_seconds : 0;
  json["planning_seconds"] = summary.planning_seconds;
  json["exchange_seconds"] = summary.exchange_seconds;
  json["rank"] = summary.rank.value_or(0);
  json["program"] = program_invocation_name;
  json["process"] = getpid();
  json["process_group"] = getpgrp();
  json["gpu_plans"] = summary.gpu_plans;
  json["peak_device_bytes"] = summary.peak_device_bytes;
  json["route_mode"] = summary.route_mode;
  json["device"] = null_if_empty(summary.device);
  json["notes"] = summary.notes;
  for (const char* const list : {"advice", "handovers", "problems"}) json[list] = Json::array();
  for (const auto& [name, text] : advice_for(summary))
    json["advice"].push_back({{"name", name}, {"text", text}});
  for (const Handover& each : summary.handovers) json["handovers"].push_back(handover_json(each));
  for (const auto& row : summary.rows) json["problems"].push_back(row_json(row));
  return json_text(json);
}

}  // namespace fftlift
