#include "ways/gpu/transfer/copy_queue.hpp"

#include <algorithm>

#include "base/numbers.hpp"
#include "base/spin.hpp"
#include "ways/gpu/transfer/input_digest.hpp"

namespace fftlift {
namespace {

constexpr std::size_t largest_piece_bytes = 128 * kibibyte;
constexpr std::size_t fewest_slots = 16;

std::size_t piece_bytes_for(std::size_t ring_bytes) {
  return std::min(largest_piece_bytes, ring_bytes / fewest_slots / 64 * 64);
}

}  // namespace

CopyQueue::CopyQueue(Direction direction, Device& device, std::size_t ring_bytes)
    : direction_(direction),
      piece_bytes_(piece_bytes_for(ring_bytes)),
      ring_(device.allocate_pinned(ring_bytes)),
      stamps_(ring_bytes / piece_bytes_) {}

void CopyQueue::begin(const ByteRuns& runs, std::byte* span, Task task) {
  task_ = task;
  digest_ = 0;
  first_ticket_ = released_tickets_;
  runs_ = &runs;
  span_ = span;
  image_bytes_ = runs.image_bytes();
  copied_pieces_ = 0;
}

bool CopyQueue::release(std::size_t image_offset) {
  const std::size_t pieces = image_offset >= image_bytes_ ? divide_up(image_bytes_, piece_bytes_)
                                                          : image_offset / piece_bytes_;
  if (first_ticket_ + pieces <= released_tickets_) return false;
  released_tickets_ = first_ticket_ + pieces;
  return true;
}

std::size_t CopyQueue::copied() {
  while (stamps_[copied_pieces_ % stamps_.size()].load(std::memory_order_acquire) ==
         first_ticket_ + copied_pieces_ + 1) {
    ++copied_pieces_;
  }
  return std::min(copied_pieces_ * piece_bytes_, image_bytes_);
}

void CopyQueue::settle() {
  const std::size_t released =
      std::min((released_tickets_ - first_ticket_) * piece_bytes_, image_bytes_);
  for (Backoff backoff; copied() < released;) {
    if (!copy_one()) backoff.pause();
  }
}

bool CopyQueue::copy_one() {
  std::size_t ticket = next_ticket_;
  do {
    if (ticket >= released_tickets_) return false;
  } while (!next_ticket_.compare_exchange_weak(ticket, ticket + 1));

  const std::size_t piece = ticket - first_ticket_;
  const std::size_t begin = piece * piece_bytes_;
  const std::size_t end = std::min(begin + piece_bytes_, image_bytes_);
  if (task_ == Task::digest) {
    digest_ += digest_on_host(*runs_, span_, begin, end);
  } else if (direction_ == Direction::to_ring) {
    gather(*runs_, span_, begin, end, in_ring(begin));
  } else {
    scatter(*runs_, span_, begin, end, in_ring(begin));
  }
  stamps_[piece % stamps_.size()].store(ticket + 1, std::memory_order_release);
  return true;
}

std::size_t CopyQueue::waiting_pieces() const {
  const std::size_t next = next_ticket_;
  return released_tickets_ - next;
}

}  // namespace fftlift
