#include "ways/own/halved_real.hpp"

#include <array>
#include <cmath>

#include "base/host_memory.hpp"
#include "base/numbers.hpp"

namespace fftlift {
namespace {

constexpr std::int64_t most_halved_points =
    1 << 14;  // Beyond, the two scratch arrays leave the cache.

template <class Real>
std::vector<Complex<Real>> halving_twiddles(std::ptrdiff_t half, int sign, double factor) {
  std::vector<Complex<Real>> twiddles;
  for (std::ptrdiff_t k = 0; k <= half; ++k) {
    const long double angle = 3.14159265358979323846264338327950288L * k / half;
    twiddles.push_back({static_cast<Real>(-factor * std::sin(angle)),
                        static_cast<Real>(sign * factor * std::cos(angle))});
  }
  return twiddles;
}

// Rows of complex numbers that need be aligned only as reals.
template <class Real>
struct ComplexRows {
  Real* first;
  std::ptrdiff_t pitch;

  Real* operator[](std::ptrdiff_t row) const { return first + 2 * row * pitch; }
};

template <class Real>
Complex<Real> element_of(const Real* row, std::ptrdiff_t k) {
  return {row[2 * k], row[2 * k + 1]};
}

template <class Real>
void set_element(Real* row, std::ptrdiff_t k, Complex<Real> value) {
  row[2 * k] = value.re;
  row[2 * k + 1] = value.im;
}

// Each element meets the one opposite. The same sums serve both directions.
template <class Real>
void join_opposites(ComplexRows<Real> from, ComplexRows<Real> to, std::ptrdiff_t rows,
                    const std::vector<Complex<Real>>& twiddles, Real factor) {
  const auto half = static_cast<std::ptrdiff_t>(twiddles.size()) - 1;
  const Complex<Real>* const turn = twiddles.data();
  for (std::ptrdiff_t row = 0; 2 * row <= rows; ++row) {
    const std::ptrdiff_t mirror = row == 0 ? 0 : rows - row;
    const std::ptrdiff_t end = row == mirror ? half / 2 + 1 : half + 1;
    for (std::ptrdiff_t k = 0; k < end; ++k) {
      const Complex<Real> a = element_of(from[row], k);
      const Complex<Real> b = conjugate(element_of(from[mirror], half - k));
      const Complex<Real> even = (a + b) * factor;
      const Complex<Real> odd = (a - b) * turn[k];
      set_element(to[row], k, even + odd);
      set_element(to[mirror], half - k, conjugate(even - odd));
    }
  }
}

}  // namespace

bool HalvedReal::suits(const Problem& problem) {
  if (!problem.keeps_input || !has_half_spectrum(problem.kind) || problem.dims.size() != 2 ||
      !problem.batch.empty() || points_of(problem) > most_halved_points) {
    return false;
  }
  const Dim& outer = problem.dims[0];
  const Dim& inner = problem.dims[1];
  return inner.n % 2 == 0 && inner.in_stride == 1 && inner.out_stride == 1 &&
         (problem.kind == Kind::r2c ? outer.in_stride : outer.out_stride) % 2 == 0;
}

HalvedReal::HalvedReal(const Problem& problem)
    : problem_(problem), rows_(problem.dims[0].n), half_(problem.dims[1].n / 2) {
  const double factor = problem.kind == Kind::r2c ? problem.scale / 2 : problem.scale;
  if (problem.precision == Precision::f64) {
    twiddles_ = halving_twiddles<double>(half_, problem.sign, factor);
  } else {
    twiddles_ = halving_twiddles<float>(half_, problem.sign, factor);
  }
}

std::pair<FftwPlan, FftwPlan> HalvedReal::plan(const Fftw& fftw, const Arrays& arrays,
                                               unsigned flags) const {
  alignas(64) static std::array<std::byte, 128> untouched;
  const bool forward = problem_.kind == Kind::r2c;
  const std::ptrdiff_t pitch = half_ + 1;
  Problem rows{problem_.precision,      Kind::c2c, problem_.sign, {{half_, 1, 1}},
               {{rows_, pitch, pitch}}, {}};
  (forward ? rows.batch[0].in_stride : rows.batch[0].out_stride) =
      (forward ? problem_.dims[0].in_stride : problem_.dims[0].out_stride) / 2;
  const Problem columns{problem_.precision,      Kind::c2c,       problem_.sign,
                        {{rows_, pitch, pitch}}, {{half_, 1, 1}}, {}};
  return {fftw.plan(
              rows,
              forward ? Arrays{arrays.in, untouched.data()} : Arrays{untouched.data(), arrays.out},
              flags),
          fftw.plan(columns, {untouched.data(), untouched.data() + 64}, flag::estimate)};
}

void HalvedReal::execute(const Fftw& fftw, FftwPlan rows, FftwPlan columns,
                         const Arrays& arrays) const {
  std::visit([&](const auto& twiddles) { execute(fftw, rows, columns, arrays, twiddles); },
             twiddles_);
}

template <class Real>
void HalvedReal::execute(const Fftw& fftw, FftwPlan rows, FftwPlan columns, const Arrays& arrays,
                         const Twiddles<Real>& twiddles) const {
  const auto bytes = round_up<std::size_t>(
      static_cast<std::size_t>(rows_ * (half_ + 1)) * sizeof(Complex<Real>), 64);
  const Memory scratch = allocate_on_host(2 * bytes);
  std::byte* const between = scratch.get() + bytes;
  const ComplexRows<Real> halved{reinterpret_cast<Real*>(scratch.get()), half_ + 1};
  const auto scale = static_cast<Real>(problem_.scale);

  if (problem_.kind == Kind::r2c) {
    fftw.execute_on(rows, Kind::c2c, false, {arrays.in, between});
    fftw.execute_on(columns, Kind::c2c, false, {between, halved.first});
    for (std::ptrdiff_t row = 0; row < rows_; ++row)
      set_element(halved[row], half_, element_of(halved[row], 0));
    return join_opposites<Real>(halved,
                                {static_cast<Real*>(arrays.out), problem_.dims[0].out_stride},
                                rows_, twiddles, scale / 2);
  }

  const ComplexRows<Real> spectrum{static_cast<Real*>(arrays.in), problem_.dims[0].in_stride};
  join_opposites(spectrum, halved, rows_, twiddles, scale);
  // As in FFTW, only the Hermitian part of the first and last columns counts.
  for (std::ptrdiff_t row = 0; row < rows_; ++row) {
    const Real* const mirror = spectrum[row == 0 ? 0 : rows_ - row];
    const auto first =
        (element_of(spectrum[row], 0) + conjugate(element_of(mirror, 0))) * (scale / 2);
    const auto last =
        (element_of(spectrum[row], half_) + conjugate(element_of(mirror, half_))) * (scale / 2);
    set_element(halved[row], 0, first + last + times_i(first - last));
  }
  fftw.execute_on(columns, Kind::c2c, false, {halved.first, between});
  fftw.execute_on(rows, Kind::c2c, false, {between, arrays.out});
}

}  // namespace fftlift
