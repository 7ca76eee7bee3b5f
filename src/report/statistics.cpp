#include "report/statistics.hpp"

#include <algorithm>
#include <tuple>

namespace fftlift {
namespace {

// The first calls on FFTW are slowed by page faults.
constexpr std::uint64_t fewest_calls_to_trust = 5;

void add_seconds(std::atomic<std::uint64_t>& nanoseconds, double seconds) {
  nanoseconds.fetch_add(static_cast<std::uint64_t>(seconds * 1e9), std::memory_order_relaxed);
}

double seconds_in(const std::atomic<std::uint64_t>& nanoseconds) {
  return static_cast<double>(nanoseconds) * 1e-9;
}

// Calls on our kernels or on idle cores are no measure of the own library. Nor are those after a
// failure, since they include the attempt on the GPU.
std::optional<double> saved_by(const Summary::Row& row) {
  Summary::Calls gpu{};
  Summary::Calls cpu{};
  for (const auto& route : row.routes) {
    if (route.reason >= Reason::idle_cores) continue;
    Summary::Calls& total = route.on_gpu() ? gpu : cpu;
    total.calls += route.calls;
    total.seconds += route.seconds;
  }
  if (!row.problem || gpu.calls == 0 || cpu.calls < fewest_calls_to_trust) return std::nullopt;
  return cpu.seconds / static_cast<double>(cpu.calls) * static_cast<double>(gpu.calls) -
         gpu.seconds;
}

}  // namespace

const char* name_of(const Problem& problem, Operation operation) {
  return operation == Operation::transform ? name_of(problem.kind) : operation.name;
}

std::string label_of(const Problem& problem, Operation operation) {
  return std::string(name_of(problem, operation)) + " " + name_of(problem.precision) +
         (operation.has_shape ? " " + shape_text(problem) : "");
}

void Figures::add(const Figures& more) {
  pinned_calls += more.pinned_calls;
  new_array_calls += more.new_array_calls;
  copy_seconds += more.copy_seconds;
  transform_seconds += more.transform_seconds;
  verified_calls += more.verified_calls;
  wrong_calls += more.wrong_calls;
}

void add_handover(std::vector<Handover>& list, const Handover& more) {
  const auto key = [](const Handover& each) { return std::tie(each.work, each.reason); };
  const auto same = std::lower_bound(list.begin(), list.end(), more,
                                     [&](const auto& a, const auto& b) { return key(a) < key(b); });
  if (same == list.end() || key(*same) != key(more)) return void(list.insert(same, more));
  same->count += more.count;
  same->seconds += more.seconds;
  same->verified += more.verified;
  same->wrong += more.wrong;
  same->worst_error = std::max(same->worst_error, more.worst_error);
}

void Totals::add(const Summary::Row& row) {
  Figures::add(row);
  if (const auto saved = saved_by(row)) saved_seconds = saved_seconds.value_or(0) + *saved;
  for (const auto& route : row.routes) {
    (route.on_gpu() ? gpu_calls : cpu_calls) += route.calls;
    (route.on_gpu() ? gpu_seconds : cpu_seconds) += route.seconds;
    if (row.operation.is_solve()) solver_seconds += route.seconds;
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
  for (const Handover& handover : summary.handovers) {
    totals.verified_calls += handover.verified;
    totals.wrong_calls += handover.wrong;
  }
  return totals;
}

void sort_rows(Summary& summary) {
  std::stable_sort(summary.rows.begin(), summary.rows.end(), [](const auto& a, const auto& b) {
    return totals_of(a).seconds() > totals_of(b).seconds();
  });
}

void say_there_is_no_gpu(Summary& summary) {
  for (Summary::Row& row : summary.rows) {
    Summary::Calls absent{{Processor::cpu, Reason::absent}, 0, 0};
    const auto waited = [&](const Summary::Calls& route) {
      if (route.reason != Reason::warming_up && route.reason != Reason::starting &&
          route.reason != Reason::absent)
        return false;
      absent.calls += route.calls;
      absent.seconds += route.seconds;
      return true;
    };
    row.routes.erase(std::remove_if(row.routes.begin(), row.routes.end(), waited),
                     row.routes.end());
    const auto has_fewer = [&](const Summary::Calls& route) { return route.calls < absent.calls; };
    if (absent.calls > 0)
      row.routes.insert(std::find_if(row.routes.begin(), row.routes.end(), has_fewer), absent);
  }
}

void Counters::count_call(Route route, double seconds) {
  Counter& counter = by_route_[static_cast<std::size_t>(route.processor) * reason_count +
                               static_cast<std::size_t>(route.reason)];
  counter.calls.fetch_add(1, std::memory_order_relaxed);
  add_seconds(counter.nanoseconds, seconds);
}

void Counters::count_split(const GpuSplit& split) {
  if (split.pinned) ++pinned_calls_;
  if (split.new_arrays) ++new_array_calls_;
  add_seconds(copy_nanoseconds_, split.copy_seconds);
  add_seconds(transform_nanoseconds_, split.transform_seconds);
}

std::uint64_t Counters::count_check(double error, bool passed) {
  ++verified_calls_;
  for (double worst = worst_error_;
       error > worst && !worst_error_.compare_exchange_weak(worst, error);) {
  }
  return passed ? wrong_calls_.load() : ++wrong_calls_;
}

void Counters::clear() {
  for (auto* const count : {&plans_, &pinned_calls_, &new_array_calls_, &copy_nanoseconds_,
                            &transform_nanoseconds_, &verified_calls_, &wrong_calls_}) {
    *count = 0;
  }
  worst_error_ = 0;
  for (Counter& counter : by_route_) {
    counter.calls = 0;
    counter.nanoseconds = 0;
  }
}

Summary::Row Counters::read() const {
  const Figures figures{pinned_calls_,
                        new_array_calls_,
                        verified_calls_,
                        wrong_calls_,
                        seconds_in(copy_nanoseconds_),
                        seconds_in(transform_nanoseconds_)};
  Summary::Row row{figures, problem_, operation_, plans_, worst_error_, planning_, {}};
  for (std::size_t r = 0; r < by_route_.size(); ++r) {
    const std::uint64_t calls = by_route_[r].calls;
    const double seconds = seconds_in(by_route_[r].nanoseconds);
    const Route route{static_cast<Processor>(r / reason_count),
                      static_cast<Reason>(r % reason_count)};
    if (calls > 0) row.routes.push_back({route, calls, seconds});
  }
  std::stable_sort(row.routes.begin(), row.routes.end(),
                   [](const auto& a, const auto& b) { return a.calls > b.calls; });
  return row;
}

Counters& Statistics::counters_for(const Problem& problem, Operation operation) {
  const Key key{problem, operation};
  const std::lock_guard lock(mutex_);
  if (const auto found = index_.find(key); found != index_.end()) return *found->second;
  if (index_.size() == most_rows) return others();
  return *(index_[key] = &rows_.emplace_back(problem, operation));
}

void Statistics::name_device(const std::string& name) {
  const std::lock_guard lock(mutex_);
  device_ = name;
}

void Statistics::count_planning(double seconds) { add_seconds(planning_nanoseconds_, seconds); }

void Statistics::count_exchange(double seconds) { add_seconds(exchange_nanoseconds_, seconds); }

void Statistics::count_cost(double seconds) { add_seconds(cost_nanoseconds_, seconds); }

double Statistics::cost_seconds() const { return seconds_in(cost_nanoseconds_); }

void Statistics::count_handover(const Handover& handover) {
  constexpr std::size_t most_kinds = 200;
  const std::lock_guard lock(mutex_);
  if (handovers_.size() < most_kinds) add_handover(handovers_, handover);
}

void Statistics::record_device_use(std::uint64_t plans, std::size_t peak_bytes) {
  gpu_plans_.store(plans, std::memory_order_relaxed);
  peak_device_bytes_.store(peak_bytes, std::memory_order_relaxed);
}

void Statistics::note(const std::string& text) {
  constexpr std::size_t most_notes = 16;
  const std::lock_guard lock(mutex_);
  if (notes_.size() < most_notes && std::find(notes_.begin(), notes_.end(), text) == notes_.end()) {
    notes_.push_back(text);
  }
}

Summary Statistics::summary() const {
  const std::lock_guard lock(mutex_);
  Summary summary{{},         device_,           notes_, {}, 0, seconds_in(planning_nanoseconds_),
                  gpu_plans_, peak_device_bytes_};
  summary.exchange_seconds = seconds_in(exchange_nanoseconds_);
  summary.handovers = handovers_;
  summary.unmeasured_plans =
      static_cast<std::uint64_t>(std::max<std::int64_t>(unmeasured_plans_, 0));
  for (const Counters& counters : rows_) {
    Summary::Row row = counters.read();
    if (row.plans > 0 || !row.routes.empty()) summary.rows.push_back(std::move(row));
  }
  sort_rows(summary);
  return summary;
}

void Statistics::after_fork(bool in_child) {
  if (in_child) {
    for (Counters& counters : rows_) counters.clear();
    handovers_.clear();
    planning_nanoseconds_ = 0;
    exchange_nanoseconds_ = 0;
    cost_nanoseconds_ = 0;
    unmeasured_plans_ = 0;
    record_device_use(0, 0);
  }
  mutex_.unlock();
}

}  // namespace fftlift
