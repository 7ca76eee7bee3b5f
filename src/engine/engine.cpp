#include "engine/engine.hpp"

#include "base/clock.hpp"
#include "base/error.hpp"

namespace fftlift {
namespace {

void run_on_fftw(const Plan& plan, const Arrays& arrays) {
  plan.fftw.execute_on(plan.handle, plan.request.problem.kind, plan.request.problem.split, arrays);
}

void* advanced(void* array, std::ptrdiff_t elements, std::size_t element_bytes) {
  return static_cast<std::byte*>(array) + elements * static_cast<std::ptrdiff_t>(element_bytes);
}

}  // namespace

Engine::Engine(Settings settings, DeviceOpener open_device, const Patience& patience,
               double process_start)
    : settings_(std::move(settings)),
      patience_(patience),
      gpu_(settings_, std::move(open_device), ledger_),
      auto_route_(gpu_, patience, process_start) {}

Planner& Engine::load_planner(Precision precision) {
  const auto index = static_cast<std::size_t>(precision);
  // Outside the lock: loading takes the loader's, which a thread that calls us may already hold.
  auto planner = std::make_unique<Planner>(precision, settings_, patience_, ledger_);
  const std::lock_guard lock(loading_);
  if (!planners_[index]) planners_[index] = std::move(planner);
  ready_planners_[index] = planners_[index].get();
  return *planners_[index];
}

void Engine::execute(const Plan& plan, const Arrays& arrays) {
  Tally* const tally = plan.transform->tally;
  const double start = tally != nullptr ? now() : 0;
  const Reason reason = dispatch(plan, arrays);
  if (means_gpu(reason)) ++gpu_calls_;
  if (tally != nullptr) tally->count_call(reason, now() - start);
}

void Engine::execute_foreign(const std::function<void()>& call_fftw) {
  if (!settings_.reporting()) return call_fftw();
  const double start = now();
  call_fftw();
  ledger_.others().count_call(Reason::foreign_plan, now() - start);
}

Reason Engine::dispatch(const Plan& plan, const Arrays& arrays) {
  Transform& transform = *plan.transform;
  Reason route = transform.route;
  if (!transform.layout) {
    run_on_fftw(plan, arrays);
    return route;
  }
  const bool learning = settings_.route == RouteMode::automatic;
  const Attempt attempt =
      learning ? auto_route_.offer(transform, arrays, route) : gpu_.run(*transform.layout, arrays);
  if (!attempt.refusal) {
    if (attempt.pinned && transform.tally != nullptr) transform.tally->count_pinned();
    return route;
  }
  if (attempt.finished_slices > 0) {
    finish_on_cpu(transform, arrays, attempt.finished_slices);
  } else {
    const double start = now();
    run_on_fftw(plan, arrays);
    if (learning) auto_route_.record_cpu(plan.transform, *attempt.refusal, now() - start);
  }
  return *attempt.refusal;
}

void Engine::finish_on_cpu(const Transform& transform, Arrays arrays, std::size_t finished_slices) {
  if (finished_slices == transform.layout->slices) return;
  Problem rest = transform.problem;
  Dim& outer = rest.batch.front();
  const auto skipped =
      static_cast<std::ptrdiff_t>(finished_slices) * transform.layout->items_per_slice;
  outer.n -= skipped;
  arrays.in = advanced(arrays.in, skipped * outer.in_stride, input_element_bytes(rest));
  arrays.out = advanced(arrays.out, skipped * outer.out_stride, output_element_bytes(rest));

  Planner& cpu = planner(rest.precision);
  // Any other flag would overwrite the arrays while planning.
  FftwPlan handle =
      cpu.locked([&](const Fftw& fftw) { return fftw.plan(rest, arrays, flag::estimate); });
  if (handle == nullptr) throw Error("the GPU failed, and FFTW cannot plan the rest of the batch");
  cpu.fftw().execute(handle);
  cpu.destroy_foreign(handle);
}

Summary Engine::summary() const {
  Summary summary = ledger_.summary();
  summary.route_mode = name_of(settings_.route);
  return summary;
}

void Engine::before_fork() {
  loading_.lock();
  for (const auto& planner : planners_) {
    if (planner) planner->before_fork();
  }
  ledger_.before_fork();
}

void Engine::after_fork(bool in_child) {
  gpu_.after_fork(in_child);
  if (in_child) gpu_calls_ = 0;
  ledger_.after_fork(in_child);
  for (const auto& planner : planners_) {
    if (planner) planner->after_fork(in_child);
  }
  loading_.unlock();
}

}  // namespace fftlift
