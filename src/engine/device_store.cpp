#include "engine/device_store.hpp"

#include <algorithm>
#include <array>

namespace fftlift {
namespace {

constexpr std::size_t most_fft_bytes = 512 * mebibyte;
constexpr std::size_t region_alignment = 256;

// Where the arena's five regions end: the two images, the two dense arrays and the plans' scratch.
std::array<std::size_t, 5> region_ends(const Layout& layout, const Workspace& space) {
  const Stage& stage = layout.full;
  std::array<std::size_t, 5> ends{
      layout.in.image_bytes(), layout.out.image_bytes(),
      stage.unpack ? stage.shape.input_bytes() : 0, stage.pack ? stage.shape.output_bytes() : 0,
      space.full_fft ? std::max(space.full_fft->work_bytes(), space.last_fft->work_bytes()) : 0};
  std::size_t end = 0;
  for (std::size_t& bytes : ends) bytes = end += round_up(bytes, region_alignment);
  return ends;
}

}  // namespace

std::unique_ptr<Fft> make_fft_at_once(Device& device, const FftShape& shape) {
  return device.make_fft(shape);
}

void Workspace::queue_slice(Stream& stream, const Layout& layout, std::size_t slice) const {
  const Stage& stage = layout.stage(slice);
  std::byte* const from = in_image + slice * layout.full.in_image_bytes;
  std::byte* const to = out_image + slice * layout.full.out_image_bytes;
  std::byte* const in = stage.unpack ? in_dense : from;
  std::byte* const out = stage.pack ? out_dense : to;

  if (stage.unpack) stream.unpack(*stage.unpack, from, in);
  if (stage.shape.kind == Kind::c2r) stream.symmetrize(stage.shape, in);
  stream.transform(slice + 1 == layout.slices ? *last_fft : *full_fft, layout.sign, in, out, work);
  if (stage.pack) stream.pack(*stage.pack, out, to);
}

std::optional<Workspace> DeviceStore::find(const Layout& layout) {
  Workspace space{find_fft(layout.full.shape), find_fft(layout.last.shape)};
  if (!space.full_fft || !space.last_fft || region_ends(layout, space).back() > arena_bytes_) {
    return std::nullopt;
  }
  return place(std::move(space), layout);
}

Workspace DeviceStore::provide(const Layout& layout, const MakeFft& make_fft) {
  if (auto ready = find(layout)) return *ready;
  std::size_t fft_bytes = device_.fft_bytes(layout.full.shape);
  if (!(layout.last.shape == layout.full.shape)) fft_bytes += device_.fft_bytes(layout.last.shape);
  require_room(region_ends(layout, {}).back() + fft_bytes);
  if (arena_bytes_ + fft_bytes > cap_bytes_) release_arena();

  Workspace space{provide_fft(layout.full.shape, fft_bytes, make_fft),
                  provide_fft(layout.last.shape, fft_bytes, make_fft)};
  const std::size_t needed = region_ends(layout, space).back();
  require_room(needed + fft_bytes);
  if (needed > arena_bytes_) {
    release_arena();
    ffts_.trim_to(cap_bytes_ - needed);
    arena_ = device_.allocate(needed);
    arena_bytes_ = needed;
    note_growth();
  }
  return place(std::move(space), layout);
}

void DeviceStore::require_room(std::size_t bytes) const {
  if (bytes > cap_bytes_) throw OverMemoryCap();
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

Workspace DeviceStore::place(Workspace space, const Layout& layout) const {
  const auto ends = region_ends(layout, space);
  space.in_image = arena_.get();
  space.out_image = arena_.get() + ends[0];
  space.in_dense = arena_.get() + ends[1];
  space.out_dense = arena_.get() + ends[2];
  space.work = arena_.get() + ends[3];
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
  const CachedFft* const cached =
      ffts_.find(hash_of(shape), [&](const CachedFft& known) { return known.shape == shape; });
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
