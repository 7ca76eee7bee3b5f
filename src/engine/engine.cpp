#include "engine/engine.hpp"

#include "base/clock.hpp"
#include "base/guest.hpp"
#include "ways/gpu/gpu.hpp"
#include "ways/own/own_way.hpp"

namespace fftlift {

Engine::Engine(Settings settings, DeviceOpener open_device, const StartThresholds& gpu_thresholds,
               double process_start)
    : settings_(std::move(settings)),
      run_start_(process_start),
      router_(std::make_unique<Router>(settings_, statistics_, process_start)) {
  add_way(std::make_unique<OwnWay>());
  gpu_ = &static_cast<Gpu&>(add_way(
      std::make_unique<Gpu>(settings_, std::move(open_device), gpu_thresholds, statistics_)));
}

void Engine::load(Precision precision, Loaded& slot) {
  // Outside the lock: loading takes the loader's, which a thread that calls us may already hold.
  auto library = std::make_unique<FftwLibrary>(precision, settings_.fftw_location);
  const std::lock_guard lock(loading_);
  if (slot.ready) return;
  slot.planner = std::make_unique<Planner>(*this, *library, statistics_);
  slot.library = std::move(library);
  slot.ready = true;
}

void Engine::count_exchange(double seconds) { statistics_.count_exchange(seconds); }

Summary Engine::summary() const {
  Summary summary = statistics_.summary();
  summary.route_mode = name_of(settings_.route);
  if (settings_.ranks > 1) summary.rank = settings_.rank;
  summary.run_seconds = now() - run_start_;
  return summary;
}

void Engine::close() {
  for (const auto& way : ways_) way->close();
}

void Engine::before_fork() {
  loading_.lock();
  for (Loaded& slot : loaded_) {
    if (slot.ready) slot.library->mutex.lock();
  }
  statistics_.before_fork();
}

void Engine::after_fork(bool in_child) {
  for (const auto& way : ways_) way->after_fork(in_child);
  if (in_child) {
    router_->gpu_calls = 0;
    run_start_ = now();
  }
  statistics_.after_fork(in_child);
  for (Loaded& slot : loaded_) {
    if (slot.ready) in_child ? reset_after_fork(slot.library->mutex) : slot.library->mutex.unlock();
  }
  loading_.unlock();
}

}  // namespace fftlift
