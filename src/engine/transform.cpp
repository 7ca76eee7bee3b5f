#include "engine/transform.hpp"

#include "route/route.hpp"

namespace fftlift {
namespace {

constexpr std::size_t most_transforms = 4096;

}  // namespace

std::shared_ptr<Transform> TransformTable::find_or_make(const Problem& requested,
                                                        int fftw_threads) {
  Problem problem = canonical(requested);
  const std::size_t hash = hash_of(problem);
  const auto same = [&](const auto& transform) {
    return transform->fftw_threads == fftw_threads && transform->problem == problem;
  };
  if (const auto* const known = transforms_.find(hash, same)) return *known;

  auto transform = std::make_shared<Transform>();
  auto laid_out = lay_out(problem);
  const auto* const obstacle = std::get_if<Obstacle>(&laid_out);
  transform->route = route_by_shape(settings_.route, problem,
                                    obstacle != nullptr ? std::optional(*obstacle) : std::nullopt);
  if (transform->may_use_gpu()) {
    transform->layout = std::get<Layout>(std::move(laid_out));
    transform->label = "fftlift " + label_of(problem, Operation::transform);
    transform->layout->serial = new_serial();
  }
  transform->fftw_threads = fftw_threads;
  transform->learner = Learner(patience_.shape_seconds);
  if (settings_.reporting()) transform->tally = &ledger_.tally_for(problem);
  transform->bypass = !transform->layout && transform->tally == nullptr;
  transform->problem = std::move(problem);

  transforms_.trim_to(most_transforms - 1);
  return transforms_.insert(hash, transform, 1);
}

}  // namespace fftlift
