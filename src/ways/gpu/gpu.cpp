#include "ways/gpu/gpu.hpp"

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/guest.hpp"

namespace fftlift {
namespace {

// Bounded, since exit may have been called by a signal handler inside one of our calls.
constexpr double longest_wait_at_exit = 2;
// Enough to turn away every caller who has the choice.
constexpr double maintenance_seconds = 1000;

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

Gpu::Gpu(const Settings& settings, DeviceOpener open, Statistics& statistics)
    : settings_(settings),
      open_(std::move(open)),
      statistics_(statistics),
      background_([this] { release_lost_pins(); }) {}

Gpu::~Gpu() { close(); }

Attempt Gpu::run(const char* label, GpuCall call) {
  if (const auto why = retired()) return {why};
  asked_for_ = true;
  const Lock lock(mutex_);
  const CallerStateGuard guard;
  ensure_started();
  return run_in_turn(label, call, GpuSession::Build::as_needed);
}

Attempt Gpu::run_if_quick(const char* label, GpuCall call, double gpu_seconds, double cpu_seconds) {
  const Queued queued(queued_microseconds_, gpu_seconds);
  const double ahead = queued.seconds_ahead();
  if (ahead > 0 && ahead + gpu_seconds > cpu_seconds) return {Reason::gpu_busy};
  const Lock lock(mutex_);
  const CallerStateGuard guard;
  return run_in_turn(label, call, GpuSession::Build::never);
}

Attempt Gpu::run_in_turn(const char* label, GpuCall call, GpuSession::Build build) {
  if (const auto why = retired()) return {why};
  const double start = now();
  const std::unique_ptr<Device, void (*)(Device*)> turn(&session_->device(),
                                                        [](Device* device) { device->end_turn(); });
  Attempt attempt;
  try {
    turn->begin_turn(label);
    // Some drivers pin in a way that lets a fork hand the pages to the child.
    if (forked_since_last_call_.exchange(false)) session_->pins().release_all();
    attempt = call(*session_, build);
  } catch (const DeviceError& error) {
    session_->drain();
    attempt.error = error;
  } catch (const OverMemoryCap&) {
    attempt.refusal = Reason::over_memory_cap;
  }
  attempt.seconds = now() - start;
  statistics_.record_device_use(session_->store().ffts_made(), session_->store().peak_bytes());
  if (attempt.error) attempt.refusal = record_failure(*attempt.error);
  return attempt;
}

void Gpu::prepare(Routed& work, std::function<void(std::optional<Reason>)> done) {
  asked_for_ = true;
  if (!background_.post([this, &work, done = std::move(done)] { done(prepare_now(work)); })) {
    statistics_.note("no usable GPU: the process may start no thread to set it up");
    retire(Reason::no_gpu);
  }
}

std::optional<Reason> Gpu::prepare_now(Routed& work) {
  ensure_started();
  std::optional<Queued> maintenance(std::in_place, queued_microseconds_, maintenance_seconds);
  Lock lock(mutex_);
  const auto relock = [&] {
    maintenance.emplace(queued_microseconds_, maintenance_seconds);
    lock.lock();
  };
  const auto make_fft_aside = [&](Device& device, const FftShape& shape) {
    lock.unlock();
    maintenance.reset();
    try {
      auto fft = device.make_fft(shape);
      relock();
      return fft;
    } catch (...) {
      relock();
      throw;
    }
  };
  const auto prepare = [&](GpuSession& session, GpuSession::Build) {
    work.prepare(session, make_fft_aside);
    return Attempt{};
  };
  try {
    return run_in_turn("fftlift set-up", prepare, GpuSession::Build::as_needed).refusal;
  } catch (const std::bad_alloc&) {
    return Reason::out_of_memory;
  }
}

void Gpu::discard(std::unique_ptr<Resource> holder) {
  if (!holder) return;
  const auto out_of_reach = [&] { return retired() == Reason::forked || closed_; };
  const Lock lock = out_of_reach() ? Lock() : Lock(mutex_);
  const CallerStateGuard guard;
  out_of_reach() ? static_cast<void>(holder.release()) : holder.reset();
}

bool Gpu::holds(const void* array, const char* name) {
  const auto refuse = [&](const std::string& why) { reject_argument(name + why); };
  const auto usable = [&] { return started_ && !retired(); };
  const bool was_usable = usable();
  if (!was_usable) {
    if (host_can_read(array)) return false;
    const std::string unreadable = " is not in host memory, and ";
    if (settings_.route == RouteMode::cpu) refuse(unreadable + "FFTLIFT_ROUTE=cpu forbids the GPU");
    const Attempt attempt =
        run("fftlift set-up", [](GpuSession&, GpuSession::Build) { return Attempt{}; });
    if (attempt.refusal) throw error_for(attempt, name + unreadable + "the GPU cannot be used");
  }
  const Device::Place place = session_->device().place_of(array);
  if (place == Device::Place::another_device) {
    refuse(" is on another GPU than the one that fftlift uses; FFTLIFT_DEVICE chooses that");
  }
  if (place == Device::Place::host && !was_usable) refuse(" is neither in host nor in GPU memory");
  return place == Device::Place::this_device;
}

void Gpu::ensure_started() {
  if (started_) return;
  const std::lock_guard lock(starting_);
  if (started_ || retired()) return;
  const BlockedSignals blocked;  // CUDA's threads inherit this.
  session_ = start();
  started_ = session_ != nullptr;
}

std::unique_ptr<GpuSession> Gpu::start() {
  const auto cannot_pin = [this](const std::string& why) {
    statistics_.note("some arrays were staged instead of pinned: " + why);
  };
  try {
    auto device = open_({settings_.device, settings_.local_rank, [this] { return !retired(); }});
    if (retired()) {
      static_cast<void>(device.release());  // The process is ending; this would only delay it.
      return nullptr;
    }
    const std::string name = device->name();
    background_.start();
    auto session = std::make_unique<GpuSession>(
        std::move(device), settings_,
        PinnedArrays::Listeners{[this] { background_.poke(); }, cannot_pin});
    statistics_.name_device(name);
    return session;
  } catch (const std::exception& error) {
    if (retired()) return nullptr;
    const std::string message = std::string("no usable GPU: ") + error.what();
    statistics_.note(message);
    if (settings_.route == RouteMode::gpu || settings_.device) warn(message + "; using FFTW");
    retire(Reason::no_gpu);
    return nullptr;
  }
}

// Memory that the program has freed stays taken until it is unpinned.
void Gpu::release_lost_pins() {
  const Queued maintenance(queued_microseconds_, 1e-3);
  const Lock lock(mutex_);
  session_->pins().release_lost();
}

Reason Gpu::record_failure(const DeviceError& error) {
  const std::string message = std::string("a GPU call failed (") + error.what() + ")";
  statistics_.note(message);
  const bool full = error.severity() == DeviceError::Severity::out_of_memory;
  if (full) session_->store().clear();
  const bool expected = full && settings_.route == RouteMode::automatic;
  if (!expected && !warned_.exchange(true)) warn(message + "; FFTW takes over the work that fails");
  if (error.severity() == DeviceError::Severity::device_lost) retire(Reason::gpu_failed);
  return full ? Reason::out_of_memory : Reason::gpu_failed;
}

std::optional<Reason> Gpu::retired() const {
  const Reason reason = retired_;
  return means_gpu(reason) ? std::nullopt : std::optional(reason);
}

void Gpu::retire(Reason why) {
  Reason in_use = Reason::gpu_requested;
  retired_.compare_exchange_strong(in_use, why);
}

void Gpu::close() {
  if (retired() == Reason::forked) return;
  closed_ = true;
  retire(Reason::exiting);
  background_.close(longest_wait_at_exit);
  const Lock lock(mutex_, deadline_in(longest_wait_at_exit));
}

// CUDA does not survive a fork, and neither do our threads.
void Gpu::after_fork(bool in_child) {
  forked_since_last_call_ = true;
  if (in_child && asked_for_) retired_ = Reason::forked;
}

}  // namespace fftlift
