#include "engine/lane.hpp"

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

std::size_t device_cap(Device& device, const Settings& settings) {
  return settings.memory_cap ? *settings.memory_cap
                             : per_rank(device.free_bytes() / 4 * 3, settings);
}

std::size_t pinned_cap(const Settings& settings) {
  const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * getpagesize());
  return settings.memory_cap.value_or(std::max(per_rank(memory / 4, settings), mebibyte));
}

std::size_t ring_bytes(const Settings& settings) {
  return std::min(largest_ring_bytes, pinned_cap(settings) / 8);
}

Cargo cargo_of(const Walk& walk, void* array, std::byte* image) {
  return {walk, static_cast<std::byte*>(array) + walk.start, image, std::nullopt};
}

AddressRange span_of(const Cargo& cargo) {
  return AddressRange::of(cargo.span, cargo.walk.span_bytes());
}

}  // namespace

Lane::Lane(std::unique_ptr<Device> device, const Settings& settings,
           PinnedArrays::Listeners listeners)
    : device_(std::move(device)),
      cannot_pin_(listeners.cannot_pin),
      copy_threads_(std::min(settings.copy_threads.value_or(default_copy_threads),
                             usable_cores(settings.local_ranks))),
      pinning_(settings.pin),
      store_(*device_, device_cap(*device_, settings)),
      pins_(*device_, pinned_cap(settings) - 2 * ring_bytes(settings), std::move(listeners)),
      pipeline_(*device_, ring_bytes(settings)) {}

Attempt Lane::run(const Layout& layout, const Arrays& arrays, Build build) {
  const double start = now();
  Attempt attempt;
  try {
    const auto make_fft = [](Device& device, const FftShape& shape) {
      return device.make_fft(shape);
    };
    const auto space =
        build == Build::never ? store_.find(layout) : store_.provide(layout, make_fft);
    if (!space) return {build == Build::never ? Reason::warming_up : Reason::over_memory_cap};

    Trip trip{cargo_of(layout.in, arrays.in, space->in_image),
              cargo_of(layout.out, arrays.out, space->out_image),
              layout.slices,
              layout.full.in_image_bytes,
              layout.full.out_image_bytes,
              false,
              [&](Stream& stream, std::size_t slice) { space->queue_slice(stream, layout, slice); },
              {layout.serial, space->serial}};
    trip.overwrites_input = span_of(trip.in).overlaps(span_of(trip.out));
    const bool slices_are_safe = arrays.in == arrays.out && layout.slices_work_in_place;
    if (trip.overwrites_input && trip.slices > 1 && !slices_are_safe) return {Reason::overlap};

    if (may_pin()) find_pins(trip, attempt);
    if (const auto failure = pipeline_.run(trip, copy_threads_)) {
      attempt.error = failure->error;
      attempt.finished_slices = failure->finished_slices;
    }
  } catch (const DeviceError& error) {
    attempt.error = error;
  }
  attempt.seconds = now() - start;
  return attempt;
}

bool Lane::prepare(const Layout& layout, const DeviceStore::MakeFft& make_fft) {
  const auto space = store_.provide(layout, make_fft);
  if (!space) return false;
  // A plan's first run loads its kernels, which no caller should wait for.
  pipeline_.rehearse([&](Stream& stream) {
    space->queue_slice(stream, layout, 0);
    if (space->last_fft != space->full_fft) space->queue_slice(stream, layout, layout.slices - 1);
  });
  return true;
}

// A pin is seen by all CUDA calls in the process. The program's own copies could fail on it, or get
// stale pages from it.
bool Lane::may_pin() {
  if (pinning_ && device_->program_uses_it()) {
    pinning_ = false;
    pins_.release_all();
    cannot_pin_("the program uses CUDA itself");
  }
  return pinning_;
}

// A new pin can push out another, so all pinning comes before any look-up.
void Lane::find_pins(Trip& trip, Attempt& attempt) {
  const bool in_suits = suits_direct_copies(trip.in.walk);
  const bool out_suits = suits_direct_copies(trip.out.walk);
  const AddressRange in = span_of(trip.in);
  const AddressRange out = span_of(trip.out);
  if (trip.overwrites_input) {
    if (!in_suits || !out_suits) return;
    const AddressRange both{std::min(in.begin, out.begin), std::max(in.end, out.end)};
    attempt.atypical = pins_.notice(both);
    trip.in.pinned = trip.out.pinned = pins_.find(both);
  } else {
    attempt.atypical = in_suits && pins_.notice(in);
    attempt.atypical |= out_suits && pins_.notice(out);
    if (in_suits) trip.in.pinned = pins_.find(in);
    if (out_suits) trip.out.pinned = pins_.find(out);
  }
  attempt.pinned = trip.in.pinned && trip.out.pinned;
}

}  // namespace fftlift
