#include "ways/gpu/device_store.hpp"

#include <algorithm>

namespace fftlift {
namespace {

constexpr std::size_t most_fft_bytes = 512 * mebibyte;
constexpr std::size_t region_alignment = 256;

// Where the arena's five regions end: the four buffers and the plans' scratch.
std::array<std::size_t, 5> region_ends(const Schedule& schedule, const Workspace& space) {
  std::array<std::size_t, 5> ends{};
  std::copy(schedule.buffer_bytes.begin(), schedule.buffer_bytes.end(), ends.begin());
  for (const ShapedFft& plan : space.ffts)
    ends.back() = std::max(ends.back(), plan.fft->work_bytes());
  std::size_t end = 0;
  for (std::size_t& bytes : ends) bytes = end += round_up(bytes, region_alignment);
  return ends;
}

}  // namespace

std::optional<Workspace> DeviceStore::find(const Schedule& schedule) {
  Workspace space;
  for (const FftShape& shape : schedule.shapes) {
    space.ffts.push_back({shape, find_fft(shape)});
    if (!space.ffts.back().fft) return std::nullopt;
  }
  if (region_ends(schedule, space).back() > arena_bytes_) return std::nullopt;
  return place(std::move(space), schedule);
}

Workspace DeviceStore::provide(const Schedule& schedule, const MakeFft& make_fft) {
  if (auto ready = find(schedule)) return *ready;
  std::size_t fft_bytes = 0;
  for (const FftShape& shape : schedule.shapes) {
    require_room(device_.fft_bytes(shape));
    fft_bytes += device_.fft_bytes(shape);
  }
  require_room(region_ends(schedule, {}).back() + fft_bytes);
  if (arena_bytes_ + fft_bytes > cap_bytes_) release_arena();

  Workspace space;
  // As a use, so that making one of its plans does not evict another.
  for (const FftShape& shape : schedule.shapes) find_fft(shape);
  for (const FftShape& shape : schedule.shapes) {
    space.ffts.push_back({shape, provide_fft(shape, fft_bytes, make_fft)});
  }
  const std::size_t needed = region_ends(schedule, space).back();
  require_room(needed + fft_bytes);
  if (needed > arena_bytes_) {
    release_arena();
    ffts_.trim_to(cap_bytes_ - needed);
    arena_ = device_.allocate(needed);
    arena_bytes_ = needed;
    note_growth();
  }
  return place(std::move(space), schedule);
}

std::shared_ptr<Fft> DeviceStore::provide_fft(const FftShape& shape, const MakeFft& make_fft) {
  const std::size_t bytes = device_.fft_bytes(shape);
  require_room(bytes);
  if (arena_bytes_ + bytes > cap_bytes_) release_arena();
  return provide_fft(shape, bytes, make_fft);
}

Memory DeviceStore::lease(std::size_t bytes) {
  require_room(bytes);
  if (arena_bytes_ + ffts_.weight() + bytes > cap_bytes_) {
    release_arena();
    ffts_.trim_to(cap_bytes_ - bytes);
  }
  Memory memory = device_.allocate(std::max<std::size_t>(bytes, 1));
  Memory leased(memory.get(), [this, bytes, release = memory.get_deleter()](std::byte* first) {
    release(first);
    cap_bytes_ += bytes;
  });
  static_cast<void>(memory.release());
  cap_bytes_ -= bytes;
  note_growth();
  return leased;
}

Workspace DeviceStore::place(Workspace space, const Schedule& schedule) const {
  const auto ends = region_ends(schedule, space);
  std::byte* const arena = arena_.get();
  space.buffers = {arena, arena + ends[0], arena + ends[1], arena + ends[2]};
  space.work = arena + ends[3];
  space.serial = serial_;
  return space;
}

void DeviceStore::clear() {
  ffts_.trim_to(0);
  release_arena();
}

void DeviceStore::note_growth() {
  peak_bytes_ =
      std::max(peak_bytes_, whole_cap_bytes_ - cap_bytes_ + arena_bytes_ + ffts_.weight());
}

void DeviceStore::release_arena() {
  arena_.reset();
  arena_bytes_ = 0;
  ++serial_;
}

std::shared_ptr<Fft> DeviceStore::find_fft(const FftShape& shape) {
  const ShapedFft* const cached =
      ffts_.find(hash_of(shape), [&](const ShapedFft& known) { return known.shape == shape; });
  return cached != nullptr ? cached->fft : nullptr;
}

std::shared_ptr<Fft> DeviceStore::provide_fft(const FftShape& shape, std::size_t bytes_in_use,
                                              const MakeFft& make_fft) {
  if (auto known = find_fft(shape)) return known;
  const std::size_t bytes = device_.fft_bytes(shape);
  const std::size_t room =
      std::max(bytes_in_use, std::min(most_fft_bytes, cap_bytes_ - arena_bytes_));
  ffts_.trim_to(room - bytes);
  std::shared_ptr<Fft> fft = make_fft(device_, shape);
  ++serial_;
  ++ffts_made_;
  ffts_.insert(hash_of(shape), {shape, fft}, bytes);
  note_growth();
  return fft;
}

}  // namespace fftlift
