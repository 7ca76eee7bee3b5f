#include "engine/auto_route.hpp"

#include "base/clock.hpp"
#include "base/spin.hpp"

namespace fftlift {
namespace {

// Gives up in the end: after a fork, the holder may be a thread that the child does not have.
std::unique_lock<std::mutex> briefly_await(std::mutex& mutex) {
  std::unique_lock lock(mutex, std::try_to_lock);
  for (int tries = 0; !lock && tries < 100; ++tries) {
    sched_yield();
    static_cast<void>(lock.try_lock());
  }
  return lock;
}

}  // namespace

Attempt AutoRoute::offer(Routed& work, GpuCall call, Reason& route) {
  if (const auto why = gpu_.retired()) {
    if (work.counters == nullptr) work.bypass = true;
    return {work.too_small ? Reason::small : *why};
  }
  if (work.too_small) return {Reason::small};
  Learner& learner = work.learner;
  auto lock = briefly_await(work.learning);
  if (!lock) return {Reason::gpu_busy};
  route = learner.choose();
  if (!means_gpu(route)) return {route};
  const double gpu_seconds = learner.gpu_seconds();
  const double cpu_seconds = learner.cpu_seconds();
  lock.unlock();

  Attempt attempt = gpu_.run_if_quick(work.label.c_str(), call,
                                      gpu_seconds > 0 ? gpu_seconds : cpu_seconds, cpu_seconds);
  if (attempt.refusal == Reason::gpu_busy || !(lock = briefly_await(work.learning))) return attempt;
  if (attempt.refusal) {
    learner.unprepared(*attempt.refusal);
  } else {
    learner.record_gpu(route, attempt.seconds, attempt.atypical);
  }
  return attempt;
}

void AutoRoute::record_cpu(Routed& work, Reason reason, double seconds) {
  if (work.too_small || gpu_.retired()) return;
  Learner& learner = work.learner;
  auto lock = briefly_await(work.learning);
  if (!lock) return;
  learner.record_cpu(reason, seconds);
  if (learner.is_too_small()) {
    work.too_small = true;
    work.bypass = work.counters == nullptr;
    return;
  }
  if (!gpu_has_been_earned(seconds) || !learner.wants_preparing()) return;
  learner.begin_preparing();
  lock.unlock();
  gpu_.prepare(work, [kept = work.shared_from_this()](std::optional<Reason> failure) {
    const std::lock_guard learning(kept->learning);
    failure ? kept->learner.unprepared(*failure) : kept->learner.prepared();
  });
}

bool AutoRoute::gpu_has_been_earned(double seconds) {
  if (gpu_.was_asked_for()) return true;
  const long total = cpu_microseconds_ += static_cast<long>(seconds * 1e6);
  return static_cast<double>(total) * 1e-6 >= thresholds_.total_seconds &&
         now() - process_start_ >= thresholds_.process_seconds;
}

}  // namespace fftlift
