#include "ways/gpu/transfer/pipeline.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace fftlift {
namespace {

// With this many helpers the calling thread does better by keeping the link fed than by copying
// too.
constexpr int helpers_that_free_the_caller = 4;

bool device_overwrites_input(const TransferJob& job) {
  return job.overwrites_input && job.out.pinned;
}

// One thread digests a mebibyte in about the time that it takes to wake another.
int digesting_threads(const TransferJob& job, int most) {
  return static_cast<int>(std::min(divide_up(job.in.runs.image_bytes(), mebibyte / 2) - 1,
                                   static_cast<std::size_t>(most)));
}

bool has_pin(const TransferJob& job) { return job.in.pinned || job.out.pinned; }

std::size_t slots_of(const TransferJob& job) {
  return job.out.slots ? job.out.slots->count : job.slices;
}

// The result before it in its slot must have reached the host.
bool slot_is_free(const TransferJob& job, std::size_t slice, const Downloader& downloader) {
  return slice < slots_of(job) ||
         downloader.touched() >= (slice + 1 - slots_of(job)) * job.out_slice_bytes;
}

// Room for either kind of copier, so that a transfer allocates nothing.
template <class Copier, class Direct, class Staged>
class CopierSlot {
 public:
  Copier& make(const HostArray& array, Ring& ring, CopyThreads& threads) {
    if (array.pinned) return direct_.emplace(array, ring.queue.in_ring(0));
    return staged_.emplace(array, ring, threads);
  }

 private:
  std::optional<Direct> direct_;
  std::optional<Staged> staged_;
};

}  // namespace

Pipeline::Pipeline(Device& device, const Options& options, PinnedArrays::Listeners listeners)
    : device_(device),
      options_(options),
      pins_(device, options.pinnable_bytes, std::move(listeners)),
      check_(device),
      upload_stream_(device.make_stream()),
      compute_stream_(device.make_stream()),
      download_stream_(device.make_stream()),
      uploaded_(device.make_event()),
      up_(CopyQueue::Direction::to_ring, device, options.ring_bytes),
      down_(CopyQueue::Direction::from_ring, device, options.ring_bytes),
      threads_(up_.queue, down_.queue),
      digest_(device, up_.queue, threads_) {}

Attempt Pipeline::run(TransferJob& job, double& device_seconds) {
  Attempt attempt = pins_.attach_to(job);
  const double start = now();
  attempt.error = transfer(job);
  if (!attempt.error && !pins_.confirm(job, check_.page_faults())) {
    job.doubts_input = true;
    attempt.atypical = true;
    attempt.error = transfer(job);
  }
  if (attempt.error || !options_.times_device) return attempt;
  const double seconds = now() - start;
  if (device_seconds == 0) {
    device_seconds = time_device_work(job);
    attempt.atypical = true;
  }
  attempt.split->transform_seconds = std::min(device_seconds, seconds);
  attempt.split->copy_seconds = seconds - attempt.split->transform_seconds;
  return attempt;
}

// The caller has its result already, so a failure here is left for the next call to find.
double Pipeline::time_device_work(const TransferJob& job) {
  try {
    return compute_stream_->time_work([&] {
      for (std::size_t slice = 0; slice < job.slices; ++slice) job.compute(*compute_stream_, slice);
    });
  } catch (const DeviceError&) {
    drain();
    return 0;
  }
}

std::optional<DeviceError> Pipeline::transfer(TransferJob& job) {
  if (!job.in.pinned || !job.out.pinned)
    call_helpers(job.in, job.in.slots ? options_.streaming_threads : options_.copy_threads);
  else if (job.doubts_input)
    call_helpers(job.in, digesting_threads(job, options_.copy_threads));
  std::size_t touched = 0;
  std::size_t written = 0;
  try {
    if (has_pin(job)) check_.begin(job);
    digest_.begin(job, *compute_stream_);
    if (Replays::suit(job)) return replay(job), std::nullopt;
    CopierSlot<Uploader, DirectUploader, StagedUploader> up;
    CopierSlot<Downloader, DirectDownloader, StagedDownloader> down;
    Uploader& uploader = up.make(job.in, up_, threads_);
    Downloader& downloader = down.make(job.out, down_, threads_);
    try {
      overlap_slices(job, uploader, downloader);
    } catch (const DeviceError&) {
      touched = downloader.touched();
      written = downloader.salvage();
      throw;
    }
    return std::nullopt;
  } catch (const DeviceError& error) {
    drain();
    up_.queue.settle();
    check_.restore();
    if (check_.found_stale_pin()) pins_.stop_pinning("a pin had lost its pages with no event");
    job.finished_slices = recover(job, written, touched, error);
    return error;
  }
}

void Pipeline::upload(const HostArray& array) {
  call_helpers(array, options_.copy_threads);
  StagedUploader uploader(array, up_, threads_);
  const std::size_t bytes = array.runs.image_bytes();
  for (Backoff backoff; uploader.advance(*compute_stream_, bytes) < bytes;) help_or_pause(backoff);
  compute_stream_->finish();
}

void Pipeline::download(const HostArray& array) { download_on(*compute_stream_, array); }

void Pipeline::download_after(Event& made, const HostArray& array) {
  download_stream_->wait_for(made);
  download_on(*download_stream_, array);
}

void Pipeline::download_on(Stream& stream, const HostArray& array) {
  call_helpers(array, options_.copy_threads);
  StagedDownloader downloader(array, down_, threads_);
  for (Backoff backoff; !downloader.finished(stream); help_or_pause(backoff)) {
    downloader.advance(stream, array.runs.image_bytes());
  }
}

void Pipeline::call_helpers(const HostArray& array, int copy_threads) {
  const std::size_t pieces = array.runs.image_bytes() / up_.queue.piece_bytes();
  threads_.want(pieces > 2 && copy_threads > 1 ? std::min(copy_threads, follow_affinity()) - 1 : 0);
}

void Pipeline::help_or_pause(Backoff& backoff) {
  if (threads_.copying() < helpers_that_free_the_caller && threads_.copy_one()) {
    backoff.reset();
  } else {
    backoff.pause();
  }
}

void Pipeline::replay(const TransferJob& job) {
  DirectUploader uploader(job.in, up_.queue.in_ring(0));
  DirectDownloader downloader(job.out, down_.queue.in_ring(0));
  replays_.run(
      job, *compute_stream_, uploader, downloader, [&] { compute(job, 0); },
      [&] { check_.mark_output(job, 0); });
  conclude_checks(job, *compute_stream_);
  downloader.complete(*compute_stream_);
  check_.require(digest_.matches(job));
}

void Pipeline::compute(const TransferJob& job, std::size_t slice) {
  digest_.add_slice(job, *compute_stream_, slice);
  job.compute(*compute_stream_, slice);
}

void Pipeline::conclude_checks(const TransferJob& job, Stream& downloads) {
  digest_.complete_on_host(job);
  check_.conclude(job, downloads);
}

void Pipeline::overlap_slices(const TransferJob& job, Uploader& uploader, Downloader& downloader) {
  while (computed_.size() < slots_of(job)) computed_.push_back(device_.make_event());
  Stream& up = stream_for(job, *upload_stream_);
  Stream& down = stream_for(job, *download_stream_);

  std::size_t launched = 0;  // So many slices have been launched.
  std::size_t cleared = 0;
  std::size_t uploaded = 0;  // So many bytes have been queued.
  std::size_t downloaded = 0;
  Guard guard;
  bool checks_aside = has_pin(job) && !job.overwrites_input;
  for (Backoff backoff; !downloader.finished(down);) {
    const std::size_t progress = launched + cleared + uploaded + downloaded;

    if (launched < job.slices) {
      const std::size_t goal = job.in.end_of_slices(job.in_slice_bytes, launched + 1);
      uploaded = uploader.advance(up, goal);
      if (uploaded >= goal && slot_is_free(job, launched, downloader)) launch(job, launched++);
    }
    digest_.advance(job);
    const auto limit = [&] { return job.out.end_of_slices(job.out_slice_bytes, cleared); };
    const std::size_t maker = job.has_one_result ? job.slices - 1 + cleared : cleared;
    if (maker < launched && downloaded == limit() && clear_for_download(job, maker, guard))
      ++cleared;
    downloaded = downloader.advance(down, limit());
    if (downloaded == job.out.runs.image_bytes() && std::exchange(checks_aside, false))
      conclude_checks(job, down);

    const bool advanced = launched + cleared + uploaded + downloaded != progress;
    advanced || (checks_aside && check_.advance(job)) ? backoff.reset() : help_or_pause(backoff);
  }
  check_.require(digest_.matches(job));
}

// A single slice has nothing to overlap with, and one stream orders its steps for free.
Stream& Pipeline::stream_for(const TransferJob& job, Stream& own) {
  return job.slices > 1 ? own : *compute_stream_;
}

void Pipeline::launch(const TransferJob& job, std::size_t slice) {
  if (job.slices > 1) {
    upload_stream_->record(*uploaded_);
    compute_stream_->wait_for(*uploaded_);
  } else if (device_overwrites_input(job)) {
    compute_stream_->record(*uploaded_);
  }
  compute(job, slice);
  if (job.slices > 1 || device_overwrites_input(job)) compute_stream_->record(computed(job, slice));
  const std::size_t next = slice + 1;  // Its upload must wait for the last user of its slot.
  if (next >= slots_of(job) && next < job.slices) upload_stream_->wait_for(computed(job, next));
}

Event& Pipeline::computed(const TransferJob& job, std::size_t slice) {
  return *computed_[slice % slots_of(job)];
}

// The device may write over the input only once it is known to hold the result, of the program's
// own pages. Otherwise the verdict can wait until the end.
bool Pipeline::clear_for_download(const TransferJob& job, std::size_t slice, Guard& guard) {
  const std::size_t step = job.has_one_result ? 0 : slice;
  if (device_overwrites_input(job)) {
    if (!std::exchange(guard.is_chosen, true)) check_.choose(job, step);
    if (guard.compared == nullptr) {
      if (!(slice + 1 == job.slices ? *uploaded_ : computed(job, slice)).reached()) return false;
      guard.compared = &check_.launch();
    }
    if (!guard.compared->reached() || !computed(job, slice).reached()) return false;
    check_.require_match();
  } else {
    if (job.slices > 1) download_stream_->wait_for(computed(job, slice));
    if (job.out.pinned) check_.mark_output(job, step);
  }
  guard = {};
  return true;
}

// A slice that is partly overwritten must be finished from the device, or else be restored.
std::size_t Pipeline::recover(const TransferJob& job, std::size_t written, std::size_t touched,
                              const DeviceError& cause) {
  if (!job.overwrites_input || touched == 0) return 0;
  const std::size_t slices = divide_up(touched, job.out_slice_bytes);
  for (int attempt = 0; attempt < 3; ++attempt) {
    try {
      download_plainly(job.out, written, job.out.end_of_slices(job.out_slice_bytes, slices));
      return job.has_one_result ? job.slices : slices;
    } catch (const DeviceError&) {
      drain();
    }
  }
  const std::size_t input_bytes = job.in.runs.image_bytes();
  if (!job.in.pinned && input_bytes <= up_.queue.ring_bytes()) {
    scatter(job.in.runs, job.in.span, 0, input_bytes, up_.queue.in_ring(0));
    return 0;
  }
  throw Error(std::string("the GPU failed while it was overwriting an in-place array (") +
                  cause.what() + "), so the data is lost. FFTLIFT_ROUTE=cpu avoids the GPU",
              Status::gpu_failed);
}

void Pipeline::download_plainly(const HostArray& array, std::size_t from, std::size_t to) {
  std::byte* const ring = down_.queue.in_ring(0);
  for (std::size_t begin = from; begin < to; begin += down_.queue.ring_bytes()) {
    const std::size_t end = std::min(begin + down_.queue.ring_bytes(), to);
    download_stream_->download(ring, array.on_device(begin), Rows{end - begin});
    download_stream_->finish();
    scatter(array.runs, array.span, begin, end, ring);
  }
}

void Pipeline::drain() noexcept {
  upload_stream_->drain();
  compute_stream_->drain();
  download_stream_->drain();
  check_.stream().drain();
}

}  // namespace fftlift
