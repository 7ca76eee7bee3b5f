#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "base/spin.hpp"
#include "device/device.hpp"
#include "transfer/carriers.hpp"
#include "transfer/copy_team.hpp"
#include "transfer/replays.hpp"
#include "transfer/staged.hpp"
#include "transfer/trip.hpp"

namespace fftlift {

// Overlaps host copies, uploads, device work and downloads. One thread uses it at a time.
class Pipeline {
 public:
  Pipeline(Device& device, std::size_t ring_bytes);

  // Throws Error only if input was overwritten and neither it nor the result can be had again.
  std::optional<TripFailure> run(const Trip& trip, int copy_threads);

  // One way only, staged, and done on return. They throw DeviceError.
  void upload(const Cargo& cargo, int copy_threads);
  void download(const Cargo& cargo, int copy_threads);

  // The stream that a trip's `compute` is given.
  Stream& compute_stream() { return *compute_stream_; }
  Replays& replays() { return replays_; }
  void drain() noexcept;

 private:
  void call_helpers(const Cargo& cargo, int copy_threads);
  void help_or_pause(Backoff& backoff);
  bool replay(const Trip& trip);
  void conduct(const Trip& trip, Uploader& uploader, Downloader& downloader);
  Stream& stream_for(const Trip& trip, Stream& own);
  void launch(const Trip& trip, std::size_t slice);
  Event& computed(const Trip& trip, std::size_t slice);
  bool clear_for_download(const Trip& trip, std::size_t slice);
  std::size_t recover(const Trip& trip, std::size_t written, std::size_t touched,
                      const DeviceError& cause);
  void download_plainly(const Cargo& cargo, std::size_t from, std::size_t to);

  Device& device_;
  std::unique_ptr<Stream> upload_stream_;
  std::unique_ptr<Stream> compute_stream_;
  std::unique_ptr<Stream> download_stream_;
  std::unique_ptr<Event> uploaded_;
  std::vector<std::unique_ptr<Event>> computed_;  // One for each slot.
  Ring up_;
  Ring down_;
  CopyTeam team_;
  Replays replays_;
};

}  // namespace fftlift
