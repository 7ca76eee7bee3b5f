#pragma once

#include <cstddef>
#include <cstdint>

namespace fftlift {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t mebibyte = 1024 * kibibyte;

template <class Integer>
constexpr Integer divide_up(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <class Integer>
constexpr Integer round_up(Integer value, Integer multiple) {
  return divide_up(value, multiple) * multiple;
}

// Folds integers and enumerators into a hash.
template <class... Values>
constexpr std::size_t hash_with(std::size_t hash, Values... values) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  ((hash = (hash ^ (hash >> 29) ^ static_cast<std::size_t>(values)) * golden_ratio + 1), ...);
  return hash;
}

}  // namespace fftlift
