// Moves a job's slices to the GPU and back. The calling thread makes every CUDA call, and spins
// while it waits. A transfer of up to 4 MiB between pinned arrays is recorded as one CUDA graph, in
// which kernels do the copies through mapped memory.
//
// After a failure the streams are drained, and the CPU does the work. If an array in place is
// partly overwritten, the slices that were begun are downloaded again, and FFTW does the rest of
// the batch. If the device is gone, the input is restored from the ring, where that still holds all
// of it. Otherwise the program stops.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "base/spin.hpp"
#include "device/device.hpp"
#include "ways/gpu/transfer/copiers.hpp"
#include "ways/gpu/transfer/copy_threads.hpp"
#include "ways/gpu/transfer/input_digest.hpp"
#include "ways/gpu/transfer/job.hpp"
#include "ways/gpu/transfer/pin_check.hpp"
#include "ways/gpu/transfer/pinned_arrays.hpp"
#include "ways/gpu/transfer/replays.hpp"
#include "ways/gpu/transfer/staged.hpp"

namespace fftlift {

// Overlaps host copies, uploads, device work and downloads. One thread uses it at a time.
class Pipeline {
 public:
  struct Options {
    std::size_t ring_bytes;
    std::size_t pinnable_bytes;  // This much of the caller's arrays may be pinned.
    int copy_threads;
    int streaming_threads;  // These copy both ways at once.
    bool times_device;
  };

  Pipeline(Device& device, const Options& options, PinnedArrays::Listeners listeners);

  // Pins the job's arrays where that pays, and does it. `device_seconds` keeps the time of its
  // device work for the report. That is measured apart and only once, so that no job is slowed.
  // Throws Error only if input was overwritten and neither it nor the result can be had again.
  Attempt run(TransferJob& job, double& device_seconds);

  // These copy one way only. They stage, are done on return, and throw DeviceError.
  void upload(const HostArray& array);
  void download(const HostArray& array);
  // This one runs beside whatever the compute stream does after the event.
  void download_after(Event& made, const HostArray& array);

  // Pinned memory that is free between transfers.
  std::byte* mailbox() const { return down_.queue.in_ring(0); }
  PinnedArrays& pins() { return pins_; }

  // The stream that a transfer's `compute` is given.
  Stream& compute_stream() { return *compute_stream_; }
  Replays& replays() { return replays_; }
  void drain() noexcept;

 private:
  std::optional<DeviceError> transfer(TransferJob& job);
  double time_device_work(const TransferJob& job);
  void call_helpers(const HostArray& array, int copy_threads);
  void help_or_pause(Backoff& backoff);
  void replay(const TransferJob& job);
  void compute(const TransferJob& job, std::size_t slice);
  void conclude_checks(const TransferJob& job, Stream& downloads);
  void overlap_slices(const TransferJob& job, Uploader& uploader, Downloader& downloader);
  Stream& stream_for(const TransferJob& job, Stream& own);
  void launch(const TransferJob& job, std::size_t slice);
  Event& computed(const TransferJob& job, std::size_t slice);
  // How far the step that guards the next download has come.
  struct Guard {
    bool is_chosen = false;
    Event* compared = nullptr;
  };
  bool clear_for_download(const TransferJob& job, std::size_t slice, Guard& guard);
  std::size_t recover(const TransferJob& job, std::size_t written, std::size_t touched,
                      const DeviceError& cause);
  void download_on(Stream& stream, const HostArray& array);
  void download_plainly(const HostArray& array, std::size_t from, std::size_t to);

  Device& device_;
  const Options options_;
  PinnedArrays pins_;
  PinCheck check_;
  std::unique_ptr<Stream> upload_stream_;
  std::unique_ptr<Stream> compute_stream_;
  std::unique_ptr<Stream> download_stream_;
  std::unique_ptr<Event> uploaded_;
  std::vector<std::unique_ptr<Event>> computed_;  // One for each slot.
  Ring up_;
  Ring down_;
  CopyThreads threads_;
  InputDigest digest_;
  Replays replays_;
};

}  // namespace fftlift
