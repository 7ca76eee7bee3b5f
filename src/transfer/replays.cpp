#include "transfer/replays.hpp"

#include "base/numbers.hpp"

namespace fftlift {
namespace {

// Beyond this, kernels that copy lose more to the copy engines than the replay saves.
constexpr std::size_t largest_image = 4 * mebibyte;
constexpr std::size_t most_entries = 64;

}  // namespace

// In place, a failure would leave it unknown whether the input had been overwritten.
bool Replays::suit(const Trip& trip) {
  return trip.in.pinned && trip.out.pinned && trip.slices == 1 && !trip.overwrites_input &&
         trip.in.walk.image_bytes() <= largest_image &&
         trip.out.walk.image_bytes() <= largest_image;
}

bool Replays::run(const Trip& trip, Stream& stream, DirectUploader& uploader,
                  DirectDownloader& downloader) {
  const Key key{trip.identity[0],
                trip.identity[1],
                reinterpret_cast<std::uintptr_t>(trip.in.span),
                reinterpret_cast<std::uintptr_t>(trip.out.span),
                trip.in.pinned->begin,
                trip.in.pinned->end,
                trip.out.pinned->begin,
                trip.out.pinned->end};
  const bool queued = queue(key, stream, [&] {
    uploader.advance(stream, trip.in.walk.image_bytes());
    trip.compute(stream, 0);
    downloader.advance(stream, trip.out.walk.image_bytes());
  });
  if (queued) downloader.complete(stream);
  return queued;
}

bool Replays::queue(const Key& key, Stream& stream, FunctionRef<void()> queue_work) {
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

}  // namespace fftlift
