#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>

#include "base/settings.hpp"
#include "device/device.hpp"
#include "engine/device_store.hpp"
#include "layout/layout.hpp"
#include "report/ledger.hpp"
#include "transfer/pipeline.hpp"

namespace fftlift {

// Why the GPU did not finish a call. All but the first `finished_slices` are left for the CPU.
struct Refusal {
  Reason reason;
  std::size_t finished_slices = 0;
};

// The process's use of one GPU. Calls take turns: the link is their limit, and one call fills it.
class Gpu {
 public:
  Gpu(const Settings& settings, DeviceOpener open, Ledger& ledger);

  // Starts the device and builds plans as needed.
  std::optional<Refusal> run(const Layout& layout, const Arrays& arrays);

  // Lets a call under way end, and refuses all later ones.
  void close();
  // CUDA does not survive a fork.
  void after_fork_in_child();

 private:
  struct Running {
    Running(std::unique_ptr<Device> opened, const Settings& settings);

    std::unique_ptr<Device> device;
    DeviceStore store;
    Pipeline pipeline;
    int copy_threads;
  };

  void start();
  std::optional<Refusal> run_trip(const Layout& layout, const Arrays& arrays);
  Reason record_failure(const DeviceError& error);
  void retire(Reason why) { retired_ = why; }
  std::optional<Reason> retired() const;

  const Settings& settings_;
  const DeviceOpener open_;
  Ledger& ledger_;
  std::timed_mutex mutex_;
  std::atomic<bool> touched_{false};
  std::atomic<Reason> retired_{Reason::gpu_requested};  // Until it means the CPU.
  std::atomic<bool> warned_{false};
  std::unique_ptr<Running> running_;
};

}  // namespace fftlift
