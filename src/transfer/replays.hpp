#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "base/lru_cache.hpp"
#include "transfer/direct.hpp"
#include "transfer/trip.hpp"

namespace fftlift {

// A small trip costs more to queue than to do. One that comes again on the same pinned arrays is
// recorded, and from then on queued by a single call.
class Replays {
 public:
  static bool suit(const Trip& trip);

  // Makes the trip and returns true, or returns false having queued nothing.
  bool run(const Trip& trip, Stream& stream, DirectUploader& uploader,
           DirectDownloader& downloader);

 private:
  using Key = std::array<std::uint64_t, 8>;
  struct Entry {
    Key key;
    bool tried = false;
    std::unique_ptr<Recording> recording;
  };

  LruCache<Entry> entries_;
};

}  // namespace fftlift
