// Sums up the reports of several processes.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/median.hpp"
#include "base/numbers.hpp"
#include "report/report.hpp"

namespace fftlift {
namespace {

using Row = Summary::Row;

void add_row(Row& sum, const Row& row) {
  sum.add(row);
  sum.plans += row.plans;
  sum.worst_error = std::max(sum.worst_error, row.worst_error);
  if (row.planning.rigour > sum.planning.rigour) sum.planning = row.planning;
  for (const Summary::Calls& route : row.routes) {
    const auto same = std::find_if(sum.routes.begin(), sum.routes.end(), [&](const Route& known) {
      return known.processor == route.processor && known.reason == route.reason;
    });
    if (same == sum.routes.end()) {
      sum.routes.push_back(route);
    } else {
      same->calls += route.calls;
      same->seconds += route.seconds;
    }
  }
  std::stable_sort(sum.routes.begin(), sum.routes.end(),
                   [](const auto& a, const auto& b) { return a.calls > b.calls; });
}

std::vector<Row> rows_of(const std::vector<Summary>& processes) {
  std::vector<Row> rows;
  std::unordered_multimap<std::size_t, std::size_t> by_hash;
  for (const Summary& process : processes) {
    for (const Row& row : process.rows) {
      const std::size_t hash = row.problem ? hash_of(*row.problem) : 0;
      const auto [first, last] = by_hash.equal_range(hash);
      const auto known = std::find_if(first, last, [&](const auto& entry) {
        return rows[entry.second].operation == row.operation &&
               rows[entry.second].problem == row.problem;
      });
      if (known != last) {
        add_row(rows[known->second], row);
      } else {
        by_hash.emplace(hash, rows.size());
        rows.push_back(row);
      }
    }
  }
  return rows;
}

// The mean of those near the largest. The largest alone would be mostly the noise of one rank.
double typical_of_slowest(const std::vector<double>& seconds) {
  const double largest = *std::max_element(seconds.begin(), seconds.end());
  double sum = 0;
  int count = 0;
  for (const double each : seconds) {
    if (each < largest - std::abs(largest) / 4) continue;
    sum += each;
    ++count;
  }
  return sum / count;
}

// Processes that made the same calls have the same hash.
std::size_t hash_of_calls(const Summary& process) {
  std::size_t hash = 0;
  for (const Row& row : process.rows)
    hash += hash_with(row.problem ? hash_of(*row.problem) : 0, totals_of(row).calls());
  return hash;
}

// Ranks wait for each other, so the job saves what the slowest save, and each rank as much. A rank
// times its own library on only a few calls, so those with the same calls pool their estimates.
std::optional<double> gain_of(const std::vector<Summary>& processes) {
  std::vector<double> lifted;
  std::unordered_map<std::size_t, std::vector<double>> gains_for_a_second;
  double sum = 0;
  bool are_ranks = false;
  for (const Summary& process : processes) {
    if (!process.gained_seconds) return std::nullopt;
    sum += *process.gained_seconds;
    lifted.push_back(totals_of(process).fft_seconds() + process.exit_seconds);
    gains_for_a_second[hash_of_calls(process)].push_back(
        lifted.back() > 0 ? *process.gained_seconds / lifted.back() : 0);
    are_ranks |= process.rank.value_or(0) > 0;
  }
  if (!are_ranks) return sum;
  std::unordered_map<std::size_t, double> pooled;
  for (const auto& [calls, gains] : gains_for_a_second) pooled[calls] = median_of(gains);
  std::vector<double> alone = lifted;
  for (std::size_t p = 0; p < processes.size(); ++p)
    alone[p] *= 1 + pooled[hash_of_calls(processes[p])];
  return static_cast<double>(processes.size()) *
         (typical_of_slowest(alone) - typical_of_slowest(lifted));
}

}  // namespace

Summary sum_of(const std::vector<Summary>& processes) {
  constexpr std::size_t most_notes = 16;
  Summary sum;
  for (const Summary& process : processes) {
    if (sum.route_mode.empty()) sum.route_mode = process.route_mode;
    if (sum.route_mode != process.route_mode) sum.route_mode = "mixed";
    if (sum.device.empty()) sum.device = process.device;
    for (const std::string& note : process.notes) {
      if (sum.notes.size() < most_notes &&
          std::find(sum.notes.begin(), sum.notes.end(), note) == sum.notes.end())
        sum.notes.push_back(note);
    }
    for (const Handover& handover : process.handovers) add_handover(sum.handovers, handover);
    sum.run_seconds += process.run_seconds;
    sum.planning_seconds += process.planning_seconds;
    sum.exchange_seconds += process.exchange_seconds;
    sum.launch_seconds += process.launch_seconds;
    sum.exit_seconds += process.exit_seconds;
    sum.unmeasured_plans += process.unmeasured_plans;
    sum.threads = std::max(sum.threads, process.threads);
    sum.most_threads = std::max(sum.most_threads, process.most_threads);
    sum.core_limit = std::max(sum.core_limit, process.core_limit);
    sum.verifies |= process.verifies;
    sum.is_complete &= process.is_complete;
  }
  sum.processes = static_cast<int>(processes.size());
  sum.rows = rows_of(processes);
  sort_rows(sum);
  sum.gained_seconds = gain_of(processes);
  return sum;
}

}  // namespace fftlift
