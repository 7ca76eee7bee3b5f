// DFTI_COMPLEX_REAL: the spectrum of real data as real numbers, in the CCS, PACK or PERM format.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "problem/problem.hpp"

namespace fftlift::dfti {

struct Packing {
  std::int64_t format;
  // Of transforms, rows, and real values in a row. The strides count real numbers.
  std::array<std::int64_t, 3> counts;
  std::array<std::int64_t, 3> strides;
  bool is_plane;

  // The other side is dense, with n/2 + 1 complex numbers in each row.
  std::size_t dense_bytes(Precision precision) const;
  // From the first number of the packed array, the lowest byte and the one past the highest.
  std::array<std::ptrdiff_t, 2> span(Precision precision) const;
  void pack(Precision precision, void* dense, void* packed) const;
  void unpack(Precision precision, void* packed, void* dense) const;
};

}  // namespace fftlift::dfti
