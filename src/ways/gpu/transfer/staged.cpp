#include "ways/gpu/transfer/staged.hpp"

#include <algorithm>

#include "base/numbers.hpp"

namespace fftlift {
namespace {

constexpr std::size_t largest_chunk_bytes = 2 * mebibyte;

}  // namespace

StagedCopy::StagedCopy(const HostArray& array, Ring& ring, CopyThreads& threads)
    : queue_(ring.queue),
      progress_(ring.progress),
      array_(array),
      total_(array.runs.image_bytes()),
      threads_(threads) {
  queue_.begin(array.runs, array.span);
  progress_.restart();
}

void StagedCopy::release(std::size_t image_offset) {
  if (queue_.release(image_offset)) threads_.wake();
}

// Each device copy has a fixed cost, so chunks are large in the middle of an array. At its two ends
// either the link or the threads stand idle for the length of a chunk, so there they are small.
std::size_t StagedCopy::chunk_bytes() const {
  const std::size_t piece = queue_.piece_bytes();
  const std::size_t ring = queue_.ring_bytes();
  const std::size_t left = total_ - queued_;
  const std::size_t wanted = std::min({queued_, left / 2, largest_chunk_bytes, ring / 4});
  return std::min({std::max(wanted / piece, std::size_t{2}) * piece, left, ring - queued_ % ring});
}

std::size_t StagedUploader::advance(Stream& stream, std::size_t goal) {
  if (queued_ == total_) return queued_;
  const std::size_t ring = queue_.ring_bytes();
  release(progress_.passed() + ring);

  const std::size_t limit = array_.slots ? goal : total_;  // The next slot may still be in use.
  const std::size_t ready =
      std::min(std::min(queue_.copied(), limit) - queued_, ring - queued_ % ring);
  const bool worth_a_copy = ready >= chunk_bytes() || (ready > 0 && queued_ + ready >= goal);
  if (worth_a_copy && !progress_.full()) {
    stream.upload(array_.on_device(queued_), queue_.in_ring(queued_), Rows{ready});
    const bool slots_are_reused = queued_ + ring < total_;
    queued_ += ready;
    if (slots_are_reused) progress_.mark(stream, queued_);
  }
  return queued_;
}

std::size_t StagedDownloader::advance(Stream& stream, std::size_t limit) {
  arrived_ = progress_.passed();
  release(arrived_);

  const std::size_t bytes = std::min(chunk_bytes(), limit - queued_);
  const bool has_room = queued_ + bytes <= queue_.copied() + queue_.ring_bytes();
  if (bytes > 0 && has_room && !progress_.full()) {
    stream.download(queue_.in_ring(queued_), array_.on_device(queued_), Rows{bytes});
    queued_ += bytes;
    progress_.mark(stream, queued_);
  }
  return queued_;
}

bool StagedDownloader::finished(Stream& /*stream*/) { return queue_.copied() == total_; }

std::size_t StagedDownloader::salvage() {
  queue_.settle();
  const std::size_t copied = queue_.copied();
  scatter(array_.runs, array_.span, copied, arrived_, queue_.in_ring(copied));
  return arrived_;
}

}  // namespace fftlift
