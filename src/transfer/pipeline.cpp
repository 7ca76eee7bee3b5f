#include "transfer/pipeline.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace fftlift {
namespace {

// With this many helpers the conductor does better by keeping the link fed than by copying too.
constexpr int helpers_that_free_the_conductor = 4;

std::size_t end_of_slices(const Cargo& cargo, std::size_t slice_bytes, std::size_t slices) {
  return std::min(slices * slice_bytes, cargo.walk.image_bytes());
}

bool device_overwrites_input(const Trip& trip) { return trip.overwrites_input && trip.out.pinned; }

std::size_t slots_of(const Trip& trip) {
  return trip.out.slots ? trip.out.slots->count : trip.slices;
}

// The result before it in its slot must have reached the host.
bool slot_is_free(const Trip& trip, std::size_t slice, const Downloader& downloader) {
  return slice < slots_of(trip) ||
         downloader.touched() >= (slice + 1 - slots_of(trip)) * trip.out_slice_bytes;
}

// Room for either kind of carrier, so that a trip allocates nothing.
template <class Carrier, class Direct, class Staged>
class CarrierSlot {
 public:
  Carrier& make(const Cargo& cargo, Ring& ring, CopyTeam& team) {
    if (cargo.pinned) return direct_.emplace(cargo, ring.queue.in_ring(0));
    return staged_.emplace(cargo, ring, team);
  }

 private:
  std::optional<Direct> direct_;
  std::optional<Staged> staged_;
};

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
  if (!trip.in.pinned || !trip.out.pinned) call_helpers(trip.in, copy_threads);
  std::size_t touched = 0;
  std::size_t written = 0;
  try {
    if (replay(trip)) return std::nullopt;
    CarrierSlot<Uploader, DirectUploader, StagedUploader> up;
    CarrierSlot<Downloader, DirectDownloader, StagedDownloader> down;
    Uploader& uploader = up.make(trip.in, up_, team_);
    Downloader& downloader = down.make(trip.out, down_, team_);
    try {
      conduct(trip, uploader, downloader);
    } catch (const DeviceError&) {
      touched = downloader.touched();
      written = downloader.salvage();
      throw;
    }
    return std::nullopt;
  } catch (const DeviceError& error) {
    drain();
    return TripFailure{error, recover(trip, written, touched, error)};
  }
}

void Pipeline::upload(const Cargo& cargo, int copy_threads) {
  call_helpers(cargo, copy_threads);
  StagedUploader uploader(cargo, up_, team_);
  const std::size_t bytes = cargo.walk.image_bytes();
  for (Backoff backoff; uploader.advance(*compute_stream_, bytes) < bytes;) help_or_pause(backoff);
  compute_stream_->finish();
}

void Pipeline::download(const Cargo& cargo, int copy_threads) {
  call_helpers(cargo, copy_threads);
  StagedDownloader downloader(cargo, down_, team_);
  for (Backoff backoff; !downloader.finished(*compute_stream_); help_or_pause(backoff)) {
    downloader.advance(*compute_stream_, cargo.walk.image_bytes());
  }
}

void Pipeline::call_helpers(const Cargo& cargo, int copy_threads) {
  const std::size_t pieces = cargo.walk.image_bytes() / up_.queue.piece_bytes();
  team_.want(pieces > 2 ? copy_threads - 1 : 0);
}

void Pipeline::help_or_pause(Backoff& backoff) {
  if (team_.copying() < helpers_that_free_the_conductor && team_.copy_one()) {
    backoff.reset();
  } else {
    backoff.pause();
  }
}

bool Pipeline::replay(const Trip& trip) {
  if (!Replays::suit(trip)) return false;
  DirectUploader uploader(trip.in, up_.queue.in_ring(0));
  DirectDownloader downloader(trip.out, down_.queue.in_ring(0));
  return replays_.run(trip, *compute_stream_, uploader, downloader);
}

void Pipeline::conduct(const Trip& trip, Uploader& uploader, Downloader& downloader) {
  while (computed_.size() < slots_of(trip)) computed_.push_back(device_.make_event());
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
      if (uploaded >= goal && slot_is_free(trip, launched, downloader)) launch(trip, launched++);
    }
    const auto limit = [&] { return end_of_slices(trip.out, trip.out_slice_bytes, cleared); };
    const std::size_t maker = trip.has_one_result ? trip.slices - 1 + cleared : cleared;
    if (maker < launched && downloaded == limit() && clear_for_download(trip, maker)) ++cleared;
    downloaded = downloader.advance(down, limit());

    const bool advanced = launched + cleared + uploaded + downloaded != progress;
    advanced ? backoff.reset() : help_or_pause(backoff);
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
  if (trip.slices > 1 || device_overwrites_input(trip))
    compute_stream_->record(computed(trip, slice));
  const std::size_t next = slice + 1;  // Its upload must wait for the last user of its slot.
  if (next >= slots_of(trip) && next < trip.slices) upload_stream_->wait_for(computed(trip, next));
}

Event& Pipeline::computed(const Trip& trip, std::size_t slice) {
  return *computed_[slice % slots_of(trip)];
}

// The device may write over the input only once it is known to hold the result.
bool Pipeline::clear_for_download(const Trip& trip, std::size_t slice) {
  if (device_overwrites_input(trip)) return computed(trip, slice).reached();
  if (trip.slices > 1) download_stream_->wait_for(computed(trip, slice));
  return true;
}

// A slice that is partly overwritten must be finished from the device, or else be restored.
std::size_t Pipeline::recover(const Trip& trip, std::size_t written, std::size_t touched,
                              const DeviceError& cause) {
  if (!trip.overwrites_input || touched == 0) return 0;
  const std::size_t slices = divide_up(touched, trip.out_slice_bytes);
  for (int attempt = 0; attempt < 3; ++attempt) {
    try {
      download_plainly(trip.out, written, end_of_slices(trip.out, trip.out_slice_bytes, slices));
      return trip.has_one_result ? trip.slices : slices;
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
                  cause.what() + "), so the data is lost. FFTLIFT_ROUTE=cpu avoids the GPU",
              Status::gpu_failed);
}

void Pipeline::download_plainly(const Cargo& cargo, std::size_t from, std::size_t to) {
  std::byte* const ring = down_.queue.in_ring(0);
  for (std::size_t begin = from; begin < to; begin += down_.queue.ring_bytes()) {
    const std::size_t end = std::min(begin + down_.queue.ring_bytes(), to);
    download_stream_->download(ring, cargo.on_device(begin), Rows{end - begin});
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
