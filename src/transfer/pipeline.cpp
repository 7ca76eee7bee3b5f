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
  team_.want(pieces > 2 ? copy_threads - 1 : 0);

  std::optional<DeviceError> error;
  std::size_t touched = 0;
  {
    StagedUploader uploader(trip.in, up_, team_);
    StagedDownloader downloader(trip.out, down_, team_);
    try {
      conduct(trip, uploader, downloader);
      return std::nullopt;
    } catch (const DeviceError& thrown) {
      drain();
      error = thrown;
      touched = downloader.touched();
    }
  }
  return TripFailure{*error, recover(trip, touched, *error)};
}

void Pipeline::conduct(const Trip& trip, Uploader& uploader, Downloader& downloader) {
  // A single slice has nothing to overlap with, and one stream orders its steps for free.
  const bool overlapped = trip.slices > 1;
  Stream& compute = *compute_stream_;
  Stream& up = overlapped ? *upload_stream_ : compute;
  Stream& down = overlapped ? *download_stream_ : compute;
  while (overlapped && computed_.size() < trip.slices) computed_.push_back(device_.make_event());

  std::size_t launched = 0;
  std::size_t downloadable = 0;
  std::size_t uploaded = 0;
  std::size_t downloaded = 0;
  for (Backoff backoff; !downloader.finished(down);) {
    const std::size_t progress = launched + downloadable + uploaded + downloaded;

    if (launched < trip.slices) {
      const std::size_t goal = end_of_slices(trip.in, trip.in_slice_bytes, launched + 1);
      uploaded = uploader.advance(up, goal);
      if (uploaded >= goal) {
        if (overlapped) {
          up.record(*uploaded_);
          compute.wait_for(*uploaded_);
        }
        trip.compute(compute, launched);
        if (overlapped) compute.record(*computed_[launched]);
        ++launched;
      }
    }

    std::size_t limit = end_of_slices(trip.out, trip.out_slice_bytes, downloadable);
    if (downloadable < launched && downloaded == limit) {
      if (overlapped) down.wait_for(*computed_[downloadable]);
      limit = end_of_slices(trip.out, trip.out_slice_bytes, ++downloadable);
    }
    downloaded = downloader.advance(down, limit);

    const bool advanced = launched + downloadable + uploaded + downloaded != progress;
    if (advanced || (team_.awake() < helpers_that_free_the_conductor && team_.copy_one())) {
      backoff.reset();
    } else {
      backoff.pause();
    }
  }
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
  if (input_bytes <= up_.queue.ring_bytes()) {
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
