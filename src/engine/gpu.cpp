#include "engine/gpu.hpp"

#include <algorithm>
#include <chrono>

#include "base/address_range.hpp"
#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/guest.hpp"

namespace fftlift {
namespace {

constexpr std::size_t largest_ring_bytes = 16 * mebibyte;
constexpr int default_copy_threads = 8;

std::size_t device_cap(Device& device, const Settings& settings) {
  if (settings.memory_cap) return *settings.memory_cap;
  return device.free_bytes() / 4 * 3 / static_cast<std::size_t>(settings.local_ranks);
}

std::size_t ring_bytes(const Settings& settings) {
  return std::min(largest_ring_bytes, settings.memory_cap.value_or(SIZE_MAX) / 8);
}

std::byte* lowest_byte(const Walk& walk, void* array) {
  return static_cast<std::byte*>(array) + walk.start;
}

bool arrays_overlap(const Layout& layout, const Arrays& arrays) {
  const auto span = [](const Walk& walk, void* array) {
    return AddressRange::of(lowest_byte(walk, array), walk.span_bytes());
  };
  return span(layout.in, arrays.in).overlaps(span(layout.out, arrays.out));
}

}  // namespace

Gpu::Running::Running(std::unique_ptr<Device> opened, const Settings& settings)
    : device(std::move(opened)),
      store(*device, device_cap(*device, settings)),
      pipeline(*device, ring_bytes(settings)),
      copy_threads(std::min(settings.copy_threads.value_or(default_copy_threads),
                            usable_cores(settings.local_ranks))) {}

Gpu::Gpu(const Settings& settings, DeviceOpener open, Ledger& ledger)
    : settings_(settings), open_(std::move(open)), ledger_(ledger) {}

std::optional<Refusal> Gpu::run(const Layout& layout, const Arrays& arrays) {
  if (const auto why = retired()) return Refusal{*why};
  if (layout.slices > 1 && arrays_overlap(layout, arrays) &&
      !(arrays.in == arrays.out && layout.slices_work_in_place)) {
    return Refusal{Reason::overlap};
  }
  touched_ = true;
  const std::lock_guard lock(mutex_);
  const CallerStateGuard guard;
  if (!running_ && !retired()) start();
  if (const auto why = retired()) return Refusal{*why};
  try {
    return run_trip(layout, arrays);
  } catch (const DeviceError& error) {
    return Refusal{record_failure(error)};
  }
}

void Gpu::start() {
  try {
    running_ =
        std::make_unique<Running>(open_({settings_.device, settings_.local_rank}), settings_);
    ledger_.name_device(running_->device->name());
  } catch (const DeviceError& error) {
    const std::string message = std::string("no usable GPU: ") + error.what();
    ledger_.note(message);
    if (settings_.route == RouteMode::gpu || settings_.device) warn(message + "; using FFTW");
    retire(Reason::no_gpu);
  }
}

std::optional<Refusal> Gpu::run_trip(const Layout& layout, const Arrays& arrays) {
  const auto space = running_->store.provide(layout);
  if (!space) return Refusal{Reason::over_memory_cap};
  const Trip trip{
      {layout.in, lowest_byte(layout.in, arrays.in), space->in_image},
      {layout.out, lowest_byte(layout.out, arrays.out), space->out_image},
      layout.slices,
      layout.full.in_image_bytes,
      layout.full.out_image_bytes,
      arrays_overlap(layout, arrays),
      [&](Stream& stream, std::size_t slice) { space->queue_slice(stream, layout, slice); }};
  const auto failure = running_->pipeline.run(trip, running_->copy_threads);
  if (!failure) return std::nullopt;
  return Refusal{record_failure(failure->error), failure->finished_slices};
}

Reason Gpu::record_failure(const DeviceError& error) {
  const std::string message = std::string("a GPU call failed (") + error.what() + ")";
  ledger_.note(message);
  if (error.severity() == DeviceError::Severity::out_of_memory) {
    running_->store.clear();
    if (settings_.route == RouteMode::automatic) return Reason::out_of_memory;
  }
  if (!warned_.exchange(true)) warn(message + "; FFTW takes over the work that fails");
  if (error.severity() == DeviceError::Severity::device_lost) retire(Reason::gpu_failed);
  return error.severity() == DeviceError::Severity::out_of_memory ? Reason::out_of_memory
                                                                  : Reason::gpu_failed;
}

std::optional<Reason> Gpu::retired() const {
  const Reason reason = retired_;
  return means_gpu(reason) ? std::nullopt : std::optional(reason);
}

void Gpu::close() {
  if (retired()) return;
  retire(Reason::exiting);
  // Bounded, since exit may have been called by a signal handler inside one of our calls.
  const std::unique_lock lock(mutex_, std::chrono::system_clock::now() + std::chrono::seconds(2));
}

void Gpu::after_fork_in_child() {
  if (touched_ && !retired()) retire(Reason::forked);
}

}  // namespace fftlift
