// Helpers have the priority of the program's own threads. At a lower one, a helper that lost its
// core in the middle of a piece could starve for seconds, with the caller or the exit waiting for
// it. They keep out of others' way by themselves instead. They work in short stints, and between
// two, when no one waits for them, they offer their core to any other thread.
#include "base/crew.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <utility>
#include <vector>

#include "base/affinity.hpp"
#include "base/guest.hpp"
#include "base/idle_cores.hpp"
#include "base/spin.hpp"
#include "base/threads.hpp"

namespace fftlift {
namespace {

constexpr double stint_seconds = 100e-6;
// A helper spins long enough to bridge the gap between two passes of one call.
constexpr double spin_seconds = 150e-6;
// A process ends with its last thread, so helpers do not wait for ever.
constexpr timespec longest_sleep{1, 0};
constexpr double seconds_between_counts = 2e-3;
// A helper whose offer was taken for this long has found a core in use. It then rests for ten
// times as long.
constexpr double seconds_of_a_lost_core = 1e-3;
constexpr double longest_rest = 0.1;

using Futex = std::atomic<std::uint32_t>;

// Returns false if the time ran out.
bool sleep_while(Futex& word, std::uint32_t value, const timespec* limit = nullptr) {
  return syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, limit) == 0 || errno != ETIMEDOUT;
}
void wake(Futex& word, int sleepers) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, sleepers); }

}  // namespace

// A loop is open while `round` is odd. A helper that comes late finds it closed, and holds up no
// one.
struct Crew::State : std::enable_shared_from_this<State> {
  State(int most_threads, bool insisting)
      : insists(insisting), seats(static_cast<std::size_t>(most_threads)) {}

  int count_idle_cores();
  int idle_cores();
  void follow_process();
  int helpers_allowed();
  void call_helpers(int helpers);
  void hire();
  void serve();
  bool withdraws(bool out_of_work);
  bool help(std::uint32_t seen, int& worker);
  void offer_core();
  bool work_for_a_stint(int worker);

  const bool insists;
  const int cores_at_start = cores_of_this_thread();
  std::atomic<bool> held{false};
  std::atomic<bool> closing{false};
  std::atomic<int> peak{1};
  std::atomic<double> looked_at{-1};
  std::atomic<int> idle{0};
  std::atomic<bool> counting{false};
  IdleCores counter;  // Only the thread that has set `counting` may use these three.
  cpu_set_t first_threads_cores{};
  cpu_set_t process_cores{};
  std::atomic<std::int64_t> helpers_cpu_nanoseconds{0};
  std::atomic<double> followed_at{-1};
  std::atomic<int> allowed_cores{1};

  std::atomic<int> wanted{0};
  std::atomic<int> hired{0};
  std::atomic<int> awake{0};
  std::atomic<int> resting{0};

  // A seat says whether a helper is working under its number.
  struct alignas(64) Seat {
    std::atomic<bool> taken{false};
  };
  std::vector<Seat> seats;

  alignas(64) Futex round{0};
  const Shift::Piece* piece = nullptr;
  CallersArithmetic* arithmetic = nullptr;
  std::int64_t count = 0;
  int workers = 0;
  alignas(64) std::atomic<std::int64_t> next{0};
  alignas(64) Futex inside{0};
  std::atomic<bool> caller_sleeps{false};
  std::atomic<std::int64_t> busy_nanoseconds{0};
};

// This may be in the middle of a transform, which must go on without memory too.
int Crew::State::count_idle_cores() try {
  const auto first = affinity_of(getpid());
  if (!first) return 0;
  if (!CPU_EQUAL(&*first, &first_threads_cores)) {
    process_cores = process_affinity().value_or(*first);
    first_threads_cores = *first;
  }
  return counter.count(process_cores, {awake, static_cast<double>(helpers_cpu_nanoseconds) * 1e-9},
                       now());
} catch (const std::bad_alloc&) {
  return 0;
}

int Crew::State::idle_cores() {
  if (insists) return INT_MAX - 1;
  if (now() - looked_at > seconds_between_counts) {
    const Uninterrupted with_a_file_open;
    const CallerStateGuard guard;
    if (!counting.exchange(true)) {
      idle = count_idle_cores();
      looked_at = now();
      counting = false;
    }
  }
  return std::min<int>(idle, static_cast<int>(seats.size()) - 1 - resting);
}

void Crew::State::follow_process() {
  if (now() - followed_at <= stint_seconds) return;
  const int cores = follow_affinity();
  allowed_cores = cores < cores_at_start ? cores : INT_MAX;
  followed_at = now();
}

int Crew::State::helpers_allowed() {
  follow_process();
  return allowed_cores > 1 ? std::min(idle_cores(), allowed_cores - 1) : 0;
}

void Crew::State::call_helpers(int helpers) {
  wanted = helpers;
  if (const int missing = helpers - awake; missing > 0) wake(round, missing);
  hire();
}

// Each new helper starts two more, so that the caller waits for one at most.
void Crew::State::hire() {
  int before = hired;
  do {
    if (before >= wanted) return;
  } while (!hired.compare_exchange_weak(before, before + 1));
  ++awake;
  try {
    QuietThread("fftlift-compute", [self = shared_from_this()] { self->serve(); }).detach();
  } catch (const std::exception&) {
    --awake;
    --hired;
  }
}

void Crew::State::serve() {
  hire();
  hire();
  // A thread with this policy never pushes another off its core when it wakes.
  const sched_param none{};
  if (!insists && sched_getscheduler(0) == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &none);
  std::uint32_t done = 0;
  int worker = 1;
  std::int64_t counted = 0;
  double counted_at = now();
  for (double since = now(); !closing;) {
    if (now() - counted_at > seconds_between_counts) {
      const std::int64_t used = cpu_nanoseconds_of_this_thread();
      helpers_cpu_nanoseconds += used - std::exchange(counted, used);
      counted_at = now();
    }
    const std::uint32_t seen = round;
    const bool is_open = seen % 2 == 1 && seen != done;
    if (withdraws(!is_open && now() - since > spin_seconds)) {
      const bool was_called = sleep_while(round, seen, &longest_sleep);
      ++awake;
      if (!was_called) break;
      since = now();
      continue;
    }
    if (is_open) {
      if (!help(seen, worker)) done = seen;
      since = now();
    }
    offer_core();
  }
  --awake;
  --hired;
}

// Counts this helper as asleep if it is out of work, or one too many.
bool Crew::State::withdraws(bool out_of_work) {
  int before = awake;
  do {
    if (!out_of_work && before <= wanted) return false;
  } while (!awake.compare_exchange_weak(before, before - 1));
  return true;
}

// Returns whether pieces may be left. It keeps its number if it can, since that one's scratch
// memory is in its cache.
bool Crew::State::help(std::uint32_t seen, int& worker) {
  bool more = false;
  ++inside;
  for (int tries = 1; round == seen && tries < workers; ++tries, ++worker) {
    if (worker >= workers) worker = 1;
    std::atomic<bool>& taken = seats[static_cast<std::size_t>(worker)].taken;
    if (taken || taken.exchange(true)) continue;
    more = work_for_a_stint(worker);
    taken = false;
    break;
  }
  if (--inside == 0 && caller_sleeps) wake(inside, 1);
  return more;
}

void Crew::State::offer_core() {
  const double start = now();
  sched_yield();
  const double lost = now() - start;
  if (insists || lost < seconds_of_a_lost_core) return;
  ++resting;
  --awake;
  usleep(static_cast<useconds_t>(std::min(10 * lost, longest_rest) * 1e6));
  ++awake;
  --resting;
}

// Returns whether pieces may be left. The clock is read in whole numbers, which raise no flag.
bool Crew::State::work_for_a_stint(int worker) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::nanoseconds stint(static_cast<std::int64_t>(stint_seconds * 1e9));
  const auto start = Clock::now();
  auto end = start;
  bool more = true;
  const auto work = [&] {
    for (; end - start < stint; end = Clock::now()) {
      const std::int64_t index = next++;
      more = index < count;
      if (!more) return;
      (*piece)(index, worker);
    }
  };
  arithmetic != nullptr ? arithmetic->run(work) : work();
  busy_nanoseconds += std::chrono::nanoseconds(end - start).count();
  return more;
}

Crew::Crew(int most_threads, bool insists)
    : most_threads_(most_threads),
      insists_(insists),
      state_(std::make_shared<State>(most_threads, insists)) {}

Crew::~Crew() {
  state_->closing = true;
  state_->round += 2;
  wake(state_->round, INT_MAX);
  for (Backoff backoff; state_->hired > 0;) backoff.pause();
}

bool Crew::has_room() const {
  return most_threads_ > 1 && !state_->held && state_->helpers_allowed() > 0;
}

void Crew::follow_process() {
  if (state_->hired > 0) state_->follow_process();
}

int Crew::peak_threads() const { return state_->peak; }

void Crew::forget_threads() { state_ = std::make_shared<State>(most_threads_, insists_); }

Crew::Shift::Shift(Crew& crew, std::int64_t useful_threads, Span span,
                   CallersArithmetic* arithmetic)
    : arithmetic_(arithmetic) {
  State& state = *crew.state_;
  const auto most = static_cast<int>(std::min<std::int64_t>(useful_threads, crew.most_threads_));
  if (most < 2 || state.held) return;
  threads_ = std::min(most, 1 + state.helpers_allowed());
  if (threads_ == 1) return;
  shield_.emplace(span);
  if (state.held.exchange(true)) {
    threads_ = 1;
    shield_.reset();
    return;
  }
  state_ = &state;
  state.peak = std::max<int>(state.peak, threads_);
}

Crew::Shift::~Shift() {
  if (state_ != nullptr) state_->held = false;
}

double Crew::Shift::share_out(std::int64_t count, Piece piece, std::int64_t most_threads) {
  const auto workers = static_cast<int>(std::min<std::int64_t>(threads_, most_threads));
  if (workers <= 1 || count == 1) {
    const double start = now();
    const auto work = [&] {
      for (std::int64_t index = 0; index < count; ++index) piece(index, 0);
    };
    arithmetic_ != nullptr ? arithmetic_->run(work) : work();
    return now() - start;
  }
  State& state = *state_;
  state.piece = &piece;
  state.arithmetic = arithmetic_;
  state.count = count;
  state.workers = workers;
  state.next = state.busy_nanoseconds = 0;
  ++state.round;
  do {
    state.call_helpers(std::min(workers - 1, state.idle_cores()));
  } while (state.work_for_a_stint(0));
  ++state.round;

  // A helper that has lost its core can have ours, if we sleep.
  for (const double since = now(); state.inside != 0 && now() - since < spin_seconds;) relax_core();
  state.caller_sleeps = true;
  for (std::uint32_t left = 0; (left = state.inside) != 0;) sleep_while(state.inside, left);
  state.caller_sleeps = false;
  return static_cast<double>(state.busy_nanoseconds) * 1e-9;
}

}  // namespace fftlift
