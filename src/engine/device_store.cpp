#include "engine/device_store.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace fftlift {
namespace {

constexpr std::size_t most_fft_bytes = 512 * mebibyte;
constexpr std::size_t region_alignment = 256;

}  // namespace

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

std::optional<Workspace> DeviceStore::provide(const Layout& layout) {
  const Stage& stage = layout.full;
  std::array<std::size_t, 5> regions{layout.in.image_bytes(), layout.out.image_bytes(),
                                     stage.unpack ? stage.shape.input_bytes() : 0,
                                     stage.pack ? stage.shape.output_bytes() : 0, 0};
  const auto arena_bytes = [&] {
    for (std::size_t& bytes : regions) bytes = round_up(bytes, region_alignment);
    return std::accumulate(regions.begin(), regions.end(), std::size_t{0});
  };
  if (arena_bytes() > cap_bytes_) return std::nullopt;

  Workspace space;
  space.full_fft = fft_for(stage.shape);
  space.last_fft = fft_for(layout.last.shape);
  regions.back() = std::max(space.full_fft->work_bytes(), space.last_fft->work_bytes());
  std::size_t fft_bytes = space.full_fft->held_bytes();
  if (space.last_fft != space.full_fft) fft_bytes += space.last_fft->held_bytes();
  if (arena_bytes() + fft_bytes > cap_bytes_) {
    ffts_.trim_to(std::min(most_fft_bytes, cap_bytes_ - arena_bytes_));
    return std::nullopt;
  }
  make_room(arena_bytes(), fft_bytes);

  space.in_image = arena_.get();
  space.out_image = space.in_image + regions[0];
  space.in_dense = space.out_image + regions[1];
  space.out_dense = space.in_dense + regions[2];
  space.work = space.out_dense + regions[3];
  return space;
}

void DeviceStore::clear() {
  ffts_.trim_to(0);
  arena_.reset();
  arena_bytes_ = 0;
}

std::shared_ptr<Fft> DeviceStore::fft_for(const FftShape& shape) {
  const std::size_t hash = hash_of(shape);
  const auto same_shape = [&](const CachedFft& cached) { return cached.shape == shape; };
  if (const CachedFft* const cached = ffts_.find(hash, same_shape)) return cached->fft;
  std::shared_ptr<Fft> fft = device_.make_fft(shape);
  ffts_.insert(hash, {shape, fft}, fft->held_bytes());
  return fft;
}

// The plans in use were looked up last, so trimming to no less than `fft_bytes` spares them.
void DeviceStore::make_room(std::size_t arena_bytes, std::size_t fft_bytes) {
  const bool replace = arena_bytes_ < arena_bytes || arena_bytes_ + fft_bytes > cap_bytes_;
  if (replace) {
    arena_.reset();
    arena_bytes_ = 0;
  }
  const std::size_t room = cap_bytes_ - std::max(arena_bytes_, arena_bytes);
  ffts_.trim_to(std::max(fft_bytes, std::min(most_fft_bytes, room)));
  if (replace) {
    arena_ = device_.allocate(arena_bytes);
    arena_bytes_ = arena_bytes;
  }
}

}  // namespace fftlift
