#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "device/device.hpp"
#include "layout/byte_runs.hpp"

namespace fftlift {

// Copies an array's image to or from a ring of pinned memory, in pieces that any thread may claim.
// The calling thread makes every call but `copy_one`.
class CopyQueue {
 public:
  enum class Direction { to_ring, from_ring };
  enum class Task { copy, digest };  // A digest only reads the array, and leaves the ring alone.

  CopyQueue(Direction direction, Device& device, std::size_t ring_bytes);

  std::size_t ring_bytes() const { return piece_bytes_ * stamps_.size(); }
  std::size_t piece_bytes() const { return piece_bytes_; }
  std::byte* in_ring(std::size_t image_offset) const {
    return ring_.get() + image_offset % ring_bytes();
  }

  // Starts on a new array. The last one must be settled.
  void begin(const ByteRuns& runs, std::byte* span, Task task = Task::copy);
  // Lets the pieces that end by this point of the image be claimed. Returns whether any are new.
  bool release(std::size_t image_offset);
  // How much of the image is copied, without a gap.
  std::size_t copied();
  // Returns when every released piece is copied.
  void settle();
  std::uint64_t digest() const { return digest_; }

  // Copies one piece, if one is waiting.
  bool copy_one();
  std::size_t waiting_pieces() const;

 private:
  const Direction direction_;
  const std::size_t piece_bytes_;
  const Memory ring_;

  // Tickets number pieces and never restart, so a slow helper cannot claim one of an old array. It
  // reads the array's description only once it holds a ticket.
  alignas(64) std::atomic<std::size_t> next_ticket_{0};
  std::atomic<std::size_t> released_tickets_{0};
  std::atomic<std::uint64_t> digest_{0};
  alignas(64) std::vector<std::atomic<std::size_t>> stamps_;  // For each slot, its last ticket + 1.
  std::size_t first_ticket_ = 0;
  const ByteRuns* runs_ = nullptr;
  std::byte* span_ = nullptr;
  std::size_t image_bytes_ = 0;
  Task task_ = Task::copy;

  alignas(64) std::size_t copied_pieces_ = 0;
};

}  // namespace fftlift
