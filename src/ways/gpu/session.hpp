#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "device/device.hpp"
#include "report/statistics.hpp"
#include "ways/gpu/device_store.hpp"
#include "ways/gpu/transfer/pinned_arrays.hpp"
#include "ways/gpu/transfer/pipeline.hpp"

namespace fftlift {

// What became of a call that was offered to the GPU.
struct Attempt {
  // If set, all but the first `finished_slices` are left for the CPU.
  std::optional<Reason> refusal;
  std::size_t finished_slices = 0;
  std::optional<DeviceError> error = std::nullopt;

  double seconds = 0;     // Without the wait for its turn.
  bool atypical = false;  // Later calls on these arrays should be faster.
  GpuSplit split = {};
};

// For a refusal that the CPU cannot make up for.
Error error_for(const Attempt& attempt, const std::string& what_failed);

// A caller's array, and its image on the device.
HostArray host_array(const ByteRuns& runs, const void* array, std::byte* image);
bool overlap(const HostArray& a, const HostArray& b);

// A started device with its memory, pins and pipeline. One thread uses it at a time. Its calls
// throw DeviceError or OverMemoryCap, after which it must be drained.
class GpuSession {
 public:
  enum class Build { as_needed, never };

  GpuSession(std::unique_ptr<Device> device, const Settings& settings,
             PinnedArrays::Listeners listeners);

  // Pins the transfer's arrays where that pays, and makes it. `device_seconds` keeps the time of
  // its device work for the report. That is measured apart and only once, so that no transfer is
  // slowed.
  Attempt run_job(TransferJob& job, double& device_seconds);
  // These are done on return.
  void upload(const HostArray& array) { pipeline_.upload(array, copy_threads_); }
  void download(const HostArray& array) { pipeline_.download(array, copy_threads_); }
  void upload(void* to, const void* host, std::size_t bytes);
  void download(void* host, const void* from, std::size_t bytes);

  // Calls `queue_work`, or replays what that queued when it last came with this key.
  void queue_again(const Replays::Key& key, FunctionRef<void()> queue_work) {
    if (!pipeline_.replays().queue(key, stream(), queue_work)) queue_work();
  }

  // To be released in a turn of the session, too. That waits for the work queued so far.
  Memory lease(std::size_t bytes);

  Device& device() { return *device_; }
  DeviceStore& store() { return store_; }
  Stream& stream() { return pipeline_.compute_stream(); }
  void drain() noexcept { pipeline_.drain(); }
  PinnedArrays& pins() { return pins_; }

 private:
  bool may_pin();
  double time_device_work(const TransferJob& job);
  void find_pins(TransferJob& job, Attempt& attempt);

  const std::unique_ptr<Device> device_;
  const std::function<void(const std::string&)> cannot_pin_;
  const int copy_threads_;
  const int streaming_threads_;  // These copy both ways at once.
  const bool reporting_;
  bool pinning_;
  DeviceStore store_;
  PinnedArrays pins_;
  Pipeline pipeline_;
};

}  // namespace fftlift
