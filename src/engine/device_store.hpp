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
  std::uint64_t serial = 0;  // Changes whenever a plan or the arena may have.

  void queue_slice(Stream& stream, const Layout& layout, std::size_t slice) const;
};

// Device memory under a cap: FFT plans by shape, and one arena that all calls use in turn. Nothing
// outside keeps a pointer into it, so evicting never breaks a caller's plan.
class DeviceStore {
 public:
  DeviceStore(Device& device, std::size_t cap_bytes) : device_(device), cap_bytes_(cap_bytes) {}

  // May let other threads use the store meanwhile, as long as they build nothing.
  using MakeFft = std::function<std::unique_ptr<Fft>(Device&, const FftShape&)>;

  // Gives nothing unless all is there already.
  std::optional<Workspace> find(const Layout& layout);
  // Builds and allocates what is missing. Gives nothing if the layout does not fit under the cap.
  std::optional<Workspace> provide(const Layout& layout, const MakeFft& make_fft);

  // Gives all memory back.
  void clear();

 private:
  struct CachedFft {
    FftShape shape;
    std::shared_ptr<Fft> fft;
  };

  std::shared_ptr<Fft> find_fft(const FftShape& shape);
  std::shared_ptr<Fft> provide_fft(const FftShape& shape, std::size_t bytes_in_use,
                                   const MakeFft& make_fft);
  Workspace place(Workspace space, const Layout& layout) const;
  void release_arena();

  Device& device_;
  const std::size_t cap_bytes_;
  LruCache<CachedFft> ffts_;
  Memory arena_;
  std::size_t arena_bytes_ = 0;
  std::uint64_t serial_ = 0;
};

}  // namespace fftlift
