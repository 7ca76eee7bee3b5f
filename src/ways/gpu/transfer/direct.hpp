// Copiers for an array that is itself pinned. The device copies all of it but the bytes in an
// unpinned page at either end, which pass through a small pinned buffer.
#pragma once

#include <array>
#include <cstddef>

#include "ways/gpu/transfer/copiers.hpp"

namespace fftlift {

// Whether a few strided device copies can move this array, and every page of its span holds data.
bool suits_direct_copies(const ByteRuns& runs);

// An image in three parts, of which the first and the last may be empty.
class PinnedImage {
 protected:
  // `bounce` has room for two pages.
  PinnedImage(const HostArray& array, std::byte* bounce);

  // Covers [begin, end) of the image with calls copy(host, image, rows).
  template <class Copy>
  void for_each_copy(std::size_t begin, std::size_t end, Copy copy) const;
  // Calls move(begin, end, bounced) for the two ends.
  template <class Move>
  void for_each_end(Move move) const;

  const HostArray& array_;
  std::array<std::size_t, 4> bounds_{};
  std::byte* const bounce_;
  std::size_t queued_ = 0;
};

class DirectUploader final : public Uploader, PinnedImage {
 public:
  DirectUploader(const HostArray& array, std::byte* bounce);
  std::size_t advance(Stream& stream, std::size_t goal) override;
};

class DirectDownloader final : public Downloader, PinnedImage {
 public:
  DirectDownloader(const HostArray& array, std::byte* bounce) : PinnedImage(array, bounce) {}
  std::size_t advance(Stream& stream, std::size_t limit) override;
  bool finished(Stream& stream) override;
  std::size_t touched() const override { return queued_; }
  std::size_t salvage() override { return 0; }

  // Waits for copies that cover the whole image, however they were queued.
  void complete(Stream& stream);
};

}  // namespace fftlift
