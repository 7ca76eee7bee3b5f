#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "device/device.hpp"
#include "transfer/carriers.hpp"
#include "transfer/copy_team.hpp"
#include "transfer/staged.hpp"

namespace fftlift {

// Work on host arrays that the device does slice by slice.
struct Trip {
  Cargo in;
  Cargo out;
  std::size_t slices;
  std::size_t in_slice_bytes;  // Of each slice but perhaps the last.
  std::size_t out_slice_bytes;
  bool overwrites_input;
  std::function<void(Stream&, std::size_t slice)> compute;
};

// After a failure, the first `finished_slices` are complete and the others' input is intact.
struct TripFailure {
  DeviceError error;
  std::size_t finished_slices;
};

// Overlaps host copies, uploads, device work and downloads. One thread uses it at a time.
class Pipeline {
 public:
  Pipeline(Device& device, std::size_t ring_bytes);

  // Throws Error only if input was overwritten and neither it nor the result can be had again.
  std::optional<TripFailure> run(const Trip& trip, int copy_threads);

 private:
  void conduct(const Trip& trip, Uploader& uploader, Downloader& downloader);
  std::size_t recover(const Trip& trip, std::size_t touched, const DeviceError& cause);
  void download_plainly(const Cargo& cargo, std::size_t bytes);
  void drain() noexcept;

  Device& device_;
  std::unique_ptr<Stream> upload_stream_;
  std::unique_ptr<Stream> compute_stream_;
  std::unique_ptr<Stream> download_stream_;
  std::unique_ptr<Event> uploaded_;
  std::vector<std::unique_ptr<Event>> computed_;  // One for each slice.
  Ring up_;
  Ring down_;
  CopyTeam team_;
};

}  // namespace fftlift
