#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/crew.hpp"
#include "base/settings.hpp"
#include "engine/device_arrays.hpp"
#include "engine/heap.hpp"
#include "engine/planner.hpp"
#include "engine/router.hpp"
#include "ways/gpu/node.hpp"
#include "ways/own/fftw_library.hpp"

namespace fftlift {

class Gpu;
struct LaneKernels;

// What the engine may take of the machine. By default no other core, and any trial is worth its
// cost.
struct Allowance {
  int threads = 1;
  double share_of_run = 1e6;
  bool may_keep_arrays = false;
  bool may_use_kernels = false;  // This concerns the program's transforms.
};

// The ways, the router, the planners and the record. A process has one; tests make their own.
//
// The libraries beside libfftlift.so hold none of this code. They reach it through the virtual
// functions of this class and of those that it hands out.
class Engine : public Resource {
 public:
  // `process_start` is on the clock of now().
  Engine(Settings settings, DeviceOpener open_device, const StartThresholds& gpu_thresholds,
         double process_start, const Allowance& allowance = {}, Surroundings surroundings = {});

  // Before any work. The list goes from the way of last resort to the most specialised.
  Way& add_way(std::unique_ptr<Way> way) { return *ways_.emplace_back(std::move(way)); }
  const std::vector<std::unique_ptr<Way>>& ways() const { return ways_; }
  Gpu& gpu() const { return *gpu_; }
  DeviceArrays& device_arrays() { return *device_arrays_; }
  Crew& crew() { return crew_; }
  Heap* heap() { return heap_ ? &*heap_ : nullptr; }

  const Settings& settings() const { return settings_; }
  Router& router() { return *router_; }

  // These are references, or the compiler would call their virtual functions directly.
  struct Own {
    FftwLibrary& library;
    Planner& planner;
  };
  // Returns those of the library with this dlopen handle. Throws Error if it lacks a function.
  virtual Own& own(void* handle, Precision precision);
  // This serves a caller that has no library. FFTW is loaded on first use, or this throws
  // Error.
  Own& stand_in(Precision precision) {
    Own* const known = stand_ins_[static_cast<std::size_t>(precision)];
    return known != nullptr ? *known : load_stand_in(precision);
  }
  FftwLibrary& fftw(Precision precision) { return stand_in(precision).library; }
  OwnLibrary& library(Precision precision) { return fftw(precision); }
  Planner& planner(Precision precision) { return stand_in(precision).planner; }

  // In place and on this thread, with our own kernels whatever the lengths. Throws Error.
  virtual void transform_without_library(const Problem& problem, void* array) const;
  virtual const LaneKernels& lane_kernels() const;

  std::uint64_t gpu_calls() const { return router_->gpu_calls; }
  virtual void count_exchange(double seconds);
  // Counts time outside calls that the program alone would not have spent.
  virtual void count_cost(double seconds);
  virtual void count_handover(const Handover& handover);
  virtual Summary summary() const;
  virtual void note(const std::string& text);

  // From now on everything runs on the own library.
  void close();

  void before_fork();
  void after_fork(bool in_child);

 private:
  struct Loaded;

  virtual Own& load_stand_in(Precision precision);

  const Settings settings_;
  double run_start_;
  Statistics statistics_;
  const std::unique_ptr<Router> router_;
  Crew crew_;
  std::optional<Heap> heap_;
  std::mutex loading_;
  std::map<std::pair<void*, Precision>, std::shared_ptr<Loaded>> libraries_;
  std::array<std::atomic<Own*>, 2> stand_ins_{};
  std::vector<std::unique_ptr<Way>> ways_;
  Gpu* gpu_;
  std::optional<DeviceArrays> device_arrays_;
};

}  // namespace fftlift
