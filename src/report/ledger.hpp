#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "problem/problem.hpp"
#include "report/reason.hpp"

namespace fftlift {

// What a row of the report is about. The last two take only precision, sizes and batch from their
// problem.
enum class Operation : std::uint8_t { transform, convolution, contact };

// A still copy of the ledger.
struct Summary {
  struct Route {
    Reason reason;
    std::uint64_t calls;
    double seconds;
  };
  struct Row {
    std::optional<Problem> problem;  // Absent in the row that collects all others.
    std::uint64_t plans = 0;
    std::uint64_t pinned_calls = 0;  // GPU calls that staged neither array.
    std::vector<Route> routes;       // Most calls first.
    Operation operation = Operation::transform;
  };

  std::string route_mode;
  std::string device;  // Empty if none was started.
  std::vector<std::string> notes;
  std::vector<Row> rows;  // Most time first.
};

struct Totals {
  std::uint64_t gpu_calls = 0;
  std::uint64_t cpu_calls = 0;
  std::uint64_t pinned_calls = 0;
  double gpu_seconds = 0;
  double cpu_seconds = 0;

  void add(const Summary::Row& row);
  std::uint64_t calls() const { return gpu_calls + cpu_calls; }
  double seconds() const { return gpu_seconds + cpu_seconds; }
};
Totals totals_of(const Summary::Row& row);
Totals totals_of(const Summary& summary);

// The counters of one problem. Any thread may count, without a lock.
class Tally {
 public:
  Tally() = default;
  Tally(const Problem& problem, Operation operation) : problem_(problem), operation_(operation) {}

  void count_plan() { plans_.fetch_add(1, std::memory_order_relaxed); }
  void count_pinned() { pinned_calls_.fetch_add(1, std::memory_order_relaxed); }
  void count_call(Reason reason, double seconds);
  void clear();
  Summary::Row read() const;

 private:
  struct Counter {
    std::atomic<std::uint64_t> calls{0};
    std::atomic<std::uint64_t> nanoseconds{0};
  };

  std::optional<Problem> problem_;
  Operation operation_ = Operation::transform;
  std::atomic<std::uint64_t> plans_{0};
  std::atomic<std::uint64_t> pinned_calls_{0};
  std::array<Counter, reason_count> counters_;
};

// What the process did, in bounded memory.
class Ledger {
 public:
  static constexpr std::size_t most_rows = 1000;

  // Valid as long as the ledger. Problems beyond `most_rows` share `others`.
  Tally& tally_for(const Problem& problem, Operation operation = Operation::transform);
  Tally& others() { return *others_; }

  void name_device(const std::string& name);
  // A sentence for the foot of the report. Repeats are dropped.
  void note(const std::string& text);

  Summary summary() const;

  void before_fork() { mutex_.lock(); }
  // A child reports only what it does itself.
  void after_fork(bool in_child);

 private:
  using Key = std::pair<Problem, Operation>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const { return hash_of(key.first); }
  };

  mutable std::mutex mutex_;
  std::deque<Tally> tallies_;
  Tally* others_ = &tallies_.emplace_back();
  std::unordered_map<Key, Tally*, KeyHash> index_;
  std::string device_;
  std::vector<std::string> notes_;
};

}  // namespace fftlift
