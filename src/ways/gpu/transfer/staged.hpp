// Copiers for ordinary memory, which crosses the link through a pinned ring of 16 MiB. Helpers
// claim pieces of 128 KiB and copy them to or from the ring, while the calling thread hands
// finished stretches to the link. A helper offers its core to other threads before each piece, and
// sleeps after 300 microseconds without work.
//
// The helpers take the page faults of a new output array as they copy. Asking for its pages first,
// with MADV_POPULATE_WRITE, is slower.
#pragma once

#include "ways/gpu/transfer/copiers.hpp"
#include "ways/gpu/transfer/copy_queue.hpp"
#include "ways/gpu/transfer/copy_threads.hpp"
#include "ways/gpu/transfer/stream_progress.hpp"

namespace fftlift {

// What one direction keeps between calls.
struct Ring {
  Ring(CopyQueue::Direction direction, Device& device, std::size_t bytes)
      : queue(direction, device, bytes), progress(device) {}

  CopyQueue queue;
  StreamProgress progress;
};

// One array's passage through a ring. When it ends, no helper is in the array any more.
class StagedCopy {
 public:
  StagedCopy(const StagedCopy&) = delete;
  StagedCopy& operator=(const StagedCopy&) = delete;

 protected:
  StagedCopy(const HostArray& array, Ring& ring, CopyThreads& threads);
  ~StagedCopy() { queue_.settle(); }

  void release(std::size_t image_offset);
  std::size_t chunk_bytes() const;

  CopyQueue& queue_;
  StreamProgress& progress_;
  const HostArray& array_;
  const std::size_t total_;
  std::size_t queued_ = 0;

 private:
  CopyThreads& threads_;
};

class StagedUploader final : public Uploader, StagedCopy {
 public:
  StagedUploader(const HostArray& array, Ring& ring, CopyThreads& threads)
      : StagedCopy(array, ring, threads) {}
  std::size_t advance(Stream& stream, std::size_t goal) override;
};

class StagedDownloader final : public Downloader, StagedCopy {
 public:
  StagedDownloader(const HostArray& array, Ring& ring, CopyThreads& threads)
      : StagedCopy(array, ring, threads) {}
  std::size_t advance(Stream& stream, std::size_t limit) override;
  bool finished(Stream& stream) override;
  std::size_t touched() const override { return arrived_; }
  std::size_t salvage() override;

 private:
  std::size_t arrived_ = 0;
};

}  // namespace fftlift
