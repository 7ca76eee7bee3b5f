#pragma once

#include <array>
#include <vector>

#include "solvers/acoustics/medium.hpp"
#include "solvers/executor_arrays.hpp"

namespace fftlift::acoustic {

// p, u and v on the host, laid out as `Step` has them. Empty arrays stand for zeros.
template <class Real>
using Snapshot = std::array<std::vector<Real>, 3>;

// The width and height of p, u or v.
template <class Real>
std::array<std::int64_t, 2> extent_of(const Medium<Real>& medium, std::size_t part) {
  return {medium.nx + (part == 1 ? 1 : 0), medium.ny + (part == 2 ? 1 : 0)};
}

// The state of the air on one executor.
template <class Real>
class Field : public ExecutorArrays<Kernels> {
 public:
  Field(const Medium<Real>& medium, Executor& own)
      : ExecutorArrays(own, 9 * static_cast<std::size_t>(medium.count) * sizeof(Real),
                       "a sound field of " + medium.name + " cells"),
        medium_(medium) {}

  // So many steps have their signals and traces here at once, and take one turn of the GPU.
  static std::int64_t batch_of(const Medium<Real>& medium) {
    return std::clamp<std::int64_t>((1 << 20) / (medium.sources + medium.receivers + 1), 1, 256);
  }

  void restore(const Snapshot<Real>& snapshot) {
    for (std::size_t part = 0; part < 3; ++part) {
      if (snapshot[part].empty()) run(Clear<Real>{medium_.count, now_[part]});
      put(now_[part], snapshot[part].data(), static_cast<std::int64_t>(snapshot[part].size()));
    }
  }

  Snapshot<Real> snapshot() {
    Snapshot<Real> taken;
    for (std::size_t part = 0; part < 3; ++part) {
      taken[part].resize(static_cast<std::size_t>(medium_.count));
      get(taken[part].data(), now_[part], medium_.count);
    }
    return taken;
  }

  // It leaves out the empty cells.
  void read(std::size_t part, Real* host) {
    const auto [width, height] = extent_of(medium_, part);
    run(Compact<Real>{width * height, width, medium_.pitch, now_[part], next_[part]});
    get(host, next_[part], width * height);
  }

  // `steps` is at most one batch. `signals` and `traces` may be null.
  void advance(std::int64_t steps, const Real* signals, Real* traces) {
    if (signals != nullptr) put(signals_, signals, steps * medium_.sources);
    if (signals == nullptr && medium_.sources > 0)
      run(Clear<Real>{steps * medium_.sources, signals_});
    for (std::int64_t s = 0; s < steps; ++s) {
      step_.from = {now_[0], now_[1], now_[2]};
      step_.to = {next_[0], next_[1], next_[2]};
      step_.signals = signals_ + s * medium_.sources;
      step_.traces = traces_ + s * medium_.receivers;
      run(step_);
      std::swap(now_, next_);
    }
    // It waits even if there are none, so that a failure is found in this turn.
    Real unwanted = 0;
    const bool traced = traces != nullptr && medium_.receivers > 0;
    traced ? get(traces, traces_, steps * medium_.receivers) : get(&unwanted, now_[0], 1);
  }

  std::uint64_t version = 0;  // Its owner numbers the states, and it holds this one.

 private:
  Real* grid() { return zeros<Real>(medium_.count, medium_.pitch); }

  const Medium<Real>& medium_;
  std::array<Real*, 3> now_{grid(), grid(), grid()};
  std::array<Real*, 3> next_{grid(), grid(), grid()};
  Real* const signals_ = zeros<Real>(batch_of(medium_) * medium_.sources);
  Real* const traces_ = zeros<Real>(batch_of(medium_) * medium_.receivers);
  Step<Real> step_{medium_.count,
                   medium_.pitch,
                   {},
                   {},
                   copy_of(medium_.stiffness),
                   copy_of(medium_.push_x, medium_.pitch),
                   copy_of(medium_.push_y, medium_.pitch),
                   copy_of(medium_.retention_x),
                   copy_of(medium_.retention_y),
                   static_cast<Real>(1 / medium_.dx),
                   static_cast<Real>(1 / medium_.dy),
                   copy_of(medium_.probes),
                   static_cast<int>(medium_.probes.size())};
};

}  // namespace fftlift::acoustic
