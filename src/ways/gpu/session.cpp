#include "ways/gpu/session.hpp"

#include <algorithm>
#include <cstring>

#include "base/cores.hpp"
#include "base/guest.hpp"
#include "ways/gpu/convolution/gpu_convolver.hpp"

namespace fftlift {
namespace {

constexpr std::size_t largest_ring_bytes = 16 * mebibyte;
constexpr int default_copy_threads = 8;

// A rank that starts late gets as much as the first.
std::size_t device_cap(Device& device, const Settings& settings, int ranks) {
  if (settings.memory_cap) return *settings.memory_cap;
  const std::size_t share = device.total_bytes() / static_cast<std::size_t>(ranks);
  // Device memory takes addresses too.
  return std::min(std::min(share, device.free_bytes()) / 4 * 3, address_space_limit() / 8);
}

Pipeline::Options pipeline_options(const Settings& settings) {
  // Arrays that are pinned are among what the process has already.
  const std::size_t memory = available_host_bytes() + resident_bytes();
  const std::size_t pinned_cap = settings.memory_cap.value_or(
      std::max(memory / 4 / static_cast<std::size_t>(settings.local_ranks), mebibyte));
  const std::size_t ring_bytes = std::min(largest_ring_bytes, pinned_cap / 8);
  const auto threads = [&, cores = usable_cores(settings.local_ranks)](int by_default) {
    return std::min(settings.threads.value_or(by_default), cores);
  };
  // The last check of pins takes the rest.
  return {ring_bytes, settings.pin ? pinned_cap - 2 * ring_bytes - pinned_cap / 64 : 0,
          threads(default_copy_threads), threads(2 * default_copy_threads), settings.reporting()};
}

}  // namespace

GpuSession::GpuSession(std::unique_ptr<Device> device, const Settings& settings, int ranks,
                       PinnedArrays::Listeners listeners)
    : device_(std::move(device)),
      store_(*device_, device_cap(*device_, settings, ranks)),
      pipeline_(*device_, pipeline_options(settings), std::move(listeners)),
      posted_(device_->make_event()) {}

Memory GpuSession::allocate(std::size_t bytes) {
  Memory memory = store_.lease(bytes);
  memory.get_deleter() = [this, release = memory.get_deleter()](std::byte* first) {
    pipeline_.drain();
    release(first);
  };
  return memory;
}

void GpuSession::put(void* to, const void* host, std::size_t bytes) {
  pipeline_.upload(host_array({0, bytes, {}}, host, static_cast<std::byte*>(to)));
}

void GpuSession::get(void* host, const void* from, std::size_t bytes) {
  pipeline_.download(
      host_array({0, bytes, {}}, host, static_cast<std::byte*>(const_cast<void*>(from))));
}

void GpuSession::get_beside(const std::vector<Fetch>& fetches, FunctionRef<void()> next_steps) {
  stream().record(*posted_);
  next_steps();
  for (const auto& [host, from, bytes] : fetches) {
    pipeline_.download_after(
        *posted_,
        host_array({0, bytes, {}}, host, static_cast<std::byte*>(const_cast<void*>(from))));
  }
}

std::unique_ptr<ConvolutionMethod> GpuSession::method_for(const Convolution& convolution) {
  return make_device_method(convolution, *this, make_fft_at_once);
}

void GpuSession::repeat(std::unique_ptr<Recording>& recording, FunctionRef<void()> steps) {
  if (!recording) recording = stream().record_work(steps);
  stream().replay(*recording);
}

void GpuSession::post(const void* numbers, std::size_t bytes) {
  stream().download(pipeline_.mailbox(), static_cast<const std::byte*>(numbers), Rows{bytes});
}

bool GpuSession::collect(void* host, const void* /*numbers*/, std::size_t bytes,
                         FunctionRef<void()> likely_next) {
  stream().record(*posted_);
  likely_next();
  for (Backoff backoff; !posted_->reached();) backoff.pause();
  std::memcpy(host, pipeline_.mailbox(), bytes);
  return true;
}

}  // namespace fftlift
