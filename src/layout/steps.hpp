// The steps that run on the device, as plain data that a kernel can take by value.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/numbers.hpp"
#include "problem/convolution.hpp"
#include "problem/problem.hpp"

namespace fftlift {

// A batch of transforms, each dense and row-major, one after the other.
struct FftShape {
  static constexpr int max_rank = 3;

  Precision precision = Precision::f64;
  Kind kind = Kind::c2c;
  int rank = 0;
  std::int64_t n[max_rank] = {};  // NOLINT(*-avoid-c-arrays): std::array is host-only.
  std::int64_t batch = 1;
  // They are lines of one larger transform, so rounding errors and NaNs may pass between them.
  bool may_mix = false;

  std::size_t input_bytes() const { return bytes(has_complex_input(kind)); }
  std::size_t output_bytes() const { return bytes(has_complex_output(kind)); }

 private:
  std::size_t bytes(bool complex) const {
    std::int64_t reals = batch * (complex ? 2 : 1);
    for (int d = 0; d < rank; ++d) {
      reals *= complex && has_half_spectrum(kind) && d == rank - 1 ? n[d] / 2 + 1 : n[d];
    }
    return static_cast<std::size_t>(reals) * real_bytes(precision);
  }
};

inline bool operator==(const FftShape& a, const FftShape& b) {
  return a.precision == b.precision && a.kind == b.kind && a.batch == b.batch &&
         a.may_mix == b.may_mix && std::equal(a.n, a.n + a.rank, b.n, b.n + b.rank);
}

inline std::size_t hash_of(const FftShape& shape) {
  std::size_t hash = hash_with(0, shape.precision, shape.kind, shape.batch);
  for (int d = 0; d < shape.rank; ++d) hash = hash_with(hash, shape.n[d]);
  return hash;
}

// One transform over these periods of a convolution.
inline FftShape shape_of(const Convolution& convolution, const Extents& periods, int sign) {
  const Kind kind = convolution.complex ? Kind::c2c : sign == forward_sign ? Kind::r2c : Kind::c2r;
  FftShape shape{convolution.precision, kind, convolution.rank};
  std::reverse_copy(periods.begin(), periods.begin() + shape.rank, shape.n);
  return shape;
}

// Where each element of a dense row-major array lies in an image.
struct Reorder {
  static constexpr int max_rank = 40;  // No memory holds 2^40 elements.

  std::size_t element_bytes = 0;
  std::int64_t elements = 1;  // The dense array has so many.
  std::int64_t first = 0;     // The place of element 0 in the image.
  int rank = 0;
  std::int64_t n[max_rank] = {};       // NOLINT(*-avoid-c-arrays): innermost first.
  std::int64_t stride[max_rank] = {};  // NOLINT(*-avoid-c-arrays)
};

}  // namespace fftlift
