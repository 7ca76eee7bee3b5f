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
  std::size_t fft_bytes = device_.fft_bytes(stage.shape);
  if (!(layout.last.shape == stage.shape)) fft_bytes += device_.fft_bytes(layout.last.shape);
  if (arena_bytes() + fft_bytes > cap_bytes_) return std::nullopt;
  if (arena_bytes_ + fft_bytes > cap_bytes_) release_arena();

  Workspace space;
  space.full_fft = fft_for(stage.shape, fft_bytes);
  space.last_fft = fft_for(layout.last.shape, fft_bytes);
  regions.back() = std::max(space.full_fft->work_bytes(), space.last_fft->work_bytes());
  const std::size_t needed = arena_bytes();
  if (needed + fft_bytes > cap_bytes_) return std::nullopt;
  if (needed > arena_bytes_) {
    release_arena();
    ffts_.trim_to(cap_bytes_ - needed);  // The plans in use were looked up last, so they stay.
    arena_ = device_.allocate(needed);
    arena_bytes_ = needed;
  }

  space.in_image = arena_.get();
  space.out_image = space.in_image + regions[0];
  space.in_dense = space.out_image + regions[1];
  space.out_dense = space.in_dense + regions[2];
  space.work = space.out_dense + regions[3];
  return space;
}

void DeviceStore::clear() {
  ffts_.trim_to(0);
  release_arena();
}

void DeviceStore::release_arena() {
  arena_.reset();
  arena_bytes_ = 0;
}

std::shared_ptr<Fft> DeviceStore::fft_for(const FftShape& shape, std::size_t bytes_in_use) {
  const std::size_t hash = hash_of(shape);
  const auto same_shape = [&](const CachedFft& cached) { return cached.shape == shape; };
  if (const CachedFft* const cached = ffts_.find(hash, same_shape)) return cached->fft;
  const std::size_t bytes = device_.fft_bytes(shape);
  const std::size_t room =
      std::max(bytes_in_use, std::min(most_fft_bytes, cap_bytes_ - arena_bytes_));
  ffts_.trim_to(room - bytes);
  return ffts_.insert(hash, {shape, device_.make_fft(shape)}, bytes).fft;
}

}  // namespace fftlift
