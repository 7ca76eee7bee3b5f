#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "base/lru_cache.hpp"
#include "base/settings.hpp"
#include "engine/routed.hpp"
#include "problem/problem.hpp"
#include "report/statistics.hpp"
#include "route/learner.hpp"
#include "ways/gpu/scheduler.hpp"

namespace fftlift {

// What all plans of one canonical problem and thread count share.
struct Transform final : Routed {
  void prepare(GpuSession& session, const MakeFft& make_fft) override;

  Problem problem;
  int fftw_threads = 1;
  std::optional<Scheduler> scheduler;  // Present where the GPU may be used.
  // The most thorough planning so far. Plans older than that may be slower than a new one would be.
  std::atomic<int> rigour{0};
};

// Remembers recent transforms, whether or not they have plans.
class TransformTable {
 public:
  TransformTable(const Settings& settings, const StartThresholds& thresholds,
                 Statistics& statistics)
      : settings_(settings), thresholds_(thresholds), statistics_(statistics) {}

  std::shared_ptr<Transform> find_or_make(const Problem& requested, int fftw_threads);

 private:
  const Settings& settings_;
  const StartThresholds thresholds_;
  Statistics& statistics_;
  LruCache<std::shared_ptr<Transform>> transforms_;
};

}  // namespace fftlift
