#include "engine/gpu.hpp"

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

Gpu::Gpu(const Settings& settings, DeviceOpener open, Ledger& ledger)
    : settings_(settings),
      open_(std::move(open)),
      ledger_(ledger),
      background_([this] { release_lost_pins(); }) {}

Gpu::~Gpu() { close(); }

Attempt Gpu::run(const Layout& layout, const Arrays& arrays) {
  if (const auto why = retired()) return {why};
  asked_for_ = true;
  const Lock lock(mutex_);
  const CallerStateGuard guard;
  if (!lane_ && !retired()) lane_ = start();
  return run_in_turn(layout, arrays, Lane::Build::as_needed);
}

Attempt Gpu::run_if_quick(const Layout& layout, const Arrays& arrays, double gpu_seconds,
                          double cpu_seconds) {
  const Queued queued(queued_microseconds_, gpu_seconds);
  const double ahead = queued.seconds_ahead();
  if (ahead > 0 && ahead + gpu_seconds > cpu_seconds) return {Reason::gpu_busy};
  const Lock lock(mutex_);
  const CallerStateGuard guard;
  return run_in_turn(layout, arrays, Lane::Build::never);
}

Attempt Gpu::run_in_turn(const Layout& layout, const Arrays& arrays, Lane::Build build) {
  if (const auto why = retired()) return {why};
  // Some drivers pin in a way that lets a fork hand the pages to the child.
  if (forked_since_last_call_.exchange(false)) lane_->pins().release_all();
  Attempt attempt = lane_->run(layout, arrays, build);
  if (attempt.error) attempt.refusal = record_failure(*attempt.error);
  return attempt;
}

void Gpu::prepare(const Layout& layout, std::function<void(std::optional<Reason>)> done) {
  asked_for_ = true;
  if (!background_.post([this, &layout, done = std::move(done)] { done(prepare_now(layout)); })) {
    ledger_.note("no usable GPU: the process may start no thread to set it up");
    retire(Reason::no_gpu);
  }
}

std::optional<Reason> Gpu::prepare_now(const Layout& layout) {
  // Only this thread starts the lane or builds plans, so it need not hold the lock for either.
  std::unique_ptr<Lane> started = lane_ || retired() ? nullptr : start();
  std::optional<Queued> maintenance(std::in_place, queued_microseconds_, maintenance_seconds);
  Lock lock(mutex_);
  if (started) lane_ = std::move(started);
  if (const auto why = retired()) return why;
  const auto relock = [&] {
    maintenance.emplace(queued_microseconds_, maintenance_seconds);
    lock.lock();
  };
  try {
    const bool fits = lane_->prepare(layout, [&](Device& device, const FftShape& shape) {
      lock.unlock();
      maintenance.reset();
      auto fft = device.make_fft(shape);
      relock();
      return fft;
    });
    return fits ? std::nullopt : std::optional(Reason::over_memory_cap);
  } catch (const DeviceError& error) {
    if (!lock) relock();
    return record_failure(error);
  } catch (const std::bad_alloc&) {
    return Reason::out_of_memory;
  }
}

std::unique_ptr<Lane> Gpu::start() {
  const auto cannot_pin = [this](const std::string& why) {
    ledger_.note("some arrays were staged instead of pinned: " + why);
  };
  try {
    auto device = open_({settings_.device, settings_.local_rank, [this] { return !retired(); }});
    if (retired()) {
      static_cast<void>(device.release());  // The process is ending; this would only delay it.
      return nullptr;
    }
    const std::string name = device->name();
    background_.start();
    auto lane =
        std::make_unique<Lane>(std::move(device), settings_,
                               PinnedArrays::Listeners{[this] { background_.poke(); }, cannot_pin});
    ledger_.name_device(name);
    return lane;
  } catch (const std::exception& error) {
    if (retired()) return nullptr;
    const std::string message = std::string("no usable GPU: ") + error.what();
    ledger_.note(message);
    if (settings_.route == RouteMode::gpu || settings_.device) warn(message + "; using FFTW");
    retire(Reason::no_gpu);
    return nullptr;
  }
}

// Memory that the program has freed stays taken until it is unpinned.
void Gpu::release_lost_pins() {
  const Queued maintenance(queued_microseconds_, 1e-3);
  const Lock lock(mutex_);
  lane_->pins().release_lost();
}

Reason Gpu::record_failure(const DeviceError& error) {
  const std::string message = std::string("a GPU call failed (") + error.what() + ")";
  ledger_.note(message);
  const bool full = error.severity() == DeviceError::Severity::out_of_memory;
  if (full) lane_->give_memory_back();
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
