#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "layout/placement.hpp"
#include "layout/schedule.hpp"
#include "layout/strided_array.hpp"
#include "ways/gpu/device_store.hpp"
#include "ways/gpu/transfer/job.hpp"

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
  bool place(const Arrays& arrays) {
    const auto placement = footprint_.placement_of(arrays);
    if (!placement) return false;
    if (*placement == placement_) return true;
    if (problem_.split && overlaps_itself(output_of(problem_, placement->out_imaginary)))
      return false;
    placement_ = *placement;
    stale_ = true;
    return true;
  }
  const Placement& placement() const { return placement_; }

  // Gives nothing unless all is on the device already.
  std::optional<Ready> find(DeviceStore& store) {
    refresh();
    auto space = schedule_ ? store.find(*schedule_) : std::nullopt;
    if (!space) return std::nullopt;
    return Ready{schedule_, serial_, std::move(*space)};
  }

  // Streams the problem, in ever smaller tiles, until it fits. Throws OverMemoryCap.
  Ready provide(DeviceStore& store, const MakeFft& make_fft) {
    if (std::exchange(room_, store.room()) < store.room() && tile_bytes_ != unlimited) {
      tile_bytes_ = unlimited;
      stale_ = true;
    }
    for (refresh(); schedule_; refresh()) {
      Ready ready{schedule_, serial_, {}};  // Another thread may have a turn while a plan is made.
      try {
        ready.space = store.provide(*ready.schedule, make_fft);
        return ready;
      } catch (const OverMemoryCap&) {
        tile_bytes_ = std::min(tile_bytes_ / 2, largest_tile_in(room_));
        stale_ = true;
      }
    }
    throw OverMemoryCap();
  }

  // The report shows each pass's time, once it is known.
  std::vector<double> device_seconds;

 private:
  static constexpr std::size_t unlimited = SIZE_MAX;
  static constexpr std::size_t least_tile_bytes = 4 * kibibyte;

  // A power of two, so that small changes in the free memory leave the bits computed alone.
  static std::size_t largest_tile_in(std::size_t room) {
    std::size_t bytes = least_tile_bytes;
    while (bytes * 2 <= room / 2) bytes *= 2;
    return bytes;
  }

  void refresh() {
    if (!stale_) return;
    std::optional<Schedule> made;
    if (tile_bytes_ == unlimited) {
      made = in_one_pass(problem_, placement_);
    } else if (tile_bytes_ >= least_tile_bytes) {
      made = in_passes(problem_, placement_, tile_bytes_);
    }
    if (made && made->passes.size() != device_seconds.size())
      device_seconds.assign(made->passes.size(), 0);
    schedule_ = made ? std::make_shared<const Schedule>(std::move(*made)) : nullptr;
    serial_ = new_serial();
    stale_ = false;
  }

  const Problem& problem_;
  const Footprint footprint_;
  Placement placement_;
  std::size_t tile_bytes_ = unlimited;
  std::size_t room_ = 0;  // `tile_bytes_` was chosen for this much room.
  bool stale_ = true;
  std::shared_ptr<const Schedule> schedule_;  // Null if none fits.
  std::uint64_t serial_ = 0;
};

}  // namespace fftlift
