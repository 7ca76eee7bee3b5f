#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "base/background.hpp"
#include "base/function_ref.hpp"
#include "base/settings.hpp"
#include "device/device.hpp"
#include "engine/routed.hpp"
#include "report/statistics.hpp"
#include "ways/gpu/session.hpp"

namespace fftlift {

// Work for one turn in the session. It may throw what the session's calls do.
using GpuCall = FunctionRef<Attempt(GpuSession&, GpuSession::Build)>;

// The life of the process's GPU: its start, its failures and its end. Calls take turns in its one
// lane, since the link is their limit and one call fills it.
class Gpu {
 public:
  Gpu(const Settings& settings, DeviceOpener open, Statistics& statistics);
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  // Starts the device, builds plans and waits its turn, however long they take. The label is for
  // profilers.
  Attempt run(const char* label, GpuCall call);

  // Runs only what is prepared, and only if queueing behind other threads still beats the CPU.
  Attempt run_if_quick(const char* label, GpuCall call, double gpu_seconds, double cpu_seconds);

  // Starts the device and builds plans in the background, then calls `done` there with the reason
  // for any failure. `done` must keep the work alive.
  void prepare(Routed& work, std::function<void(std::optional<Reason>)> done);

  // Destroys what holds leases, in a turn of its own. Leaks it where CUDA may not be called.
  void discard(std::unique_ptr<Resource> holder);

  // Whether an array is on this GPU or on the host. Starts the device only for an address that the
  // host cannot read. Throws Error if it is neither.
  bool holds(const void* array, const char* name);

  bool was_asked_for() const { return asked_for_; }
  // Why it will never be used again, if so.
  std::optional<Reason> retired() const;

  // Lets work under way end, and refuses any more.
  void close();
  void after_fork(bool in_child);

 private:
  using Lock = std::unique_lock<std::timed_mutex>;

  void ensure_started();
  std::unique_ptr<GpuSession> start();
  Attempt run_in_turn(const char* label, GpuCall call, GpuSession::Build build);
  std::optional<Reason> prepare_now(Routed& work);
  void release_lost_pins();
  Reason record_failure(const DeviceError& error);
  void retire(Reason why);

  const Settings& settings_;
  const DeviceOpener open_;
  Statistics& statistics_;

  std::atomic<bool> asked_for_{false};
  std::atomic<Reason> retired_{Reason::gpu_requested};  // Until it means the CPU.
  std::atomic<bool> closed_{false};
  std::atomic<bool> warned_{false};
  std::atomic<bool> forked_since_last_call_{false};
  std::atomic<long> queued_microseconds_{0};  // The work of those who hold or await the lock.

  std::timed_mutex mutex_;
  Background background_;
  std::mutex starting_;
  std::unique_ptr<GpuSession> session_;
  std::atomic<bool> started_{false};  // Once set, `lane_` never changes.
};

}  // namespace fftlift
