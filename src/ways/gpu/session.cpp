#include "ways/gpu/session.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/cores.hpp"

namespace fftlift {
namespace {

constexpr std::size_t largest_ring_bytes = 16 * mebibyte;
constexpr int default_copy_threads = 8;

std::size_t per_rank(std::size_t bytes, const Settings& settings) {
  return bytes / static_cast<std::size_t>(settings.local_ranks);
}

// A rank that starts late gets as much as the first.
std::size_t device_cap(Device& device, const Settings& settings) {
  return settings.memory_cap ? *settings.memory_cap
                             : std::min(device.share_bytes(), device.free_bytes()) / 4 * 3;
}

std::size_t pinned_cap(const Settings& settings) {
  const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * getpagesize());
  return settings.memory_cap.value_or(std::max(per_rank(memory / 4, settings), mebibyte));
}

std::size_t ring_bytes(const Settings& settings) {
  return std::min(largest_ring_bytes, pinned_cap(settings) / 8);
}

int threads_for(int by_default, const Settings& settings) {
  return std::min(settings.copy_threads.value_or(by_default), usable_cores(settings.local_ranks));
}

AddressRange span_of(const HostArray& array) {
  return AddressRange::of(array.span, array.runs.span_bytes());
}

}  // namespace

Error error_for(const Attempt& attempt, const std::string& what_failed) {
  const Reason why = attempt.refusal.value_or(Reason::gpu_failed);
  const bool full = why == Reason::out_of_memory || why == Reason::over_memory_cap;
  const std::string detail = attempt.error ? std::string(" (") + attempt.error->what() + ")" : "";
  return Error(what_failed + ": " + text_of(why).explanation + detail,
               full ? Status::out_of_memory : Status::gpu_failed);
}

HostArray host_array(const ByteRuns& runs, const void* array, std::byte* image) {
  return {runs, static_cast<std::byte*>(const_cast<void*>(array)) + runs.start, image,
          std::nullopt};
}

bool overlap(const HostArray& a, const HostArray& b) { return span_of(a).overlaps(span_of(b)); }

GpuSession::GpuSession(std::unique_ptr<Device> device, const Settings& settings,
                       PinnedArrays::Listeners listeners)
    : device_(std::move(device)),
      cannot_pin_(listeners.cannot_pin),
      copy_threads_(threads_for(default_copy_threads, settings)),
      streaming_threads_(threads_for(2 * default_copy_threads, settings)),
      reporting_(settings.reporting()),
      pinning_(settings.pin),
      store_(*device_, device_cap(*device_, settings)),
      pins_(*device_, pinned_cap(settings) - 2 * ring_bytes(settings), std::move(listeners)),
      pipeline_(*device_, ring_bytes(settings)) {}

Attempt GpuSession::run_job(TransferJob& job, double& device_seconds) {
  Attempt attempt;
  if (!job.in.slots && may_pin()) find_pins(job, attempt);
  const double start = now();
  if (const auto failure = pipeline_.run(job, job.in.slots ? streaming_threads_ : copy_threads_)) {
    attempt.error = failure->error;
    attempt.finished_slices = failure->finished_slices;
  } else if (reporting_) {
    const double seconds = now() - start;
    if (device_seconds == 0) {
      device_seconds = time_device_work(job);
      attempt.atypical = true;
    }
    attempt.split.transform_seconds = std::min(device_seconds, seconds);
    attempt.split.copy_seconds = seconds - attempt.split.transform_seconds;
  }
  return attempt;
}

// The caller has its result already, so a failure here is left for the next call to find.
double GpuSession::time_device_work(const TransferJob& job) {
  try {
    return stream().time_work([&] {
      for (std::size_t slice = 0; slice < job.slices; ++slice) job.compute(stream(), slice);
    });
  } catch (const DeviceError&) {
    drain();
    return 0;
  }
}

void GpuSession::upload(void* to, const void* host, std::size_t bytes) {
  upload(host_array({0, bytes, {}}, host, static_cast<std::byte*>(to)));
}

void GpuSession::download(void* host, const void* from, std::size_t bytes) {
  download(host_array({0, bytes, {}}, host, static_cast<std::byte*>(const_cast<void*>(from))));
}

Memory GpuSession::lease(std::size_t bytes) {
  Memory memory = store_.lease(bytes);
  memory.get_deleter() = [this, release = memory.get_deleter()](std::byte* first) {
    drain();
    release(first);
  };
  return memory;
}

// A pin is seen by all CUDA calls in the process. The program's own copies could fail on it, or get
// stale pages from it.
bool GpuSession::may_pin() {
  if (pinning_ && device_->program_uses_it()) {
    pinning_ = false;
    pins_.release_all();
    cannot_pin_("the program uses CUDA itself");
  }
  return pinning_;
}

// A new pin can push out another, so all pinning comes before any look-up.
void GpuSession::find_pins(TransferJob& job, Attempt& attempt) {
  const bool in_suits = suits_direct_copies(job.in.runs);
  const bool out_suits = suits_direct_copies(job.out.runs);
  const AddressRange in = span_of(job.in);
  const AddressRange out = span_of(job.out);
  if (job.overwrites_input) {
    if (!in_suits || !out_suits) return;
    const AddressRange both{std::min(in.begin, out.begin), std::max(in.end, out.end)};
    attempt.atypical = pins_.notice(both);
    job.in.pinned = job.out.pinned = pins_.find(both);
    attempt.split.new_arrays = !job.in.pinned && pins_.awaits_return(both);
  } else {
    attempt.atypical = in_suits && pins_.notice(in);
    attempt.atypical |= out_suits && pins_.notice(out);
    if (in_suits) job.in.pinned = pins_.find(in);
    if (out_suits) job.out.pinned = pins_.find(out);
    attempt.split.new_arrays = (in_suits && !job.in.pinned && pins_.awaits_return(in)) ||
                               (out_suits && !job.out.pinned && pins_.awaits_return(out));
  }
  attempt.split.pinned = job.in.pinned && job.out.pinned;
}

}  // namespace fftlift
