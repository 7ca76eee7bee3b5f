// Row by row through a grid in host memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/host_memory.hpp"
#include "problem/convolution.hpp"

namespace fftlift {

template <class Value>
constexpr std::int64_t bytes_in = sizeof(Value);

// The rows of all components are numbered as in a dense grid.
template <class Value>
std::byte* row_of(const Grid& grid, const Extents& extents, std::int64_t row) {
  const std::int64_t plane = row / extents[1];
  return static_cast<std::byte*>(grid.data) +
         bytes_in<Value> *
             (plane / extents[2] * grid.component_stride + plane % extents[2] * grid.stride[2] +
              row % extents[1] * grid.stride[1]);
}

// Calls visit(row, first element) for the rows of these components.
template <class Value, class Visit>
void for_each_row(const Grid& grid, const Extents& extents, int components, Visit visit) {
  for (std::int64_t row = 0; row < components * extents[1] * extents[2]; ++row)
    visit(row, row_of<Value>(grid, extents, row));
}

// A caller's complex numbers may be aligned only as their parts are.
template <class Value>
Value value_at(const void* place) {
  Value value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <class Value>
void load_row(const std::byte* from, std::int64_t stride, std::int64_t n, Value* dense) {
  if (stride == 1) {
    std::memcpy(dense, from, static_cast<std::size_t>(n) * sizeof(Value));
  } else {
    for (std::int64_t i = 0; i < n; ++i)
      dense[i] = value_at<Value>(from + i * stride * bytes_in<Value>);
  }
}

template <class Value>
void store_row(const Value* dense, std::int64_t n, std::byte* to, std::int64_t stride, bool adds) {
  for (std::int64_t i = 0; i < n; ++i) {
    std::byte* const place = to + i * stride * bytes_in<Value>;
    const Value value = adds ? value_at<Value>(place) + dense[i] : dense[i];
    std::memcpy(place, &value, sizeof value);
  }
}

inline Memory dense_copy(const Convolution& convolution, const Grid& grid, int components) {
  const Extents n = convolution.extents();
  Memory dense = allocate_on_host(static_cast<std::size_t>(components) * convolution.grid_bytes());
  with_element(convolution, [&](auto zero) {
    using Value = decltype(zero);
    for_each_row<Value>(grid, n, components, [&](std::int64_t row, const std::byte* from) {
      load_row(from, grid.stride[0], n[0], reinterpret_cast<Value*>(dense.get()) + row * n[0]);
    });
  });
  return dense;
}

inline void store_dense(const Convolution& convolution, const std::byte* dense, const Grid& out,
                        bool adds) {
  const Extents n = convolution.extents();
  with_element(convolution, [&](auto zero) {
    using Value = decltype(zero);
    for_each_row<Value>(out, n, convolution.outputs, [&](std::int64_t row, std::byte* to) {
      store_row(reinterpret_cast<const Value*>(dense) + row * n[0], n[0], to, out.stride[0], adds);
    });
  });
}

}  // namespace fftlift
