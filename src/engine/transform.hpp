#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "base/lru_cache.hpp"
#include "base/settings.hpp"
#include "engine/routed.hpp"
#include "engine/scheduler.hpp"
#include "problem/problem.hpp"
#include "report/ledger.hpp"
#include "route/learner.hpp"

namespace fftlift {

// What all plans of one canonical problem and thread count share.
struct Transform final : Routed {
  void prepare(Lane& lane, const MakeFft& make_fft) override;

  Problem problem;
  int fftw_threads = 1;
  std::optional<Scheduler> scheduler;  // Present where the GPU may be used.
  // The most thorough planning so far. Plans older than that may be slower than a new one would be.
  std::atomic<int> rigour{0};
};

// Remembers recent transforms, whether or not they have plans.
class TransformTable {
 public:
  TransformTable(const Settings& settings, const Patience& patience, Ledger& ledger)
      : settings_(settings), patience_(patience), ledger_(ledger) {}

  std::shared_ptr<Transform> find_or_make(const Problem& requested, int fftw_threads);

 private:
  const Settings& settings_;
  const Patience patience_;
  Ledger& ledger_;
  LruCache<std::shared_ptr<Transform>> transforms_;
};

}  // namespace fftlift
