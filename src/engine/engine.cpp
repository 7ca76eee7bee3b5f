#include "engine/engine.hpp"

#include "base/clock.hpp"
#include "base/cores.hpp"
#include "base/guest.hpp"
#include "fft/instruction_sets.hpp"
#include "ways/cpu/cpu.hpp"
#include "ways/gpu/gpu.hpp"
#include "ways/own/own_way.hpp"

namespace fftlift {

Engine::Engine(Settings settings, DeviceOpener open_device, const StartThresholds& gpu_thresholds,
               double process_start, const Allowance& allowance, Surroundings surroundings)
    : settings_(std::move(settings)),
      run_start_(process_start),
      router_(
          std::make_unique<Router>(settings_, statistics_, process_start, allowance.share_of_run)),
      crew_(allowance.threads, settings_.threads.has_value()) {
  if (allowance.may_keep_arrays) heap_.emplace(statistics_);
  add_way(std::make_unique<OwnWay>(crew_, settings_));
  add_way(std::make_unique<NewerLibrary>());
  if (allowance.may_use_kernels)
    add_way(std::make_unique<Cpu>(crew_, lane_kernels_up_to(settings_.vector_bits)));
  gpu_ = &static_cast<Gpu&>(add_way(std::make_unique<Gpu>(
      settings_, std::move(open_device), gpu_thresholds, std::move(surroundings), statistics_)));
  device_arrays_.emplace(*gpu_);
}

struct Engine::Loaded {
  Loaded(Engine& engine, void* handle, Precision precision)
      : library(precision, handle, engine.settings_.route == RouteMode::repeatable),
        planner(engine, library, engine.statistics_) {}

  FftwLibrary library;
  Planner planner;
  Own own{library, planner};
};

Engine::Own& Engine::own(void* handle, Precision precision) {
  // Outside the lock: finding names takes the loader's, which a thread that calls us may hold.
  auto made = std::make_shared<Loaded>(*this, handle, precision);
  const std::lock_guard lock(loading_);
  return libraries_.try_emplace({handle, precision}, std::move(made)).first->second->own;
}

Engine::Own& Engine::load_stand_in(Precision precision) {
  Own& loaded = own(open_fftw(precision, settings_.fftw_location), precision);
  stand_ins_[static_cast<std::size_t>(precision)] = &loaded;
  return loaded;
}

void Engine::transform_without_library(const Problem& problem, void* array) const {
  transform_on_lanes(problem, array, lane_kernels());
}

const LaneKernels& Engine::lane_kernels() const {
  return lane_kernels_up_to(settings_.vector_bits);
}

void Engine::count_exchange(double seconds) { statistics_.count_exchange(seconds); }

void Engine::count_cost(double seconds) { statistics_.count_cost(seconds); }

void Engine::count_handover(const Handover& handover) {
  statistics_.count_handover(handover);
  router_->after_counting(now());
}

void Engine::note(const std::string& text) { statistics_.note(text); }

Summary Engine::summary() const {
  Summary summary = statistics_.summary();
  summary.route_mode = name_of(settings_.route);
  if (settings_.ranks > 1) summary.rank = settings_.rank;
  summary.verifies = settings_.verify;
  summary.run_seconds = now() - run_start_;
  summary.threads = crew_.peak_threads();
  summary.most_threads = crew_.most_threads();
  summary.exit_seconds = gpu_->exit_seconds();
  if (settings_.route != RouteMode::automatic) return summary;
  // With no other core, setting up the GPU has had the program's own core.
  const double costs =
      statistics_.cost_seconds() + summary.exit_seconds +
      (usable_cores(settings_.local_ranks) == 1 ? gpu_->set_up_seconds() : 0) +
      static_cast<double>(totals_of(summary).calls()) * router_->seconds_to_count_a_call();
  summary.gained_seconds = router_->account.saved() + (heap_ ? heap_->saved_seconds() : 0) - costs;
  return summary;
}

void Engine::close() {
  for (const auto& way : ways_) way->close();
}

void Engine::before_fork() {
  loading_.lock();
  for (const auto& [key, own] : libraries_) own->library.mutex.lock();
  statistics_.before_fork();
}

void Engine::after_fork(bool in_child) {
  for (const auto& way : ways_) way->after_fork(in_child);
  if (in_child) {
    router_->gpu_calls = 0;
    router_->account.clear();
    crew_.forget_threads();
    if (heap_) heap_->after_fork_in_child();
    run_start_ = now();
  }
  statistics_.after_fork(in_child);
  for (const auto& [key, own] : libraries_)
    in_child ? reset_after_fork(own->library.mutex) : own->library.mutex.unlock();
  loading_.unlock();
}

}  // namespace fftlift
