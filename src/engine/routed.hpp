#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "report/statistics.hpp"
#include "route/learner.hpp"
#include "ways/gpu/session.hpp"

namespace fftlift {

// Work that either side can do, call after call, and what is known about which side should.
struct Routed : Resource, std::enable_shared_from_this<Routed> {
  // Readies all that a call needs on the GPU. Throws DeviceError or OverMemoryCap.
  virtual void prepare(GpuSession& session, const MakeFft& make_fft) = 0;

  bool may_use_gpu() const { return means_gpu(route) || route == Reason::warming_up; }

  Reason route = Reason::small;  // `warming_up` leaves it to the learner.
  Counters* counters = nullptr;  // Null unless a report is wanted.
  std::string label;             // For profilers.
  // Set when there is nothing to decide or count, so that calls can go straight to FFTW.
  std::atomic<bool> bypass{false};

  std::mutex learning;
  Learner learner;
  std::atomic<bool> too_small{false};  // The learner's verdict, readable without the lock.
};

}  // namespace fftlift
