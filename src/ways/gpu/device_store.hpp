#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "base/lru_cache.hpp"
#include "device/device.hpp"
#include "layout/schedule.hpp"

namespace fftlift {

struct ShapedFft {
  FftShape shape;
  std::shared_ptr<Fft> fft;
};

// All that one schedule needs on the device. The pointers last until the store's next call.
struct Workspace {
  std::vector<ShapedFft> ffts;
  std::array<std::byte*, 4> buffers{};
  std::byte* work = nullptr;
  std::uint64_t serial = 0;  // It changes whenever a plan or the arena may have changed.

  std::byte* buffer(Buffer which) const { return buffers[static_cast<std::size_t>(which)]; }
};

// It may let other threads use the GPU meanwhile.
using MakeFft = std::function<std::unique_ptr<Fft>(Device&, const FftShape&)>;
constexpr auto make_fft_at_once = &Device::make_fft;

struct OverMemoryCap : std::exception {};

// Device memory under a cap: FFT plans by shape, one arena that all transforms use in turn, and
// leases. Nothing outside keeps a pointer into the arena, so evicting never breaks a caller's plan.
class DeviceStore {
 public:
  DeviceStore(Device& device, std::size_t cap_bytes)
      : device_(device), whole_cap_bytes_(cap_bytes), cap_bytes_(cap_bytes) {}

  // Gives nothing unless all is there already.
  std::optional<Workspace> find(const Schedule& schedule);
  // Builds and allocates what is missing. This and all that take room throw OverMemoryCap.
  Workspace provide(const Schedule& schedule, const MakeFft& make_fft);

  std::size_t room() const { return cap_bytes_; }
  void require_room(std::size_t bytes) const {
    if (bytes > cap_bytes_) throw OverMemoryCap();
  }
  std::shared_ptr<Fft> provide_fft(const FftShape& shape, const MakeFft& make_fft);
  // Memory that stays with its holder. It is taken from the cap, and evicts what no longer fits.
  Memory lease(std::size_t bytes);

  // Gives back all memory but the leases.
  void clear();

  std::uint64_t ffts_made() const { return ffts_made_; }
  std::size_t peak_bytes() const { return peak_bytes_; }

 private:
  std::shared_ptr<Fft> find_fft(const FftShape& shape);
  std::shared_ptr<Fft> provide_fft(const FftShape& shape, std::size_t bytes_in_use,
                                   const MakeFft& make_fft);
  Workspace place(Workspace space, const Schedule& schedule) const;
  void release_arena();
  void note_growth();

  Device& device_;
  const std::size_t whole_cap_bytes_;
  std::size_t cap_bytes_;  // The leases have been taken off.
  LruCache<ShapedFft> ffts_;
  Memory arena_;
  std::size_t arena_bytes_ = 0;
  std::uint64_t serial_ = 0;
  std::uint64_t ffts_made_ = 0;
  std::size_t peak_bytes_ = 0;
};

}  // namespace fftlift
