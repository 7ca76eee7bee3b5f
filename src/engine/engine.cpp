#include "engine/engine.hpp"

#include "base/clock.hpp"
#include "engine/verification.hpp"
#include "ways/gpu/transformer.hpp"

namespace fftlift {

Engine::Engine(Settings settings, DeviceOpener open_device, const StartThresholds& thresholds,
               double process_start)
    : settings_(std::move(settings)),
      thresholds_(thresholds),
      run_start_(process_start),
      gpu_(settings_, std::move(open_device), statistics_),
      auto_route_(gpu_, thresholds, process_start) {}

Planner& Engine::load_planner(Precision precision) {
  const auto index = static_cast<std::size_t>(precision);
  // Outside the lock: loading takes the loader's, which a thread that calls us may already hold.
  auto planner = std::make_unique<Planner>(precision, settings_, thresholds_, statistics_);
  const std::lock_guard lock(loading_);
  if (!planners_[index]) planners_[index] = std::move(planner);
  ready_planners_[index] = planners_[index].get();
  return *planners_[index];
}

void Engine::execute(const Plan& plan, const Arrays& arrays) {
  if (plan.composite) return plan.composite->execute(arrays);
  Transform& transform = *plan.transform;
  std::optional<TransformCheck> check;
  if (verifies(transform)) check.emplace(plan, arrays);
  TransformCall call(arrays);
  const Reason reason = execute(
      transform,
      [&](GpuSession& session, GpuSession::Build build) {
        return call.run(*transform.scheduler, session, build);
      },
      [&](std::size_t finished_slices) {
        if (finished_slices == 0) return plan.execute_on(arrays);
        call.finish_on_cpu(planner(transform.problem.precision), finished_slices);
      });
  if (check && means_gpu(reason)) check->compare(planner(transform.problem.precision));
}

bool Engine::verifies(const Routed& work) const {
  return settings_.verify && work.counters != nullptr && work.may_use_gpu() && !work.too_small &&
         !gpu_.retired() && (means_gpu(work.route) || gpu_.was_asked_for());
}

Reason Engine::execute(Routed& work, GpuCall on_gpu, FunctionRef<void(std::size_t)> on_cpu) {
  const double start = work.counters != nullptr ? now() : 0;
  const Reason reason = dispatch(work, on_gpu, on_cpu);
  count_call(work.counters, reason, work.counters != nullptr ? now() - start : 0);
  return reason;
}

Counters* Engine::counters_for(const Problem& problem, Operation operation) {
  return settings_.reporting() ? &statistics_.counters_for(problem, operation) : nullptr;
}

void Engine::count_call(Counters* counters, Reason reason, double seconds) {
  if (means_gpu(reason)) ++gpu_calls_;
  if (counters != nullptr) counters->count_call(reason, seconds);
}

void Engine::execute_foreign(const std::function<void()>& call_fftw) {
  if (!settings_.reporting()) return call_fftw();
  const double start = now();
  call_fftw();
  statistics_.others().count_call(Reason::foreign_plan, now() - start);
}

Reason Engine::dispatch(Routed& work, GpuCall on_gpu, FunctionRef<void(std::size_t)> on_cpu) {
  Reason route = work.route;
  if (!work.may_use_gpu()) {
    on_cpu(0);
    return route;
  }
  const bool learning = route == Reason::warming_up;
  const Attempt attempt =
      learning ? auto_route_.offer(work, on_gpu, route) : gpu_.run(work.label.c_str(), on_gpu);
  if (!attempt.refusal) {
    if (work.counters != nullptr) work.counters->count_split(attempt.split);
    return route;
  }
  const double start = now();
  on_cpu(attempt.finished_slices);
  if (learning && attempt.finished_slices == 0) {
    auto_route_.record_cpu(work, *attempt.refusal, now() - start);
  }
  return *attempt.refusal;
}

Summary Engine::summary() const {
  Summary summary = statistics_.summary();
  summary.route_mode = name_of(settings_.route);
  if (settings_.ranks > 1) summary.rank = settings_.rank;
  summary.run_seconds = now() - run_start_;
  return summary;
}

void Engine::before_fork() {
  loading_.lock();
  for (const auto& planner : planners_) {
    if (planner) planner->before_fork();
  }
  statistics_.before_fork();
}

void Engine::after_fork(bool in_child) {
  gpu_.after_fork(in_child);
  if (in_child) {
    gpu_calls_ = 0;
    run_start_ = now();
  }
  statistics_.after_fork(in_child);
  for (const auto& planner : planners_) {
    if (planner) planner->after_fork(in_child);
  }
  loading_.unlock();
}

}  // namespace fftlift
