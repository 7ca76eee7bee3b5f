// Carriers for ordinary memory, which crosses the link through a pinned ring.
#pragma once

#include "transfer/carriers.hpp"
#include "transfer/copy_queue.hpp"
#include "transfer/copy_team.hpp"
#include "transfer/milestones.hpp"

namespace fftlift {

// What one direction keeps between calls.
struct Ring {
  Ring(CopyQueue::Direction direction, Device& device, std::size_t bytes)
      : queue(direction, device, bytes), milestones(device) {}

  CopyQueue queue;
  Milestones milestones;
};

// One array's passage through a ring. When it ends, no helper is in the array any more.
class Passage {
 public:
  Passage(const Passage&) = delete;
  Passage& operator=(const Passage&) = delete;

 protected:
  Passage(const Cargo& cargo, Ring& ring, CopyTeam& team);
  ~Passage() { queue_.settle(); }

  void release(std::size_t image_offset);
  std::size_t chunk_bytes() const;

  CopyQueue& queue_;
  Milestones& milestones_;
  const Cargo& cargo_;
  const std::size_t total_;
  std::size_t queued_ = 0;

 private:
  CopyTeam& team_;
};

class StagedUploader final : public Uploader, Passage {
 public:
  StagedUploader(const Cargo& cargo, Ring& ring, CopyTeam& team) : Passage(cargo, ring, team) {}
  std::size_t advance(Stream& stream, std::size_t goal) override;
};

class StagedDownloader final : public Downloader, Passage {
 public:
  StagedDownloader(const Cargo& cargo, Ring& ring, CopyTeam& team) : Passage(cargo, ring, team) {}
  std::size_t advance(Stream& stream, std::size_t limit) override;
  bool finished(Stream& stream) override;
  std::size_t touched() const override { return arrived_; }
  std::size_t salvage() override;

 private:
  std::size_t arrived_ = 0;
};

}  // namespace fftlift
