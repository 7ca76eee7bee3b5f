#include "problem/mkl.hpp"

#include <algorithm>
#include <complex>
#include <limits>

#include "base/guest.hpp"

namespace fftlift {
namespace {

// Compares |X(j, k) - conj X(-j, k)|, for k = 0 and n/2, with the size of a few columns.
template <class Real>
class MirrorCheck {
 public:
  MirrorCheck(const Problem& problem, const Arrays& arrays)
      : outer_(problem.batch),
        batch_rank_(problem.batch.size()),
        last_(problem.dims.back()),
        real_(static_cast<const Real*>(arrays.in)),
        imaginary_(problem.split ? static_cast<const Real*>(arrays.in_imag) : real_ + 1),
        step_(problem.split ? 1 : 2) {
    outer_.insert(outer_.end(), problem.dims.begin(), problem.dims.end() - 1);
  }

  bool passes() {
    constexpr long double most = 64 * std::numeric_limits<Real>::epsilon();
    visit(0, 0, 0);
    return excess_ <= most * most * size_;
  }

 private:
  std::complex<long double> at(std::ptrdiff_t row, std::ptrdiff_t k) const {
    const std::ptrdiff_t place = (row + k * last_.in_stride) * step_;
    return {real_[place], imaginary_[place]};
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void visit(std::size_t d, std::ptrdiff_t row, std::ptrdiff_t mirror) {
    if (d < outer_.size()) {
      const auto [n, stride, unused] = outer_[d];
      for (std::ptrdiff_t j = 0; j < n; ++j)
        visit(d + 1, row + j * stride, mirror + (d < batch_rank_ ? j : (n - j) % n) * stride);
      return;
    }
    const std::ptrdiff_t half = last_.n / 2;
    excess_ += std::norm(at(row, 0) - std::conj(at(mirror, 0)));
    if (last_.n % 2 == 0) excess_ += std::norm(at(row, half) - std::conj(at(mirror, half)));
    for (const std::ptrdiff_t k : {std::ptrdiff_t{0}, std::min<std::ptrdiff_t>(1, half), half})
      size_ += std::norm(at(row, k));
  }

  std::vector<Dim> outer_;
  const std::size_t batch_rank_;
  const Dim last_;
  const Real* const real_;
  const Real* const imaginary_;
  const std::ptrdiff_t step_;
  long double excess_ = 0;
  long double size_ = 0;
};

}  // namespace

bool mkl_follows(const Problem& problem) {
  const auto same_both_sides = [](const Dim& dim) {
    return dim.n == 1 || dim.in_stride == dim.out_stride;
  };
  if (problem.kind == Kind::r2r || problem.dims.empty()) return false;
  // In place, it goes by the input's layout alone.
  return problem.kind != Kind::c2c || !problem.in_place ||
         (std::all_of(problem.dims.begin(), problem.dims.end(), same_both_sides) &&
          std::all_of(problem.batch.begin(), problem.batch.end(), same_both_sides));
}

bool mkl_follows(const Problem& problem, const Arrays& arrays) {
  if ((arrays.in == arrays.out) != problem.in_place) return false;
  if (problem.kind != Kind::c2r || problem.dims.size() < 2) return true;
  const CallerStateGuard guard;
  return with_real(problem.precision, [&](auto real) {
    return MirrorCheck<decltype(real)>(problem, arrays).passes();
  });
}

}  // namespace fftlift
