#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "base/settings.hpp"
#include "engine/planner.hpp"
#include "engine/router.hpp"
#include "ways/own/fftw_library.hpp"

namespace fftlift {

class Gpu;

// The ways, the router, the planners and the record. A process has one; tests make their own.
//
// The libraries beside libfftlift.so hold none of this code. They reach it through the virtual
// functions of this class and of those that it hands out.
class Engine : public Resource {
 public:
  // `process_start` is on the clock of now().
  Engine(Settings settings, DeviceOpener open_device, const StartThresholds& gpu_thresholds,
         double process_start);

  // Before any work. The list goes from the way of last resort to the most specialised.
  Way& add_way(std::unique_ptr<Way> way) { return *ways_.emplace_back(std::move(way)); }
  const std::vector<std::unique_ptr<Way>>& ways() const { return ways_; }
  Gpu& gpu() { return *gpu_; }

  const Settings& settings() const { return settings_; }
  Router& router() { return *router_; }

  // These load the library on first use, or throw Error.
  FftwLibrary& fftw(Precision precision) { return *loaded(precision).library; }
  OwnLibrary& library(Precision precision) { return fftw(precision); }
  Planner& planner(Precision precision) { return *loaded(precision).planner; }

  std::uint64_t gpu_calls() const { return router_->gpu_calls; }
  virtual void count_exchange(double seconds);
  virtual Summary summary() const;

  // From now on everything runs on the own library.
  void close();

  void before_fork();
  void after_fork(bool in_child);

 private:
  struct Loaded {
    std::unique_ptr<FftwLibrary> library;
    std::unique_ptr<Planner> planner;
    std::atomic<bool> ready{false};
  };

  Loaded& loaded(Precision precision) {
    Loaded& slot = loaded_[static_cast<std::size_t>(precision)];
    if (!slot.ready) load(precision, slot);
    return slot;
  }
  virtual void load(Precision precision, Loaded& slot);

  const Settings settings_;
  double run_start_;
  Statistics statistics_;
  const std::unique_ptr<Router> router_;
  std::mutex loading_;
  std::array<Loaded, 2> loaded_;
  std::vector<std::unique_ptr<Way>> ways_;
  Gpu* gpu_;
};

}  // namespace fftlift
