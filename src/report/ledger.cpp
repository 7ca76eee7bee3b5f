#include "report/ledger.hpp"

#include <algorithm>

namespace fftlift {

void Totals::add(const Summary::Row& row) {
  pinned_calls += row.pinned_calls;
  for (const auto& route : row.routes) {
    (means_gpu(route.reason) ? gpu_calls : cpu_calls) += route.calls;
    (means_gpu(route.reason) ? gpu_seconds : cpu_seconds) += route.seconds;
  }
}

Totals totals_of(const Summary::Row& row) {
  Totals totals;
  totals.add(row);
  return totals;
}

Totals totals_of(const Summary& summary) {
  Totals totals;
  for (const auto& row : summary.rows) totals.add(row);
  return totals;
}

void Tally::count_call(Reason reason, double seconds) {
  Counter& counter = counters_[static_cast<std::size_t>(reason)];
  counter.calls.fetch_add(1, std::memory_order_relaxed);
  counter.nanoseconds.fetch_add(static_cast<std::uint64_t>(seconds * 1e9),
                                std::memory_order_relaxed);
}

void Tally::clear() {
  plans_ = 0;
  pinned_calls_ = 0;
  for (Counter& counter : counters_) {
    counter.calls = 0;
    counter.nanoseconds = 0;
  }
}

Summary::Row Tally::read() const {
  Summary::Row row{problem_, plans_, pinned_calls_, {}, operation_};
  for (std::size_t r = 0; r < reason_count; ++r) {
    const std::uint64_t calls = counters_[r].calls;
    const double seconds = static_cast<double>(counters_[r].nanoseconds) * 1e-9;
    if (calls > 0) row.routes.push_back({static_cast<Reason>(r), calls, seconds});
  }
  std::stable_sort(row.routes.begin(), row.routes.end(),
                   [](const auto& a, const auto& b) { return a.calls > b.calls; });
  return row;
}

Tally& Ledger::tally_for(const Problem& problem, Operation operation) {
  const Key key{problem, operation};
  const std::lock_guard lock(mutex_);
  if (const auto found = index_.find(key); found != index_.end()) return *found->second;
  if (index_.size() == most_rows) return others();
  return *(index_[key] = &tallies_.emplace_back(problem, operation));
}

void Ledger::name_device(const std::string& name) {
  const std::lock_guard lock(mutex_);
  device_ = name;
}

void Ledger::note(const std::string& text) {
  constexpr std::size_t most_notes = 16;
  const std::lock_guard lock(mutex_);
  if (notes_.size() < most_notes && std::find(notes_.begin(), notes_.end(), text) == notes_.end()) {
    notes_.push_back(text);
  }
}

Summary Ledger::summary() const {
  const std::lock_guard lock(mutex_);
  Summary summary{{}, device_, notes_, {}};
  for (const Tally& tally : tallies_) {
    Summary::Row row = tally.read();
    if (row.plans > 0 || !row.routes.empty()) summary.rows.push_back(std::move(row));
  }
  std::stable_sort(summary.rows.begin(), summary.rows.end(), [](const auto& a, const auto& b) {
    return totals_of(a).seconds() > totals_of(b).seconds();
  });
  return summary;
}

void Ledger::after_fork(bool in_child) {
  if (in_child) {
    for (Tally& tally : tallies_) tally.clear();
  }
  mutex_.unlock();
}

}  // namespace fftlift
