#include "ways/gpu/gpu.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/guest.hpp"
#include "device/cut_off.hpp"
#include "device/module.hpp"
#include "ways/gpu/convolution/gpu_convolver.hpp"
#include "ways/gpu/transformer.hpp"

namespace fftlift {
namespace {

// Bounded, since exit may have been called by the handler of a fault inside one of our calls.
constexpr double longest_wait_at_exit = 2;
// This much queued work turns away every caller who has the choice.
constexpr double maintenance_seconds = 1000;
constexpr double longest_brief_turn = 5e-3;

// Counts some seconds of work as queued, for a scope.
class Queued {
 public:
  Queued(std::atomic<long>& total, double seconds)
      : total_(total), own_(static_cast<long>(seconds * 1e6) + 1), ahead_(total.fetch_add(own_)) {}
  ~Queued() { total_ -= own_; }
  Queued(const Queued&) = delete;
  Queued& operator=(const Queued&) = delete;

  double seconds_ahead() const { return static_cast<double>(ahead_) * 1e-6; }

 private:
  std::atomic<long>& total_;
  long own_;
  long ahead_;
};

}  // namespace

Gpu::Gpu(const Settings& settings, DeviceOpener open, const StartThresholds& starts_after,
         Surroundings surroundings, Statistics& statistics)
    : Way(Processor::gpu, starts_after),
      settings_(settings),
      open_(std::move(open)),
      statistics_(statistics),
      node_(settings, std::move(surroundings)),
      background_([this] { return look_after_pins(); }) {}

Attempt Gpu::run(const Turn& turn, GpuCall call, const std::optional<Budget>& budget) {
  if (const auto why = retired()) return {why};
  ask_for_it();
  Attempt attempt{Reason::failed};
  run_shielded(turn.span != nullptr ? turn.span->load() : Span::open,
               [&] { attempt = await_turn(turn, call, budget); });
  return attempt;
}

Attempt Gpu::await_turn(const Turn& turn, GpuCall call, const std::optional<Budget>& budget) {
  const CallerStateGuard guard;
  std::optional<Queued> queued;
  if (budget) {
    const double ahead =
        queued.emplace(queued_microseconds_, budget->expected_seconds).seconds_ahead();
    if (ahead > 0 && ahead + budget->expected_seconds > budget->rival_seconds)
      return {Reason::busy};
    // Loading a new plan's kernels holds up every other call for about 70 ms.
    if (planning_ && budget->rival_seconds < 2 * budget->expected_seconds) return {Reason::busy};
  }
  const double arrival = now();
  const Lock lock(mutex_);
  ensure_started();
  const double waited = now() - arrival;
  Attempt attempt = run_in_turn(turn, call);
  if (turn.span != nullptr && !attempt.refusal)
    *turn.span = now() - arrival < longest_brief_turn ? Span::brief : Span::open;
  attempt.waited_seconds = waited;
  return attempt;
}

Attempt Gpu::run_in_turn(const Turn& turn, GpuCall call) {
  notice_closed_descriptors();
  if (const auto why = retired()) return {why};
  if (!turn.has_device_arrays && could_lock_out_managed_memory()) return {Reason::absent};
  const std::unique_ptr<Device, void (*)(Device*)> in_turn(
      &session_->device(), [](Device* device) { device->end_turn(); });
  Attempt attempt;
  try {
    in_turn->begin_turn(turn.label);
    // Some drivers pin in a way that lets a fork hand the pages to the child.
    if (forked_since_last_call_.exchange(false)) session_->pipeline().pins().release_all();
    attempt = call(*session_);
  } catch (const DeviceError& error) {
    session_->pipeline().drain();
    attempt.error = error;
  } catch (const OverMemoryCap&) {
    attempt.refusal = Reason::over_memory_cap;
  }

  statistics_.record_device_use(session_->store().ffts_made(), session_->store().peak_bytes());
  if (attempt.error) attempt.refusal = record_failure(*attempt.error);
  return attempt;
}

std::unique_ptr<Transformer> Gpu::transformer_for(const Problem& problem,
                                                  const std::string& label) {
  return std::make_unique<GpuTransformer>(*this, problem, label);
}

std::unique_ptr<WayConvolver> Gpu::convolver_for(const ConvolutionTask& task) {
  return std::make_unique<GpuConvolver>(*this, task);
}

Attempt Gpu::with_executor(const char* label, FunctionRef<void(Executor&)> work) {
  return run({label}, [&](GpuSession& session) {
    work(session);
    return Attempt{};
  });
}

void Gpu::prepare(const Preparation& work, const Prepared& done) {
  ask_for_it();
  const auto job = [this, work, done] {
    done(prepare_now(work));
    set_up_cpu_nanoseconds_ = cpu_nanoseconds_of_this_thread();
  };
  if (!background_.post(job)) {
    statistics_.note("no usable GPU: the process may start no thread to set it up");
    retire(State::absent);
  }
}

std::optional<Reason> Gpu::prepare_now(const Preparation& work) {
  ensure_started();
  std::optional<Queued> maintenance(std::in_place, queued_microseconds_, maintenance_seconds);
  Lock lock(mutex_);
  const auto relock = [&](Lock* unlocked) {
    maintenance.emplace(queued_microseconds_, maintenance_seconds);
    planning_ = false;
    unlocked->lock();
  };
  const auto make_fft_aside = [&](Device& device, const FftShape& shape) {
    const std::unique_ptr<Lock, decltype(relock)> on_return(&lock, relock);
    planning_ = true;
    lock.unlock();
    maintenance.reset();
    return device.make_fft(shape);
  };
  const auto prepare = [&](GpuSession& session) {
    work(session, make_fft_aside);
    return Attempt{};
  };
  try {
    return run_in_turn({"fftlift set-up"}, prepare).refusal;
  } catch (const std::bad_alloc&) {
    return Reason::out_of_memory;
  }
}

void Gpu::discard(std::unique_ptr<Resource> made) {
  if (!made) return;
  Resource* const leaked = made.release();
  if (state_ == State::forked || closed_) return;
  run_shielded(Span::open, [&] {
    const Lock lock(mutex_);
    const CallerStateGuard guard;
    notice_closed_descriptors();
    if (!closed_) delete leaked;
  });
}

// On such a GPU, a program with managed memory would crash if it touched that while our kernels
// run.
bool Gpu::could_lock_out_managed_memory() {
  Device& device = session_->device();
  if (device.shares_managed_memory() || !(device.program_uses_it() || other_users_.are_loaded()))
    return false;
  statistics_.note(
      "host arrays stayed on the CPU: the program uses CUDA itself, and on this GPU any kernel "
      "would lock it out of its managed memory");
  return true;
}

// A rank that has posted nothing may have a card of its own. That is not risked if it has CUDA
// code.
bool Gpu::could_lock_out_ranks() {
  const Node::Ranks ranks = node_.ranks_on_our_card(now());
  return ranks.present > 1 || (ranks.absent > 0 && other_users_.are_loaded());
}

// CUDA's descriptors went with ours, and their numbers may be the program's files by now.
void Gpu::notice_closed_descriptors() {
  if (!started_ || witness_->is_still_ours() || std::exchange(abandoned_, true)) return;
  closed_ = true;
  retire(State::lost);
  session_->pipeline().pins().stop_watching();
  if (!session_->device().program_uses_it() && !other_users_.are_loaded()) cut_off_gpu_driver();
  const std::string message = "the program closed CUDA's file descriptors";
  statistics_.note(message);
  if (settings_.route != RouteMode::automatic && state_ == State::lost)
    warn(message + "; FFTW takes over");
}

bool Gpu::holds(const void* array, const char* name) {
  const auto refuse = [&](const std::string& why) { reject_argument(name + why); };
  const bool was_usable = started_ && !retired();
  if (!was_usable) {
    if (host_can_read(array)) return false;
    const std::string unreadable = " is not in host memory, and ";
    if (settings_.route == RouteMode::cpu) refuse(unreadable + "FFTLIFT_ROUTE=cpu forbids the GPU");
    const Attempt attempt =
        run({"fftlift set-up", nullptr, true}, [](GpuSession&) { return Attempt{}; });
    if (attempt.refusal) throw error_for(attempt, name + unreadable + "the GPU cannot be used");
  }
  const Device::Place place = session_->device().place_of(array);
  if (place == Device::Place::another_device) {
    refuse(" is on another GPU than the one that fftlift uses; FFTLIFT_DEVICE chooses that");
  }
  if (place == Device::Place::host && !was_usable) refuse(" is neither in host nor in GPU memory");
  return place == Device::Place::this_device;
}

// The caller waits for the start. Between two waits of a solve, each sharer has a turn.
Estimate Gpu::estimate(const SolveSize& size) const {
  constexpr double seconds_of_an_element = 15e-9;
  constexpr double seconds_of_a_round_trip = 25e-6;
  const int sharers = settings_.route == RouteMode::automatic ? node_.ranks_dealt_our_card() : 1;
  const double round_trip = sharers > 1 ? seconds_of_a_turn : seconds_of_a_round_trip;
  return {sharers * (size.elements * seconds_of_an_element + size.round_trips * round_trip),
          priced_for(gpu_thresholds(1), sharers).price};
}

Seat Gpu::seat(const Account& account, bool is_about_to_start) {
  return node_.seat(account, now(), is_about_to_start);
}

double Gpu::set_up_seconds() const {
  return state_ != State::forked ? static_cast<double>(set_up_cpu_nanoseconds_) * 1e-9 : 0;
}

// The end comes after the report, so it can only be reckoned.
double Gpu::exit_seconds() const {
  return started_ && state_ != State::forked ? node_.started_processes() * seconds_to_end_a_context
                                             : 0;
}

void Gpu::ask_for_it() {
  if (!asked_for_ && !asked_for_.exchange(true)) node_.start(now());
}

void Gpu::ensure_started() {
  if (started_) return;
  const std::lock_guard lock(starting_);
  if (started_ || retired()) return;
  session_ = start();
  started_ = session_ != nullptr;
}

std::unique_ptr<GpuSession> Gpu::start() {
  const auto cannot_pin = [this](const std::string& why) {
    statistics_.note("some arrays were staged instead of pinned: " + why);
  };
  try {
    DeviceChoice choice{settings_.device, settings_.local_rank, [this] { return !retired(); }};
    choice.may_lock_out_others = settings_.route == RouteMode::gpu || !could_lock_out_ranks();
    auto device = open_(choice);
    if (retired()) {
      static_cast<void>(device.release());  // The process is ending; this would only delay it.
      return nullptr;
    }
    const std::string name = device->name();
    if (witness_.emplace(memfd_create("fftlift", MFD_CLOEXEC)).number() < 0)
      throw Error("the process may open no more files");
    background_.start();
    const Node::Ranks ranks = node_.ranks_on_our_card(now());
    auto session = std::make_unique<GpuSession>(
        std::move(device), settings_, ranks.present + ranks.absent,
        PinnedArrays::Listeners{[this] { background_.poke(); }, cannot_pin});
    statistics_.name_device(name);
    return session;
  } catch (const std::exception& error) {
    if (retired()) return nullptr;
    const std::string message = std::string("no usable GPU: ") + error.what();
    statistics_.note(message);
    const bool can_be_mended =
        dynamic_cast<const MissingLibrary*>(&error) != nullptr && may_be_present();
    if (settings_.route == RouteMode::gpu || settings_.device || can_be_mended)
      warn(message + "; using FFTW");
    retire(State::absent);
    node_.leave();
    return nullptr;
  }
}

// Memory that the program has freed stays taken until it is unpinned.
bool Gpu::look_after_pins() {
  const Lock lock(mutex_);
  notice_closed_descriptors();
  return !closed_ && session_->pipeline().pins().release_unsafe();
}

Reason Gpu::record_failure(const DeviceError& error) {
  const std::string message = std::string("a GPU call failed (") + error.what() + ")";
  statistics_.note(message);
  const bool full = error.severity() == DeviceError::Severity::out_of_memory;
  if (full) session_->store().clear();
  const bool expected = full && settings_.route == RouteMode::automatic;
  if (!expected && !warned_.exchange(true)) warn(message + "; FFTW takes over the work that fails");
  if (error.severity() == DeviceError::Severity::device_lost) retire(State::lost);
  return full ? Reason::out_of_memory : Reason::failed;
}

bool Gpu::may_be_present() const {
  return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

std::optional<Reason> Gpu::retired() const {
  constexpr std::array<std::optional<Reason>, 5> by_state{
      std::nullopt, Reason::absent, Reason::failed, Reason::forked, Reason::exiting};
  return by_state.at(static_cast<std::size_t>(state_.load()));
}

void Gpu::retire(State to) {
  State usable = State::usable;
  state_.compare_exchange_strong(usable, to);
}

void Gpu::close() {
  const NoCancellation waiting;
  if (state_ == State::forked) return;
  closed_ = true;
  retire(State::exiting);
  background_.close(longest_wait_at_exit);
  const Lock lock(mutex_, deadline_in(longest_wait_at_exit));
  if (lock) notice_closed_descriptors();
  node_.leave();
}

// CUDA does not survive a fork, and neither do our threads.
void Gpu::after_fork(bool in_child) {
  forked_since_last_call_ = true;
  if (in_child) node_.after_fork_in_child();
  if (in_child && asked_for_) state_ = State::forked;
}

}  // namespace fftlift
