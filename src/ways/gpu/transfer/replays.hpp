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

  // Queues the work and returns true, or returns false having queued nothing.
  bool queue(const Key& key, Stream& stream, FunctionRef<void()> queue_work) {
    const std::size_t hash = hash_with(0, key[0], key[1], key[2], key[3]);
    Entry* const entry = entries_.find(hash, [&](const Entry& known) { return known.key == key; });
    if (entry == nullptr) {
      entries_.trim_to(most_entries - 1);
      entries_.insert(hash, {key, false, nullptr}, 1);
      return false;
    }
    if (!std::exchange(entry->tried, true)) entry->recording = stream.record_work(queue_work);
    if (!entry->recording) return false;
    stream.replay(*entry->recording);
    return true;
  }

  // In place, a failure would leave it unknown whether the input had been overwritten.
  static bool suit(const TransferJob& job) {
    return job.in.pinned && job.out.pinned && job.slices == 1 && !job.overwrites_input &&
           job.in.runs.image_bytes() <= largest_image &&
           job.out.runs.image_bytes() <= largest_image;
  }
  // The same for a whole transfer, which is over on return.
  bool run(const TransferJob& job, Stream& stream, DirectUploader& uploader,
           DirectDownloader& downloader) {
    const Key key{job.identity[0],
                  job.identity[1],
                  reinterpret_cast<std::uintptr_t>(job.in.span),
                  reinterpret_cast<std::uintptr_t>(job.out.span),
                  job.in.pinned->begin,
                  job.in.pinned->end,
                  job.out.pinned->begin,
                  job.out.pinned->end};
    const bool queued = queue(key, stream, [&] {
      uploader.advance(stream, job.in.runs.image_bytes());
      job.compute(stream, 0);
      downloader.advance(stream, job.out.runs.image_bytes());
    });
    if (queued) downloader.complete(stream);
    return queued;
  }

 private:
  // Beyond this, kernels that copy lose more to the copy engines than the replay saves.
  static constexpr std::size_t largest_image = 4 * mebibyte;
  static constexpr std::size_t most_entries = 64;

  struct Entry {
    Key key;
    bool tried = false;
    std::unique_ptr<Recording> recording;
  };

  LruCache<Entry> entries_;
};

}  // namespace fftlift
