// Row by row through a grid in host memory.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/host_memory.hpp"
#include "problem/convolution.hpp"

namespace fftlift {

// The rows of all components are numbered as in a dense grid.
template <class Real>
Real* row_of(const Grid& grid, const Extents& extents, std::int64_t row) {
  const std::int64_t plane = row / extents[1];
  return static_cast<Real*>(grid.data) +
         (plane / extents[2] * grid.component_stride + plane % extents[2] * grid.stride[2] +
          row % extents[1] * grid.stride[1]);
}

// Calls visit(row, first element) for the rows of these components.
template <class Real, class Visit>
void for_each_row(const Grid& grid, const Extents& extents, int components, Visit visit) {
  for (std::int64_t row = 0; row < components * extents[1] * extents[2]; ++row)
    visit(row, row_of<Real>(grid, extents, row));
}

template <class Real>
void load_row(const Real* from, std::int64_t stride, std::int64_t n, Real* dense) {
  if (stride == 1) {
    std::copy_n(from, n, dense);
  } else {
    for (std::int64_t i = 0; i < n; ++i) dense[i] = from[i * stride];
  }
}

template <class Real>
void store_row(const Real* dense, std::int64_t n, Real* to, std::int64_t stride, bool adds) {
  for (std::int64_t i = 0; i < n; ++i) to[i * stride] = adds ? to[i * stride] + dense[i] : dense[i];
}

inline Memory dense_copy(const Convolution& convolution, const Grid& grid, int components) {
  const Extents n = convolution.extents();
  Memory dense = allocate_on_host(static_cast<std::size_t>(components) * convolution.grid_bytes());
  with_real(convolution.precision, [&](auto real) {
    using Real = decltype(real);
    for_each_row<Real>(grid, n, components, [&](std::int64_t row, const Real* from) {
      load_row(from, grid.stride[0], n[0], reinterpret_cast<Real*>(dense.get()) + row * n[0]);
    });
  });
  return dense;
}

inline void store_dense(const Convolution& convolution, const std::byte* dense, const Grid& out,
                        bool adds) {
  const Extents n = convolution.extents();
  with_real(convolution.precision, [&](auto real) {
    using Real = decltype(real);
    for_each_row<Real>(out, n, convolution.outputs, [&](std::int64_t row, Real* to) {
      store_row(reinterpret_cast<const Real*>(dense) + row * n[0], n[0], to, out.stride[0], adds);
    });
  });
}

}  // namespace fftlift
