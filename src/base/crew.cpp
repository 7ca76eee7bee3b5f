#include "base/crew.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>

#include "base/cores.hpp"
#include "base/guest.hpp"
#include "base/spin.hpp"
#include "base/threads.hpp"

namespace fftlift {
namespace {

// Long enough to bridge two passes of one call.
constexpr double spin_seconds = 150e-6;
// A process ends with its last thread, so helpers do not wait for ever.
constexpr timespec longest_sleep{1, 0};
constexpr double seconds_between_counts = 2e-3;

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
  explicit State(bool insisting) : insists(insisting) {}

  int idle_cores();
  void hire();
  void serve();
  void help(std::uint32_t seen);
  void work(int worker);

  const bool insists;
  std::atomic<bool> held{false};
  std::atomic<bool> closing{false};
  std::atomic<int> peak{1};
  std::atomic<double> looked_at{-1};
  std::atomic<int> idle{0};

  std::atomic<int> wanted{0};
  std::atomic<int> hired{0};
  std::atomic<int> awake{0};

  alignas(64) Futex round{0};
  const Shift::Piece* piece = nullptr;
  std::int64_t count = 0;
  int workers = 0;
  alignas(64) std::atomic<std::int64_t> next{0};
  alignas(64) Futex inside{0};
  std::atomic<bool> caller_sleeps{false};
  std::atomic<int> next_worker{0};
  std::atomic<std::int64_t> busy_nanoseconds{0};
};

int Crew::State::idle_cores() {
  if (insists) return INT_MAX - 1;
  if (now() - looked_at > seconds_between_counts) {
    const Uninterrupted with_a_file_open;
    const CallerStateGuard guard;
    const int own = awake;
    idle = std::max(0, cores_without_work() + std::max<int>(own, awake));
    looked_at = now();
  }
  return idle;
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
  // Any other thread then takes the core at once, and a helper gets none that is in use.
  const sched_param none{};
  if (!insists) sched_setscheduler(0, SCHED_IDLE, &none);
  std::uint32_t done = 0;
  for (double since = now(); !closing;) {
    const std::uint32_t seen = round;
    if (seen % 2 == 1 && seen != done) {
      help(done = seen);
      since = now();
    } else if (now() - since < spin_seconds && awake <= wanted) {
      sched_yield();
    } else {
      --awake;
      const bool was_called = sleep_while(round, seen, &longest_sleep);
      ++awake;
      if (!was_called) break;
      since = now();
    }
  }
  --awake;
  --hired;
}

void Crew::State::help(std::uint32_t seen) {
  ++inside;
  if (round == seen) {
    if (const int worker = ++next_worker; worker < workers) work(worker);
  }
  if (--inside == 0 && caller_sleeps) wake(inside, 1);
}

void Crew::State::work(int worker) {
  const double start = now();
  for (std::int64_t index = 0; (index = next++) < count;) (*piece)(index, worker);
  busy_nanoseconds += static_cast<std::int64_t>((now() - start) * 1e9);
}

Crew::Crew(int most_threads, bool insists)
    : most_threads_(most_threads), insists_(insists), state_(std::make_shared<State>(insists)) {}

Crew::~Crew() {
  state_->closing = true;
  state_->round += 2;
  wake(state_->round, INT_MAX);
  for (Backoff backoff; state_->hired > 0;) backoff.pause();
}

bool Crew::has_room() const {
  return most_threads_ > 1 && !state_->held && state_->idle_cores() > 0;
}

int Crew::peak_threads() const { return state_->peak; }

void Crew::forget_threads() { state_ = std::make_shared<State>(insists_); }

Crew::Shift::Shift(Crew& crew, std::int64_t useful_threads) {
  State& state = *crew.state_;
  if (std::min<std::int64_t>(useful_threads, crew.most_threads_) < 2) return;
  shield_.emplace();
  if (state.held.exchange(true)) {
    shield_.reset();
    return;
  }
  state_ = &state;
  threads_ = static_cast<int>(
      std::min<std::int64_t>({useful_threads, crew.most_threads_, 1 + state.idle_cores()}));
  state.peak = std::max<int>(state.peak, threads_);
}

Crew::Shift::~Shift() {
  if (state_ != nullptr) state_->held = false;
}

double Crew::Shift::share_out(std::int64_t count, Piece piece) {
  if (threads_ == 1 || count == 1) {
    const double start = now();
    for (std::int64_t index = 0; index < count; ++index) piece(index, 0);
    return now() - start;
  }
  State& state = *state_;
  state.piece = &piece;
  state.count = count;
  state.workers = threads_;
  state.next = state.busy_nanoseconds = state.next_worker = 0;
  state.wanted = threads_ - 1;
  ++state.round;
  if (const int missing = threads_ - 1 - state.awake; missing > 0) wake(state.round, missing);
  state.hire();
  state.work(0);
  ++state.round;

  // A helper that has lost its core can have ours, if we sleep.
  for (const double since = now(); state.inside != 0 && now() - since < spin_seconds;) relax_core();
  state.caller_sleeps = true;
  for (std::uint32_t left = 0; (left = state.inside) != 0;) sleep_while(state.inside, left);
  state.caller_sleeps = false;
  return static_cast<double>(state.busy_nanoseconds) * 1e-9;
}

}  // namespace fftlift
