#include "engine/array_shelf.hpp"

#include <gnu/libc-version.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <optional>

#include "base/loaded_objects.hpp"
#include "base/shared_object.hpp"

namespace fftlift::array_shelf {
namespace {

constexpr std::size_t block_alignment = 64;
constexpr std::size_t least_counted_bytes = 16 * kibibyte;
constexpr std::size_t bytes_between_looks = 2 * mebibyte;

// Set before the first call is led here. Our own imports of these names could lead back to us.
struct Glibc {
  void* (*malloc)(std::size_t);
  void* (*memalign)(std::size_t, std::size_t);
  int (*posix_memalign)(void**, std::size_t, std::size_t);
  void* (*realloc)(void*, std::size_t);
  void (*free)(void*);
  std::size_t (*usable_size)(void*);
} glibc;

// A place holds the address of an idle block, or that plus `lent`, or one of the first two values.
// No call waits for another, so a fork or a jump can leave nothing locked.
constexpr std::uintptr_t empty = 0;
constexpr std::uintptr_t claimed = 1;
constexpr std::uintptr_t lent = 1;
using Place = std::atomic<std::uintptr_t>;
alignas(64) std::array<Place, places> shelf{};

std::atomic<bool> is_open{false};
std::atomic<Keeper*> keeper{nullptr};
std::array<std::atomic<std::size_t>, 8> sizes{};
std::atomic<std::size_t> newest_size{0};
std::atomic<std::size_t> counted_bytes{0};
std::atomic<std::uint64_t> bytes_reused{0};

std::uintptr_t address_of(void* block) { return reinterpret_cast<std::uintptr_t>(block); }

// An array may be a little larger than what a transform touches.
bool is_expected(std::size_t bytes) {
  return std::any_of(sizes.begin(), sizes.end(),
                     [&](std::size_t size) { return size <= bytes && bytes <= size + size / 32; });
}

// A mapped block ends with its last page. One in the heap ends on an odd multiple of 8.
bool can_be_kept(void* block) {
  const std::size_t bytes = glibc.usable_size(block);
  return address_of(block) % block_alignment == 0 && (address_of(block) + bytes) % 4096 == 0 &&
         bytes <= 32 * mebibyte;
}

bool is_idle(std::uintptr_t held) { return held != empty && held % 2 != lent; }

// Empties the place, and returns its block, if that is idle.
void* take_from(Place& place, std::uintptr_t leaving) {
  std::uintptr_t held = place;
  if (!is_idle(held) || !place.compare_exchange_strong(held, leaving)) return nullptr;
  return reinterpret_cast<void*>(held);  // NOLINT(performance-no-int-to-ptr)
}

void free_idle_blocks() {
  for (Place& place : shelf) glibc.free(take_from(place, empty));
}

// Resizing a mapped block keeps both its mapping and its alignment.
void* lend_from(Place& place, void* block, std::size_t bytes, bool is_new) {
  if (block != nullptr && (is_new || glibc.usable_size(block) < bytes)) {
    void* const resized = glibc.realloc(block, bytes);
    const bool is_good = resized != nullptr && can_be_kept(resized);
    if (!is_good) glibc.free(resized != nullptr ? resized : block);
    block = is_good ? resized : nullptr;
  }
  place = block != nullptr ? address_of(block) + lent : empty;
  return block;
}

bool is_resident(void* block, std::size_t bytes) {
  const int error_before = errno;
  std::byte* const middle = static_cast<std::byte*>(block) + bytes / 2;
  unsigned char state = 0;
  mincore(middle - address_of(middle) % static_cast<std::uintptr_t>(getpagesize()), 1, &state);
  errno = error_before;
  return state % 2 != 0;
}

// Whether glibc would find the pages for such a block among those that the process has.
bool heap_has_room(std::size_t bytes) {
  void* const block = glibc.malloc(bytes);
  const bool has_room = block != nullptr && is_resident(block, bytes);
  glibc.free(block);
  return has_room;
}

// The program has yet to touch this block, so the keeper hears of it in time.
void* announced(void* block, std::size_t bytes) {
  if (bytes < least_counted_bytes || block == nullptr) return block;
  const std::size_t before = counted_bytes.fetch_add(bytes, std::memory_order_relaxed);
  if (before % bytes_between_looks + bytes >= bytes_between_looks && !is_resident(block, bytes))
    keeper.load()->before_growth(std::max(bytes, bytes_between_looks));
  return block;
}

// Returns null if glibc is to serve the call.
[[gnu::noinline]] void* lend(std::size_t alignment, std::size_t bytes) {
  if (bytes > most_bytes || !is_expected(bytes)) return nullptr;
  if (alignment < sizeof(void*) || block_alignment % alignment != 0) return nullptr;
  for (Place& place : shelf) {
    if (void* const block = take_from(place, claimed)) {
      bytes_reused += bytes;
      return lend_from(place, block, bytes, false);
    }
  }
  for (Place& place : shelf) {
    if (std::uintptr_t held = empty; !place.compare_exchange_strong(held, claimed)) continue;
    // glibc gives a mapping to any block of 32 MiB for which its heap has no room.
    void* const block =
        heap_has_room(bytes) ? nullptr : glibc.memalign(block_alignment, 32 * mebibyte);
    return announced(lend_from(place, block, bytes, true), bytes);
  }
  return nullptr;
}

void* from_shelf(std::size_t alignment, std::size_t bytes) {
  return bytes >= least_bytes && is_open ? lend(alignment, bytes) : nullptr;
}

void* our_malloc(std::size_t bytes) {
  void* const block = from_shelf(sizeof(void*), bytes);
  return block != nullptr ? block : announced(glibc.malloc(bytes), bytes);
}

void* our_memalign(std::size_t alignment, std::size_t bytes) {
  void* const block = from_shelf(alignment, bytes);
  return block != nullptr ? block : announced(glibc.memalign(alignment, bytes), bytes);
}

int our_posix_memalign(void** result, std::size_t alignment, std::size_t bytes) {
  if (void* const block = from_shelf(alignment, bytes)) {
    *result = block;
    return 0;
  }
  const int error = glibc.posix_memalign(result, alignment, bytes);
  if (error == 0) announced(*result, bytes);
  return error;
}

// The block is looked at afresh, since ours may have gone by another path and left its address.
void our_free(void* block) {
  for (Place& place : shelf) {
    std::uintptr_t held = address_of(block) + lent;
    if (place.load(std::memory_order_relaxed) != held || block == nullptr) continue;
    const bool keeps = can_be_kept(block);
    if (!place.compare_exchange_strong(held, keeps ? address_of(block) : empty) || !keeps) break;
    if (!is_open) free_idle_blocks();
    return;
  }
  glibc.free(block);
}

bool find_glibc(const std::vector<LoadedObject>& objects) {
  const auto libc = std::find_if(objects.begin(), objects.end(), [](const LoadedObject& object) {
    return object.span.contains(gnu_get_libc_version());
  });
  if (libc == objects.end()) return false;
  const auto find = [&](auto& function, const char* name) {
    function = reinterpret_cast<std::decay_t<decltype(function)>>(libc->definition_of(name));
  };
  find(glibc.malloc, "malloc");
  find(glibc.memalign, "memalign");
  find(glibc.posix_memalign, "posix_memalign");
  find(glibc.realloc, "realloc");
  find(glibc.free, "free");
  find(glibc.usable_size, "malloc_usable_size");
  return true;
}

// An object gets blocks only if it would bring them back. With another allocator, none does.
bool lead_here(const LoadedObject& object) {
  if (object.soname.rfind("libfftlift", 0) == 0 || !object.names("free")) return false;
  const auto redirect = [&](const char* name, auto* ours, auto* theirs) {
    return object.redirect(name, reinterpret_cast<void*>(ours), reinterpret_cast<void*>(theirs));
  };
  if (redirect("free", our_free, glibc.free) == 0) return false;
  redirect("malloc", our_malloc, glibc.malloc);
  redirect("memalign", our_memalign, glibc.memalign);
  redirect("posix_memalign", our_posix_memalign, glibc.posix_memalign);
  return true;
}

}  // namespace

void expect(std::size_t bytes) {
  if (bytes >= least_bytes && std::find(sizes.begin(), sizes.end(), bytes) == sizes.end())
    sizes.at(++newest_size % sizes.size()) = bytes;
}

bool open(Keeper& its_keeper) {
  keeper = &its_keeper;
  static std::optional<std::uint64_t> as_of;
  static bool is_reached = false;
  if (const std::uint64_t loads = loads_and_unloads(); as_of != loads) {
    const QuietLoader quiet;
    // Each is held while it is changed, so that no other thread is loading or unloading it.
    const std::vector<LoadedObject> objects = loaded_objects();
    if (!as_of && !find_glibc(objects)) return false;
    for (const LoadedObject& object : objects) {
      void* const handle = object.hold();
      if (handle == nullptr) continue;
      if (loads_and_unloads() == loads) is_reached |= lead_here(object);
      dlclose(handle);
    }
    as_of = loads;
  }
  return is_open = is_reached;
}

std::uint64_t reused_bytes() { return bytes_reused; }

void make_room() {
  if (std::all_of(shelf.begin(), shelf.end(), is_idle)) glibc.free(take_from(shelf.back(), empty));
}

void close() {
  if (is_open.exchange(false)) free_idle_blocks();
}

}  // namespace fftlift::array_shelf
