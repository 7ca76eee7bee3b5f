#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "problem/problem.hpp"
#include "report/route.hpp"

namespace fftlift {

// What a row of the report is about: a transform, a convolution, or the solver of this name. The
// last two take only precision, sizes and batch from their problem.
struct Operation {
  static const Operation transform;
  static const Operation convolution;

  const char* name;       // It must last as long as the statistics.
  bool has_shape = true;  // False for work on many grids at once.

  bool operator==(const Operation& other) const { return std::string_view(name) == other.name; }
  bool operator!=(const Operation& other) const { return !(*this == other); }
  bool is_solve() const { return *this != transform && *this != convolution; }
};
inline constexpr Operation Operation::transform{""};
inline constexpr Operation Operation::convolution{"convolution"};

inline constexpr std::array rigour_names{"estimate", "measure", "patient", "exhaustive"};

const char* name_of(const Problem& problem, Operation operation);
// Returns a text such as "r2c double 648x576".
std::string label_of(const Problem& problem, Operation operation);

// The parts of one call on the GPU.
struct GpuSplit {
  double copy_seconds = 0;
  double transform_seconds = 0;
  bool pinned = false;      // Neither array was staged.
  bool new_arrays = false;  // An array was staged only because it has not come back often enough.
};

// What a row has besides its calls, and what adds up over rows.
struct Figures {
  std::uint64_t pinned_calls = 0;  // GPU calls that staged neither array.
  std::uint64_t new_array_calls = 0;
  std::uint64_t verified_calls = 0;
  std::uint64_t wrong_calls = 0;
  double copy_seconds = 0;
  double transform_seconds = 0;

  void add(const Figures& more);
};

// How the program has last asked for a problem's plan.
struct alignas(8) Planning {
  // It goes from 0 for FFTW_ESTIMATE to 3 for FFTW_EXHAUSTIVE, and is -1 for no such flag.
  int rigour = -1;
  int threads = 1;
};

// Why a process has only one core, where the user could change that.
enum class CoreLimit : std::uint8_t { none, binding, thread_variables };
inline constexpr std::array core_limit_names{"none", "binding", "thread_variables"};

// Work of a program's own solver that an adapter took over, or left to it for one reason.
struct Handover {
  std::string work;    // Such as "CONTACT's cases".
  std::string reason;  // Empty if it was taken.
  std::uint64_t count = 1;
  double seconds = 0;
  std::uint64_t verified = 0;
  std::uint64_t wrong = 0;
  double worst_error = 0;
};
// Adds it to the one with the same work and reason, if there is one. The list stays sorted by
// those.
void add_handover(std::vector<Handover>& list, const Handover& more);

// A still copy of the statistics, or the sum of those of several processes.
struct Summary {
  struct Calls : Route {
    std::uint64_t calls;
    double seconds;
  };
  struct Row : Figures {
    std::optional<Problem> problem;  // Absent in the row that collects all others.
    Operation operation = Operation::transform;
    std::uint64_t plans = 0;
    double worst_error = 0;
    Planning planning = {};
    std::vector<Calls> routes;  // Those with the most calls come first.
  };

  std::string route_mode;
  std::string device;  // Empty if none was started.
  std::vector<std::string> notes;
  std::vector<Row> rows;  // Those with the most time come first.
  double run_seconds = 0;
  double planning_seconds = 0;
  std::uint64_t gpu_plans = 0;
  std::size_t peak_device_bytes = 0;
  double exchange_seconds = 0;
  int threads = 1;       // At most so many have computed at once.
  int most_threads = 1;  // At most so many were allowed to.
  bool verifies = false;
  // This is the gain on the program alone, where calls were timed, less fftlift's own costs.
  std::optional<double> gained_seconds = std::nullopt;
  double launch_seconds = 0;           // mpirun or its like took this long before the run.
  double exit_seconds = 0;             // Ending CUDA will add this to the run.
  std::uint64_t unmeasured_plans = 0;  // The program alone would have had these measured.
  CoreLimit core_limit = CoreLimit::none;
  std::optional<int> rank = std::nullopt;  // It is set in a job of several ranks.
  int processes = 1;
  bool is_complete = true;  // False until the process ends.
  std::vector<Handover> handovers = {};
};

struct Totals : Figures {
  std::uint64_t gpu_calls = 0;
  std::uint64_t cpu_calls = 0;
  double gpu_seconds = 0;
  double cpu_seconds = 0;
  double solver_seconds = 0;  // The part of those two that is whole solves.
  // This counts the problems that were timed on both processors.
  std::optional<double> saved_seconds;

  void add(const Summary::Row& row);
  std::uint64_t calls() const { return gpu_calls + cpu_calls; }
  double seconds() const { return gpu_seconds + cpu_seconds; }
  double fft_seconds() const { return seconds() - solver_seconds; }
};
Totals totals_of(const Summary::Row& row);
Totals totals_of(const Summary& summary);
// Puts the rows with the most time first.
void sort_rows(Summary& summary);
// For a machine with no driver, where calls were counted as waiting for a GPU.
void say_there_is_no_gpu(Summary& summary);

// The counters of one problem. Any thread may count, without a lock.
class Counters {
 public:
  Counters() = default;
  Counters(const Problem& problem, Operation operation)
      : problem_(problem), operation_(operation) {}

  void count_plan(Planning planning = {}) {
    plans_.fetch_add(1, std::memory_order_relaxed);
    planning_.store(planning, std::memory_order_relaxed);
  }
  void count_split(const GpuSplit& split);
  // Returns how many checks have failed so far.
  std::uint64_t count_check(double error, bool passed);
  void count_call(Route route, double seconds);
  void clear();
  Summary::Row read() const;
  std::string label() const { return problem_ ? label_of(*problem_, operation_) : "result"; }

 private:
  struct Counter {
    std::atomic<std::uint64_t> calls{0};
    std::atomic<std::uint64_t> nanoseconds{0};
  };

  std::optional<Problem> problem_;
  Operation operation_ = Operation::transform;
  std::atomic<std::uint64_t> plans_{0};
  std::atomic<std::uint64_t> pinned_calls_{0};
  std::atomic<std::uint64_t> new_array_calls_{0};
  std::atomic<std::uint64_t> copy_nanoseconds_{0};
  std::atomic<std::uint64_t> transform_nanoseconds_{0};
  std::atomic<std::uint64_t> verified_calls_{0};
  std::atomic<std::uint64_t> wrong_calls_{0};
  std::atomic<double> worst_error_{0};
  std::atomic<Planning> planning_{Planning{}};
  // The GPU's counters come first, and then the CPU's.
  std::array<Counter, 2 * reason_count> by_route_;
};

// What the process did, in bounded memory.
class Statistics {
 public:
  static constexpr std::size_t most_rows = 1000;

  // They live as long as the statistics. Problems beyond `most_rows` share `others`.
  Counters& counters_for(const Problem& problem, Operation operation = Operation::transform);
  Counters& others() { return *others_; }

  void name_device(const std::string& name);
  void count_planning(double seconds);
  void count_exchange(double seconds);
  // Counts time outside calls that the program alone would not have spent.
  void count_cost(double seconds);
  double cost_seconds() const;
  void count_handover(const Handover& handover);
  void count_unmeasured_plans(int change) { unmeasured_plans_ += change; }
  void record_device_use(std::uint64_t plans, std::size_t peak_bytes);
  // Adds a sentence to the foot of the report. Repeats are dropped.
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
  std::deque<Counters> rows_;
  Counters* others_ = &rows_.emplace_back();
  std::unordered_map<Key, Counters*, KeyHash> index_;
  std::string device_;
  std::vector<std::string> notes_;
  std::vector<Handover> handovers_;
  std::atomic<std::uint64_t> planning_nanoseconds_{0};
  std::atomic<std::uint64_t> exchange_nanoseconds_{0};
  std::atomic<std::uint64_t> cost_nanoseconds_{0};
  std::atomic<std::int64_t> unmeasured_plans_{0};
  std::atomic<std::uint64_t> gpu_plans_{0};
  std::atomic<std::size_t> peak_device_bytes_{0};
};

}  // namespace fftlift
