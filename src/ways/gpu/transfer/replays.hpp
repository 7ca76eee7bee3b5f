#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "base/lru_cache.hpp"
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
  bool queue(const Key& key, Stream& stream, FunctionRef<void()> queue_work);

  static bool suit(const TransferJob& job);
  // The same for a whole transfer, which is over on return.
  bool run(const TransferJob& job, Stream& stream, DirectUploader& uploader,
           DirectDownloader& downloader);

 private:
  struct Entry {
    Key key;
    bool tried = false;
    std::unique_ptr<Recording> recording;
  };

  LruCache<Entry> entries_;
};

}  // namespace fftlift
