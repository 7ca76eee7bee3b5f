#include "ways/gpu/transfer/replays.hpp"

#include "base/numbers.hpp"

namespace fftlift {
namespace {

// Beyond this, kernels that copy lose more to the copy engines than the replay saves.
constexpr std::size_t largest_image = 4 * mebibyte;
constexpr std::size_t most_entries = 64;

}  // namespace

// In place, a failure would leave it unknown whether the input had been overwritten.
bool Replays::suit(const TransferJob& job) {
  return job.in.pinned && job.out.pinned && job.slices == 1 && !job.overwrites_input &&
         job.in.runs.image_bytes() <= largest_image && job.out.runs.image_bytes() <= largest_image;
}

bool Replays::run(const TransferJob& job, Stream& stream, DirectUploader& uploader,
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
