#include "ways/gpu/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "layout/strided_array.hpp"
#include "ways/gpu/transfer/job.hpp"

namespace fftlift {
namespace {

constexpr std::size_t least_tile_bytes = 4 * kibibyte;

// A power of two, so that small changes in the free memory leave the bits computed alone.
std::size_t largest_tile_in(std::size_t room) {
  std::size_t bytes = least_tile_bytes;
  while (bytes * 2 <= room / 2) bytes *= 2;
  return bytes;
}

}  // namespace

bool Scheduler::place(const Arrays& arrays) {
  const auto placement = footprint_.placement_of(arrays);
  if (!placement) return false;
  if (*placement == placement_) return true;
  if (problem_.split && overlaps_itself(output_of(problem_, placement->out_imaginary)))
    return false;
  placement_ = *placement;
  stale_ = true;
  return true;
}

void Scheduler::refresh() {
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

std::optional<Scheduler::Ready> Scheduler::find(DeviceStore& store) {
  refresh();
  auto space = schedule_ ? store.find(*schedule_) : std::nullopt;
  if (!space) return std::nullopt;
  return Ready{schedule_, serial_, std::move(*space)};
}

Scheduler::Ready Scheduler::provide(DeviceStore& store, const MakeFft& make_fft) {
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

}  // namespace fftlift
