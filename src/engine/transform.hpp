#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "base/lru_cache.hpp"
#include "base/settings.hpp"
#include "layout/layout.hpp"
#include "problem/problem.hpp"
#include "report/ledger.hpp"

namespace fftlift {

// What all plans of one canonical problem share.
struct Transform {
  Problem problem;
  std::optional<Layout> layout;  // Present where the GPU may be used.
  Reason route = Reason::small;
  Tally* tally = nullptr;  // Null unless a report is wanted.

  // Set when there is nothing to decide or count, so that calls go straight to FFTW.
  std::atomic<bool> bypass{false};
  // The most thorough planning so far. Plans older than that may be slower than a new one would be.
  std::atomic<int> rigour{0};
};

// Remembers recent transforms, whether or not they have plans.
class TransformTable {
 public:
  TransformTable(const Settings& settings, Ledger& ledger) : settings_(settings), ledger_(ledger) {}

  std::shared_ptr<Transform> find_or_make(const Problem& requested);

 private:
  const Settings& settings_;
  Ledger& ledger_;
  LruCache<std::shared_ptr<Transform>> transforms_;
};

}  // namespace fftlift
