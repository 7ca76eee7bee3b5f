#pragma once

#include <cstddef>
#include <cstdint>

namespace fftlift {

struct AddressRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  static AddressRange of(const void* first, std::size_t bytes) {
    const auto begin = reinterpret_cast<std::uintptr_t>(first);
    return {begin, begin + bytes};
  }
  std::size_t bytes() const { return end - begin; }
  bool overlaps(const AddressRange& other) const { return begin < other.end && other.begin < end; }
  bool covers(const AddressRange& other) const { return begin <= other.begin && other.end <= end; }
  bool operator==(const AddressRange& other) const {
    return begin == other.begin && end == other.end;
  }
  bool contains(const void* address) const { return overlaps(of(address, 1)); }
};

}  // namespace fftlift
