#pragma once

#include <cstddef>
#include <memory>

#include "base/lru_cache.hpp"
#include "device/device.hpp"
#include "layout/layout.hpp"

namespace fftlift {

// All that one layout needs on the device. The pointers last until the store's next call.
struct Workspace {
  std::shared_ptr<Fft> full_fft;
  std::shared_ptr<Fft> last_fft;
  std::byte* in_image = nullptr;
  std::byte* out_image = nullptr;
  std::byte* in_dense = nullptr;
  std::byte* out_dense = nullptr;
  std::byte* work = nullptr;

  void queue_slice(Stream& stream, const Layout& layout, std::size_t slice) const;
};

// Device memory under a cap: FFT plans by shape, and one arena that all calls use in turn. Nothing
// outside keeps a pointer into it, so evicting never breaks a caller's plan.
class DeviceStore {
 public:
  DeviceStore(Device& device, std::size_t cap_bytes) : device_(device), cap_bytes_(cap_bytes) {}

  // Builds and allocates what is missing. Gives nothing if the layout does not fit under the cap.
  std::optional<Workspace> provide(const Layout& layout);

  // Gives all memory back.
  void clear();

 private:
  struct CachedFft {
    FftShape shape;
    std::shared_ptr<Fft> fft;
  };

  std::shared_ptr<Fft> fft_for(const FftShape& shape, std::size_t bytes_in_use);
  void release_arena();

  Device& device_;
  const std::size_t cap_bytes_;
  LruCache<CachedFft> ffts_;
  Memory arena_;
  std::size_t arena_bytes_ = 0;
};

}  // namespace fftlift
