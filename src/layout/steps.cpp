#include "layout/steps.hpp"

#include <algorithm>

#include "base/numbers.hpp"

namespace fftlift {

bool operator==(const FftShape& a, const FftShape& b) {
  return a.precision == b.precision && a.kind == b.kind && a.batch == b.batch &&
         a.may_mix == b.may_mix && std::equal(a.n, a.n + a.rank, b.n, b.n + b.rank);
}

std::size_t hash_of(const FftShape& shape) {
  std::size_t hash = hash_with(0, shape.precision, shape.kind, shape.batch);
  for (int d = 0; d < shape.rank; ++d) hash = hash_with(hash, shape.n[d]);
  return hash;
}

FftShape real_shape_of(const Convolution& convolution, const Extents& periods, Kind kind) {
  FftShape shape{convolution.precision, kind, convolution.rank};
  std::reverse_copy(periods.begin(), periods.begin() + shape.rank, shape.n);
  return shape;
}

}  // namespace fftlift
