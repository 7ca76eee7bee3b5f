#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "layout/placement.hpp"
#include "layout/schedule.hpp"
#include "ways/gpu/device_store.hpp"

namespace fftlift {

// Keeps a problem's schedule fitted to its latest arrays and to the memory allowed. It is used only
// in turns of the GPU.
class Scheduler {
 public:
  struct Ready {
    std::shared_ptr<const Schedule> schedule;
    std::uint64_t serial;
    Workspace space;
  };

  // `problem` is canonical, has no obstacle, and outlives this.
  explicit Scheduler(const Problem& problem)
      : problem_(problem), footprint_(problem), placement_(footprint_.usual_placement()) {}

  // Returns false if the parts of a split array collide.
  bool place(const Arrays& arrays);
  const Placement& placement() const { return placement_; }

  // Gives nothing unless all is on the device already.
  std::optional<Ready> find(DeviceStore& store);
  // Streams the problem, in ever smaller tiles, until it fits. Throws OverMemoryCap.
  Ready provide(DeviceStore& store, const MakeFft& make_fft);

  // For the report: of each pass, once it is known.
  std::vector<double> device_seconds;

 private:
  static constexpr std::size_t unlimited = SIZE_MAX;

  void refresh();

  const Problem& problem_;
  const Footprint footprint_;
  Placement placement_;
  std::size_t tile_bytes_ = unlimited;
  std::size_t room_ = 0;  // For which `tile_bytes_` was chosen.
  bool stale_ = true;
  std::shared_ptr<const Schedule> schedule_;  // Null if none fits.
  std::uint64_t serial_ = 0;
};

}  // namespace fftlift
