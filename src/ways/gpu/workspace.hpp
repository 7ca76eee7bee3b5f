#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "device/device.hpp"
#include "layout/layout.hpp"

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
  std::uint64_t serial = 0;  // Changes whenever a plan or the arena may have.

  std::byte* buffer(Buffer which) const { return buffers[static_cast<std::size_t>(which)]; }
  void queue_slice(Stream& stream, const Layout& layout, std::size_t slice) const;
};

}  // namespace fftlift
