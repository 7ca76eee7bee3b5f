#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "base/lru_cache.hpp"
#include "base/numbers.hpp"
#include "ways/gpu/transfer/direct.hpp"
#include "ways/gpu/transfer/job.hpp"

namespace fftlift {

// Small work costs more to queue than to do. Work that comes again on the same addresses is
// recorded, and from then on queued by a single call.
class Replays {
 public:
  // Begins with a serial, and is equal only for the same work.
  using Key = std::array<std::uint64_t, 8>;

  // Queues the work and returns true, or returns false having queued nothing. It may go to another
  // stream than the one that `queue_work` uses.
  bool queue(const Key& key, Stream& stream, FunctionRef<void()> queue_work,
             Stream* other = nullptr) {
    const std::size_t hash = hash_with(0, key[0], key[1], key[2], key[3]);
    Entry* const entry = entries_.find(hash, [&](const Entry& known) { return known.key == key; });
    if (entry == nullptr) {
      entries_.trim_to(most_entries - 1);
      entries_.insert(hash, {key, false, nullptr}, 1);
      return false;
    }
    if (!std::exchange(entry->tried, true)) entry->recording = stream.record_work(queue_work);
    if (!entry->recording) return false;
    (other != nullptr ? *other : stream).replay(*entry->recording);
    return true;
  }

  // In place, a failure would leave it unknown whether the input had been overwritten.
  static bool suit(const TransferJob& job) {
    return job.in.pinned && job.out.pinned && job.slices == 1 && !job.overwrites_input &&
           job.in.runs.image_bytes() <= largest_image &&
           job.out.runs.image_bytes() <= largest_image;
  }
  // This does the same for a whole transfer, in two halves.
  void run(const TransferJob& job, Stream& stream, DirectUploader& uploader,
           DirectDownloader& downloader, FunctionRef<void()> compute,
           FunctionRef<void()> before_download) {
    const auto half = [&](std::uint64_t which, const HostArray& array, FunctionRef<void()> work) {
      const Key key{job.identity[0], job.identity[1],     array.range().begin,
                    which,           array.pinned->begin, array.pinned->end};
      if (!queue(key, stream, work)) work();
    };
    half(job.doubts_input ? 2 : 0, job.in, [&] {
      uploader.advance(stream, job.in.runs.image_bytes());
      compute();
    });
    before_download();
    half(1, job.out, [&] { downloader.advance(stream, job.out.runs.image_bytes()); });
  }

 private:
  // Beyond this, kernels that copy lose more to the copy engines than the replay saves.
  static constexpr std::size_t largest_image = 4 * mebibyte;
  static constexpr std::size_t most_entries = 128;

  struct Entry {
    Key key;
    bool tried = false;
    std::unique_ptr<Recording> recording;
  };

  LruCache<Entry> entries_;
};

}  // namespace fftlift
