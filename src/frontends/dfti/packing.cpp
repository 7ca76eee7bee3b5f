#include "frontends/dfti/packing.hpp"

#include "base/complex.hpp"
#include "frontends/dfti/constants.hpp"

namespace fftlift::dfti {
namespace {

// Where Re X(k) lies in the spectrum of n real values, for 0 <= k <= n/2. Im X(k) comes next.
//   CCS   R0 0 R1 I1 ... Rh 0       PACK  R0 R1 I1 ... Rh       PERM  R0 Rh R1 I1 ...
// For odd n there is no Rh, and PERM is PACK.
std::int64_t place_of(std::int64_t format, std::int64_t n, std::int64_t k) {
  if (format == value::ccs_format || k == 0) return 2 * k;
  if (format == value::perm_format && n % 2 == 0) return 2 * k == n ? 1 : 2 * k;
  return 2 * k - 1;
}

bool is_own_mirror(std::int64_t n, std::int64_t k) { return k == 0 || 2 * k == n; }

template <bool Packs, class Real>
void move_part(Real& dense, Real& packed) {
  Packs ? packed = dense : dense = packed;
}

// A column that is its own mirror is the spectrum of real values again, and is packed likewise.
template <class Real, bool Packs>
void move_in_mirrored_column(const Packing& p, std::int64_t row, Complex<Real>& value,
                             Real* column) {
  const std::int64_t rows = p.counts[1];
  const bool stores_zeros = Packs && p.format == value::ccs_format;
  Real* const real = column + place_of(p.format, rows, row) * p.strides[1];
  Real* const imaginary = real + p.strides[p.is_plane ? 1 : 2];
  move_part<Packs>(value.re, *real);
  if (stores_zeros && row == 0) real[p.strides[2]] = 0;
  if (!is_own_mirror(rows, row)) return move_part<Packs>(value.im, *imaginary);
  value.im = 0;
  if (stores_zeros) *imaginary = 0;
}

template <class Real, bool Packs>
void move_plane(const Packing& p, Complex<Real>* dense, Real* packed) {
  const auto [transforms, rows, n] = p.counts;
  const std::int64_t half = n / 2 + 1;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t k = 0; k < half; ++k) {
      Complex<Real>& value = dense[row * half + k];
      Real* const column = packed + place_of(p.format, n, k) * p.strides[2];
      if (!is_own_mirror(n, k)) {
        move_part<Packs>(value.re, column[row * p.strides[1]]);
        move_part<Packs>(value.im, column[row * p.strides[1] + p.strides[2]]);
      } else if (2 * row > rows) {
        value = conjugate(dense[(rows - row) * half + k]);
      } else {
        move_in_mirrored_column<Real, Packs>(p, row, value, column);
      }
    }
  }
}

template <bool Packs>
void move_all(const Packing& p, Precision precision, void* dense, void* packed) {
  with_real(precision, [&](auto zero) {
    using Real = decltype(zero);
    const std::int64_t plane = p.counts[1] * (p.counts[2] / 2 + 1);
    for (std::int64_t t = 0; t < p.counts[0]; ++t) {
      move_plane<Real, Packs>(p, static_cast<Complex<Real>*>(dense) + t * plane,
                              static_cast<Real*>(packed) + t * p.strides[0]);
    }
  });
}

}  // namespace

std::size_t Packing::dense_bytes(Precision precision) const {
  return static_cast<std::size_t>(counts[0] * counts[1] * (counts[2] / 2 + 1)) * 2 *
         real_bytes(precision);
}

std::array<std::ptrdiff_t, 2> Packing::span(Precision precision) const {
  std::array<std::ptrdiff_t, 2> ends{0, 1};
  for (std::size_t d = 0; d < counts.size(); ++d) {
    const bool has_zeros = format == value::ccs_format && (d == 2 || (d == 1 && is_plane));
    const std::int64_t last = has_zeros ? counts[d] / 2 * 2 + 1 : counts[d] - 1;
    ends.at(strides[d] < 0 ? 0 : 1) += last * strides[d];
  }
  for (std::ptrdiff_t& end : ends) end *= static_cast<std::ptrdiff_t>(real_bytes(precision));
  return ends;
}

void Packing::pack(Precision precision, void* dense, void* packed) const {
  move_all<true>(*this, precision, dense, packed);
}

void Packing::unpack(Precision precision, void* packed, void* dense) const {
  move_all<false>(*this, precision, dense, packed);
}

}  // namespace fftlift::dfti
