#include "transfer/pipeline.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/spin.hpp"

namespace fftlift {
namespace {

// With this many helpers the conductor does better by keeping the link fed than by copying too.
constexpr int helpers_that_free_the_conductor = 4;

std::size_t end_of_slices(const Cargo& cargo, std::size_t slice_bytes, std::size_t slices) {
  return std::min(slices * slice_bytes, cargo.walk.image_bytes());
}

bool device_overwrites_input(const Trip& trip) { return trip.overwrites_input && trip.out.pinned; }

template <class Carrier, class Direct, class Staged>
std::unique_ptr<Carrier> make_carrier(const Cargo& cargo, Ring& ring, CopyTeam& team) {
  if (cargo.pinned) return std::make_unique<Direct>(cargo, ring.queue.in_ring(0));
  return std::make_unique<Staged>(cargo, ring, team);
}

}  // namespace

Pipeline::Pipeline(Device& device, std::size_t ring_bytes)
    : device_(device),
      upload_stream_(device.make_stream()),
      compute_stream_(device.make_stream()),
      download_stream_(device.make_stream()),
      uploaded_(device.make_event()),
      up_(CopyQueue::Direction::to_ring, device, ring_bytes),
      down_(CopyQueue::Direction::from_ring, device, ring_bytes),
      team_(up_.queue, down_.queue) {}

std::optional<TripFailure> Pipeline::run(const Trip& trip, int copy_threads) {
  const std::size_t pieces = trip.in.walk.image_bytes() / up_.queue.piece_bytes();
  if (!trip.in.pinned || !trip.out.pinned) team_.want(pieces > 2 ? copy_threads - 1 : 0);

  std::unique_ptr<Uploader> uploader;
  std::unique_ptr<Downloader> downloader;
  try {
    if (replay(trip)) return std::nullopt;
    uploader = make_carrier<Uploader, DirectUploader, StagedUploader>(trip.in, up_, team_);
    downloader =
        make_carrier<Downloader, DirectDownloader, StagedDownloader>(trip.out, down_, team_);
    conduct(trip, *uploader, *downloader);
    return std::nullopt;
  } catch (const DeviceError& error) {
    drain();
    const std::size_t touched = downloader ? downloader->touched() : 0;
    downloader.reset();
    uploader.reset();
    return TripFailure{error, recover(trip, touched, error)};
  }
}

bool Pipeline::replay(const Trip& trip) {
  if (!Replays::suit(trip)) return false;
  DirectUploader uploader(trip.in, up_.queue.in_ring(0));
  DirectDownloader downloader(trip.out, down_.queue.in_ring(0));
  return replays_.run(trip, *compute_stream_, uploader, downloader);
}

void Pipeline::rehearse(const std::function<void(Stream&)>& work) {
  try {
    work(*compute_stream_);
    compute_stream_->finish();
  } catch (const DeviceError&) {
    drain();
    throw;
  }
}

void Pipeline::conduct(const Trip& trip, Uploader& uploader, Downloader& downloader) {
  while (computed_.size() < trip.slices) computed_.push_back(device_.make_event());
  Stream& up = stream_for(trip, *upload_stream_);
  Stream& down = stream_for(trip, *download_stream_);

  std::size_t launched = 0;  // Slices.
  std::size_t cleared = 0;
  std::size_t uploaded = 0;  // Bytes queued.
  std::size_t downloaded = 0;
  for (Backoff backoff; !downloader.finished(down);) {
    const std::size_t progress = launched + cleared + uploaded + downloaded;

    if (launched < trip.slices) {
      const std::size_t goal = end_of_slices(trip.in, trip.in_slice_bytes, launched + 1);
      uploaded = uploader.advance(up, goal);
      if (uploaded >= goal) launch(trip, launched++);
    }
    const auto limit = [&] { return end_of_slices(trip.out, trip.out_slice_bytes, cleared); };
    if (cleared < launched && downloaded == limit() && clear_for_download(trip, cleared)) ++cleared;
    downloaded = downloader.advance(down, limit());

    const bool advanced = launched + cleared + uploaded + downloaded != progress;
    if (advanced || (team_.copying() < helpers_that_free_the_conductor && team_.copy_one())) {
      backoff.reset();
    } else {
      backoff.pause();
    }
  }
}

// A single slice has nothing to overlap with, and one stream orders its steps for free.
Stream& Pipeline::stream_for(const Trip& trip, Stream& own) {
  return trip.slices > 1 ? own : *compute_stream_;
}

void Pipeline::launch(const Trip& trip, std::size_t slice) {
  if (trip.slices > 1) {
    upload_stream_->record(*uploaded_);
    compute_stream_->wait_for(*uploaded_);
  }
  trip.compute(*compute_stream_, slice);
  if (trip.slices > 1 || device_overwrites_input(trip)) compute_stream_->record(*computed_[slice]);
}

// The device may write over the input only once it is known to hold the result.
bool Pipeline::clear_for_download(const Trip& trip, std::size_t slice) {
  if (device_overwrites_input(trip)) return computed_[slice]->reached();
  if (trip.slices > 1) download_stream_->wait_for(*computed_[slice]);
  return true;
}

// A slice that is partly overwritten must be finished from the device, or else be restored.
std::size_t Pipeline::recover(const Trip& trip, std::size_t touched, const DeviceError& cause) {
  if (!trip.overwrites_input || touched == 0) return 0;
  const std::size_t slices = divide_up(touched, trip.out_slice_bytes);
  for (int attempt = 0; attempt < 3; ++attempt) {
    try {
      download_plainly(trip.out, end_of_slices(trip.out, trip.out_slice_bytes, slices));
      return slices;
    } catch (const DeviceError&) {
      drain();
    }
  }
  const std::size_t input_bytes = trip.in.walk.image_bytes();
  if (!trip.in.pinned && input_bytes <= up_.queue.ring_bytes()) {
    scatter(trip.in.walk, trip.in.span, 0, input_bytes, up_.queue.in_ring(0));
    return 0;
  }
  throw Error(std::string("the GPU failed while it was overwriting an in-place array (") +
              cause.what() + "), so the data is lost. FFTLIFT_ROUTE=cpu avoids the GPU");
}

void Pipeline::download_plainly(const Cargo& cargo, std::size_t bytes) {
  std::byte* const ring = down_.queue.in_ring(0);
  for (std::size_t begin = 0; begin < bytes; begin += down_.queue.ring_bytes()) {
    const std::size_t end = std::min(begin + down_.queue.ring_bytes(), bytes);
    download_stream_->download(ring, cargo.image + begin, Rows{end - begin});
    download_stream_->finish();
    scatter(cargo.walk, cargo.span, begin, end, ring);
  }
}

void Pipeline::drain() noexcept {
  upload_stream_->drain();
  compute_stream_->drain();
  download_stream_->drain();
}

}  // namespace fftlift
