#include "engine/transform.hpp"

#include "route/policy.hpp"

namespace fftlift {
namespace {

constexpr std::size_t most_transforms = 4096;

}  // namespace

void Transform::prepare(GpuSession& session, const MakeFft& make_fft) {
  const Scheduler::Ready ready = scheduler->provide(session.store(), make_fft);
  // A plan's first run loads its kernels, which no caller should wait for.
  for (const Schedule::Pass& pass : ready.schedule->passes) {
    ready.space.queue_slice(session.stream(), pass.layout, 0);
    if (pass.layout.slices > 1)
      ready.space.queue_slice(session.stream(), pass.layout, pass.layout.slices - 1);
  }
  session.stream().finish();
}

std::shared_ptr<Transform> TransformTable::find_or_make(const Problem& requested,
                                                        int fftw_threads) {
  Problem problem = canonical(requested);
  const std::size_t hash = hash_of(problem);
  const auto same = [&](const auto& transform) {
    return transform->fftw_threads == fftw_threads && transform->problem == problem;
  };
  if (const auto* const known = transforms_.find(hash, same)) return *known;

  auto transform = std::make_shared<Transform>();
  transform->route = route_by_shape(settings_.route, problem, obstacle_in(problem));
  transform->fftw_threads = fftw_threads;
  transform->learner = Learner(thresholds_.shape_seconds);
  if (settings_.reporting()) transform->counters = &statistics_.counters_for(problem);
  transform->bypass = !transform->may_use_gpu() && transform->counters == nullptr;
  transform->problem = std::move(problem);
  if (transform->may_use_gpu()) {
    transform->scheduler.emplace(transform->problem);
    transform->label = "fftlift " + label_of(transform->problem, Operation::transform);
  }

  transforms_.trim_to(most_transforms - 1);
  return transforms_.insert(hash, transform, 1);
}

}  // namespace fftlift
